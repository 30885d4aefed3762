HOST_TEST_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir) -DBUILD_FOLDER='"$(abs_top_builddir)"'
HOST_TEST_LIBS = tests/libsupport.la host/libcore.la $(CHECK_LIBS) -lm

check_PROGRAMS += tests/host/host tests/host/pool
TESTS += tests/host/host tests/host/pool

tests_host_pool_CPPFLAGS = $(HOST_TEST_CPPFLAGS)
tests_host_pool_LDADD = $(HOST_TEST_LIBS)

check_LTLIBRARIES += tests/host/librig.la
tests_host_librig_la_CPPFLAGS = $(HOST_TEST_CPPFLAGS)
tests_host_librig_la_SOURCES = \
	tests/host/fake.c \
	tests/host/fake.h \
	tests/host/fake_memory.c \
	tests/host/kernels.c \
	tests/host/kernels.h \
	tests/host/rig.c \
	tests/host/rig.h

tests_host_host_CPPFLAGS = $(HOST_TEST_CPPFLAGS)
tests_host_host_LDADD = tests/host/librig.la $(HOST_TEST_LIBS)
tests_host_host_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=system_allocate_aligned
tests_host_host_SOURCES = \
	tests/host/allocations.c \
	tests/host/bindings.c \
	tests/host/budgets.c \
	tests/host/buffers.c \
	tests/host/claims.c \
	tests/host/copies.c \
	tests/host/main.c \
	tests/host/packing.c \
	tests/host/placement.c \
	tests/host/random_graphs.c \
	tests/host/running.c \
	tests/host/selection.c \
	tests/host/validation.c

if LINUX
check_PROGRAMS += tests/host/linux
TESTS += tests/host/linux
check_LTLIBRARIES += $(HOST_TEST_MODULES)
endif
tests_host_linux_CPPFLAGS = $(HOST_TEST_CPPFLAGS)
tests_host_linux_LDADD = tests/host/librig.la $(HOST_TEST_LIBS)
EXTRA_tests_host_linux_DEPENDENCIES = host/libtenon.la $(HOST_TEST_MODULES)
tests_host_linux_SOURCES = \
	tests/host/linux.c \
	tests/host/loader.c \
	tests/host/machine.c \
	tests/host/topology.c

if WINDOWS
MODULE_TEST_FLAGS = -no-undefined
endif
# Files for the loader. Libtool makes a shared library only when given an -rpath.
HOST_TEST_MODULES = \
	tests/host/modules/faulty.la \
	tests/host/modules/missing_library.la \
	tests/host/modules/missing_symbol.la \
	tests/host/modules/no_entry.la
HOST_TEST_MODULE_FLAGS = -module -avoid-version -shared -rpath /nowhere $(MODULE_TEST_FLAGS)

tests_host_modules_faulty_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_host_modules_missing_symbol_la_SOURCES = tests/host/modules/needs_driver.c
tests_host_modules_missing_symbol_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_host_modules_no_entry_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)

# It needs no_entry.so, which is on no search path.
tests_host_modules_missing_library_la_SOURCES = tests/host/modules/needs_driver.c
tests_host_modules_missing_library_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS) \
	-Wl,--no-as-needed,tests/host/modules/$(objdir)/no_entry.so
EXTRA_tests_host_modules_missing_library_la_DEPENDENCIES = tests/host/modules/no_entry.la
