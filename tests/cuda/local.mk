EXTRA_DIST += tests/check/cuda.txt tests/cuda/stand_in/ptx.cuh
if BUILD_STAND_IN
check_LTLIBRARIES += tests/cuda/libcuda.la
tests_cuda_libcuda_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(CUDA_CFLAGS)
tests_cuda_libcuda_la_LDFLAGS = -rpath /nowhere -version-info 1
tests_cuda_libcuda_la_LIBADD = $(stand_in_kernels) -lm
tests_cuda_libcuda_la_SOURCES = \
	tests/cuda/stand_in/cards.c \
	tests/cuda/stand_in/driver.h \
	tests/cuda/stand_in/graphs.c \
	tests/cuda/stand_in/instructions.c \
	tests/cuda/stand_in/launch.c \
	tests/cuda/stand_in/launch.h \
	tests/cuda/stand_in/memory.c \
	tests/cuda/stand_in/modules.c \
	tests/cuda/stand_in/stand_in.h \
	tests/cuda/stand_in/streams.c \
	tests/cuda/stand_in/threads.c \
	tests/cuda/stand_in/threads.h

# The kernels, by the host's compiler. They need no C++ library, and -O1 halves their build.
stand_in_kernels = $(cuda_kernels:.cu=.lo)
CLEANFILES += $(stand_in_kernels)
$(stand_in_kernels): $(cuda_includes) tests/cuda/stand_in/ptx.cuh tests/cuda/stand_in/threads.h
.cu.lo:
	$(AM_V_CC)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(CC) -x c++ -std=c++17 -fno-exceptions \
		-fno-rtti -fno-strict-aliasing -fvisibility=hidden -Wall -Wextra -Wno-parentheses \
		-I$(srcdir)/tests/cuda/stand_in $(PLUGIN_CPPFLAGS) $(CFLAGS) -O1 -g1 -c -o $@ $<
endif
