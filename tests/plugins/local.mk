PLUGIN_TEST_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/plugins

check_LTLIBRARIES += tests/plugins/librig.la
tests_plugins_librig_la_CPPFLAGS = $(PLUGIN_TEST_CPPFLAGS)
tests_plugins_librig_la_LIBADD = plugins/libformats.la
tests_plugins_librig_la_SOURCES = tests/plugins/rig.c tests/plugins/rig.h

check_PROGRAMS += tests/plugins/formats
TESTS += tests/plugins/formats
tests_plugins_formats_CPPFLAGS = $(PLUGIN_TEST_CPPFLAGS)
tests_plugins_formats_LDADD = plugins/libformats.la $(TEST_LIBS)
tests_plugins_formats_SOURCES = tests/plugins/formats.c

if BUILD_REFERENCE
check_PROGRAMS += tests/plugins/encoders
TESTS += tests/plugins/encoders
endif
tests_plugins_encoders_CPPFLAGS = $(PLUGIN_TEST_CPPFLAGS)
tests_plugins_encoders_LDADD = tests/plugins/librig.la $(TEST_LIBS)
tests_plugins_encoders_SOURCES = tests/plugins/encoders.c

if BUILD_REFERENCE
check_PROGRAMS += tests/plugins/searches
TESTS += tests/plugins/searches
endif
tests_plugins_searches_CPPFLAGS = $(PLUGIN_TEST_CPPFLAGS)
tests_plugins_searches_LDADD = tests/plugins/librig.la $(TEST_LIBS)
tests_plugins_searches_SOURCES = tests/plugins/searches.c

if BUILD_REFERENCE
check_PROGRAMS += tests/plugins/reference
TESTS += tests/plugins/reference
endif
tests_plugins_reference_CPPFLAGS = $(PLUGIN_TEST_CPPFLAGS)
tests_plugins_reference_LDADD = tests/plugins/librig.la $(TEST_LIBS)
tests_plugins_reference_SOURCES = \
	tests/plugins/reference.c \
	tests/plugins/reference.h \
	tests/plugins/reference_gradients.c \
	tests/plugins/reference_layouts.c \
	tests/plugins/reference_moving.c \
	tests/plugins/reference_products.c \
	tests/plugins/reference_recurrences.c \
	tests/plugins/reference_rows.c \
	tests/plugins/reference_windows.c


if BUILD_REFERENCE
if BUILD_CPU
check_PROGRAMS += tests/plugins/cpu
TESTS += tests/plugins/cpu
endif
endif
tests_plugins_cpu_CPPFLAGS = $(PLUGIN_TEST_CPPFLAGS)
tests_plugins_cpu_LDADD = tests/plugins/librig.la $(TEST_LIBS)
tests_plugins_cpu_SOURCES = \
	tests/plugins/cpu.c \
	tests/plugins/cpu.h \
	tests/plugins/cpu_attention.c \
	tests/plugins/cpu_matmul.c \
	tests/plugins/cpu_rows.c \
	tests/plugins/cpu_windows.c

if BUILD_CPU_X86
check_PROGRAMS += tests/plugins/x86_detection
TESTS += tests/plugins/x86_detection
endif
tests_plugins_x86_detection_CPPFLAGS = $(PLUGIN_TEST_CPPFLAGS)
tests_plugins_x86_detection_LDADD = $(TEST_LIBS)
tests_plugins_x86_detection_SOURCES = plugins/cpu-x86/detect.c tests/plugins/x86_detection.c
