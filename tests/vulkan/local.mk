EXTRA_DIST += tests/vulkan/test_models.py
if BUILD_VULKAN
check_PROGRAMS += tests/vulkan/plugin
TESTS += tests/vulkan/plugin
tests_vulkan_plugin_CPPFLAGS = $(TEST_CPPFLAGS) $(VULKAN_CFLAGS) -DGPU='"vulkan"'
tests_vulkan_plugin_LDFLAGS = -export-dynamic
tests_vulkan_plugin_LDADD = $(TEST_LIBS)
tests_vulkan_plugin_SOURCES = $(gpu_test_sources) \
	tests/vulkan/devices.c \
	tests/vulkan/main.c \
	tests/vulkan/memory.c \
	tests/vulkan/recording.c \
	tests/vulkan/spy.c \
	tests/vulkan/spy.h
endif
