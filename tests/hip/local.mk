EXTRA_DIST += tests/hip/amdgcn.cuh tests/hip/conformance.sh tests/hip/disassembly.sh
if BUILD_HIP_STAND_IN
HIP_TEST_CPPFLAGS = -DGPU='"hip"' -DOLDEST_TARGET=$(FIRST_HIP_NUMBER) -DNEWEST_TARGET=$(LAST_HIP_NUMBER) \
	-DCARDS=$(HIP_NUMBERS)
AM_TESTS_ENVIRONMENT += export HIP_NUMBERS=$(HIP_NUMBERS);

check_LTLIBRARIES += tests/hip/libamdhip64.la
tests_hip_libamdhip64_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) -I$(srcdir)/tests $(CUDA_CFLAGS) $(HIP_CFLAGS) \
	$(HIP_TEST_CPPFLAGS)
tests_hip_libamdhip64_la_LDFLAGS = -rpath /nowhere -version-info $(HIP_MAJOR) -Wl,-Bsymbolic-functions
tests_hip_libamdhip64_la_LIBADD = $(hip_stand_in_kernels) -lm
tests_hip_libamdhip64_la_SOURCES = $(stand_in_sources) tests/hip/instructions.c tests/hip/instructions.h \
	tests/hip/runtime.c

hip_stand_in_kernels = $(hip_kernels:.cu=_hip.lo)
CLEANFILES += $(hip_stand_in_kernels) tests/hip/kernels.out
$(hip_stand_in_kernels): $(stand_in_includes) $(hip_includes) tests/hip/amdgcn.cuh tests/hip/instructions.h
$(square_kernels:.cu=_hip.lo): $(square_includes)
SUFFIXES += _hip.lo
.cu_hip.lo:
	$(AM_V_CC)$(STAND_IN_COMPILE) -DFOR_HIP -I$(srcdir)/tests/hip -I$(srcdir)/tests -o $@ $<

check_PROGRAMS += tests/hip/plugin
TESTS += tests/hip/plugin
tests_hip_plugin_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/plugins $(HIP_TEST_CPPFLAGS)
tests_hip_plugin_LDADD = tests/hip/libamdhip64.la $(TEST_LIBS)
tests_hip_plugin_SOURCES = $(driver_test_sources) tests/hip/devices.c

if BUILD_REFERENCE
check_PROGRAMS += tests/hip/models tests/hip/shapes
TESTS += tests/hip/conformance.sh tests/hip/models tests/hip/shapes
tests_hip_models_CPPFLAGS = $(DECODER_TEST_CPPFLAGS) $(HIP_TEST_CPPFLAGS)
tests_hip_models_LDADD = tests/hip/libamdhip64.la $(DECODER_TEST_LIBS)
tests_hip_models_SOURCES = tests/cuda/models.c
tests_hip_shapes_CPPFLAGS = $(TEST_CPPFLAGS) $(HIP_TEST_CPPFLAGS)
tests_hip_shapes_LDADD = tests/hip/libamdhip64.la tests/plugins/librig.la $(TEST_LIBS)
tests_hip_shapes_SOURCES = tests/cuda/shapes.c
endif
endif
