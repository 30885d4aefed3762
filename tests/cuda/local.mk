EXTRA_DIST += tests/cuda/conformance.sh tests/cuda/proof.sh tests/cuda/disassembly.sh \
	tests/cuda/stand_in/kernel.cuh tests/cuda/stand_in/ptx.cuh tests/cuda/stand_in/ptx_hopper.cuh

# tests/hip has these too.
stand_in_sources = \
	tests/cuda/stand_in/cards.c \
	tests/cuda/stand_in/driver.h \
	tests/cuda/stand_in/graphs.c \
	tests/cuda/stand_in/hopper.c \
	tests/cuda/stand_in/hopper.h \
	tests/cuda/stand_in/instructions.c \
	tests/cuda/stand_in/launch.c \
	tests/cuda/stand_in/launch.h \
	tests/cuda/stand_in/memory.c \
	tests/cuda/stand_in/modules.c \
	tests/cuda/stand_in/rounding.h \
	tests/cuda/stand_in/stand_in.h \
	tests/cuda/stand_in/streams.c \
	tests/cuda/stand_in/threads.c \
	tests/cuda/stand_in/threads.h
stand_in_includes = $(cuda_includes) plugins/hip/kernels/builtins.cuh tests/cuda/stand_in/kernel.cuh \
	tests/cuda/stand_in/threads.h
driver_test_sources = $(gpu_test_sources) tests/cuda/main.c tests/cuda/memory.c tests/cuda/recording.c
# The kernels, by the host's compiler. They need no C++ library, and -O1 halves their build.
STAND_IN_COMPILE = $(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(CC) -x c++ -std=c++17 -fno-exceptions \
	-fno-rtti -fno-strict-aliasing -fvisibility=hidden -Wall -Wextra -Wno-parentheses \
	$(PLUGIN_CPPFLAGS) $(CFLAGS) -O1 -c

if BUILD_STAND_IN
CUDA_TEST_CPPFLAGS = -DGPU='"cuda"' -DOLDEST_TARGET=$(OLDEST_CUDA_TARGET) -DNEWEST_TARGET=$(NEWEST_CUDA_TARGET) \
	-DCARDS=$(OLDEST_CUDA_TARGET),$(NEWEST_CUDA_TARGET)
AM_TESTS_ENVIRONMENT += export OLDEST_CUDA_TARGET=$(OLDEST_CUDA_TARGET) \
	NEWEST_CUDA_TARGET=$(NEWEST_CUDA_TARGET);

check_LTLIBRARIES += tests/cuda/libcuda.la
tests_cuda_libcuda_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(CUDA_CFLAGS) $(CUDA_TEST_CPPFLAGS)
tests_cuda_libcuda_la_LDFLAGS = -rpath /nowhere -version-info 1
tests_cuda_libcuda_la_LIBADD = $(stand_in_kernels) -lm
tests_cuda_libcuda_la_SOURCES = $(stand_in_sources) tests/cuda/stand_in/nvidia.c

stand_in_kernels = $(cuda_kernels:.cu=.lo)
CLEANFILES += $(stand_in_kernels) plugins/cuda/kernels/$(objdir)/*.o tests/cuda/kernels.out
$(stand_in_kernels): $(stand_in_includes) tests/cuda/stand_in/ptx.cuh
$(square_kernels:.cu=.lo): $(square_includes)
$(wgmma_kernels:.cu=.lo): $(wgmma_includes) tests/cuda/stand_in/ptx_hopper.cuh \
	tests/cuda/stand_in/hopper.h
.cu.lo:
	$(AM_V_CC)$(STAND_IN_COMPILE) -I$(srcdir)/tests/cuda/stand_in -o $@ $<

check_PROGRAMS += tests/cuda/plugin
TESTS += tests/cuda/plugin
tests_cuda_plugin_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/plugins $(CUDA_TEST_CPPFLAGS)
tests_cuda_plugin_LDADD = tests/cuda/libcuda.la $(TEST_LIBS)
tests_cuda_plugin_SOURCES = $(driver_test_sources) tests/cuda/devices.c

if BUILD_REFERENCE
check_PROGRAMS += tests/cuda/models tests/cuda/shapes
TESTS += tests/cuda/conformance.sh tests/cuda/proof.sh tests/cuda/models tests/cuda/shapes
tests_cuda_models_CPPFLAGS = $(DECODER_TEST_CPPFLAGS) $(CUDA_TEST_CPPFLAGS)
tests_cuda_models_LDADD = tests/cuda/libcuda.la $(DECODER_TEST_LIBS)
tests_cuda_shapes_CPPFLAGS = $(TEST_CPPFLAGS) $(CUDA_TEST_CPPFLAGS)
tests_cuda_shapes_LDADD = tests/cuda/libcuda.la tests/plugins/librig.la $(TEST_LIBS)
endif
endif
