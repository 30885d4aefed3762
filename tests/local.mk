TEST_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests $(CHECK_CFLAGS)
if !HAS_OWN_CPU_PLUGIN
TEST_CPPFLAGS += -DONLY_GENERIC_CPU
endif
TEST_LIBS = tests/libsupport.la host/libtenon.la $(CHECK_LIBS) -lm

# Only the Vulkan plugin's own tests may find a GPU. CUDA's and HIP's have a stand-in.
AM_TESTS_ENVIRONMENT = \
	unset TENON_BACKEND TENON_OPS TENON_STRICT TENON_THREADS TENON_CPU_ISA TENON_OPTIONS \
		TENON_LOG TENON_PLUGIN_PATH; \
	export VK_LOADER_DRIVERS_DISABLE='*' CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1; \
	export XDG_CACHE_HOME='$(abs_top_builddir)/tests/cache'; \
	export CK_DEFAULT_TIMEOUT=120 top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)';
if BUILD_BLAS
# tests/installed has its tests. The others count on the CPU being the first device.
AM_TESTS_ENVIRONMENT += export TENON_BACKEND=-blas;
endif

if HAVE_CHECK
check_LTLIBRARIES += tests/libsupport.la
tests_libsupport_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_libsupport_la_LIBADD = system/libsystem.la
tests_libsupport_la_SOURCES = tests/support/scratch.c tests/support/scratch.h \
	tests/support/suite.c tests/support/suite.h tests/support/tiers.h tests/support/posix.h
if WINDOWS
tests_libsupport_la_SOURCES += tests/support/windows.c
else
tests_libsupport_la_SOURCES += tests/support/posix.c
endif

include tests/host/local.mk
include tests/plugins/local.mk
include tests/graphs/local.mk
include tests/models/local.mk
include tests/system/local.mk
# These drive programs through a shell, or need fork.
if !WINDOWS
include tests/cli/local.mk
include tests/check/local.mk
include tests/fuzz/local.mk
endif
if LINUX
include tests/accelerators/local.mk
include tests/ggml/local.mk
include tests/endurance/local.mk
gpu_test_sources = tests/gpu/common.c tests/gpu/rig.c tests/gpu/rig.h
include tests/vulkan/local.mk
include tests/cuda/local.mk
include tests/hip/local.mk
endif
else
check-local:
	@echo 'The tests need Check: install it and run configure again.' >&2; exit 1
endif

clean-local:
	rm -rf tests/cache scratch-*
