HOST_TEST_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)
HOST_TEST_LIBS = tests/libsupport.la host/libcore.la $(CHECK_LIBS) -lm

check_PROGRAMS += tests/host/host
TESTS += tests/host/host

tests_host_host_CPPFLAGS = $(HOST_TEST_CPPFLAGS)
tests_host_host_LDADD = $(HOST_TEST_LIBS)
tests_host_host_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=posix_memalign
tests_host_host_SOURCES = \
	tests/host/allocations.c \
	tests/host/fake.c \
	tests/host/fake.h \
	tests/host/fake_memory.c \
	tests/host/kernels.c \
	tests/host/kernels.h \
	tests/host/main.c \
	tests/host/placement.c \
	tests/host/random_graphs.c \
	tests/host/rig.c \
	tests/host/rig.h
