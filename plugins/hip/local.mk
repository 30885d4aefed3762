hip_includes = \
	plugins/hip/kernels/amd.cuh \
	plugins/hip/kernels/amdgcn.cuh \
	plugins/hip/kernels/builtins.cuh \
	plugins/hip/kernels/units.cuh
EXTRA_DIST += $(hip_includes)
hip_kernels = $(common_kernels) $(square_kernels)

if BUILD_HIP
plugin_modules += plugins/tenon-hip.la
plugin_manifests += plugins/hip/tenon-hip.plugin
plugins_tenon_hip_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(HIP_CFLAGS) -DFOR_HIP -DTARGETS='"$(HIP_TARGETS)"'
plugins_tenon_hip_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_hip_la_LIBADD = plugins/libgpu.la -lm
plugins_tenon_hip_la_SOURCES = $(cuda_sources) plugins/hip/amd.c plugins/hip/amd.h

hip_images = $(hip_kernels:.cu=.hipfb)
CLEANFILES += $(hip_images) plugins/hip/images.inc
$(hip_images): $(cuda_includes) $(hip_includes) plugins/hip/images.inc
$(square_kernels:.cu=.hipfb): $(square_includes)
hip_images_object = plugins/cuda/tenon_hip_la-modules.lo
$(hip_images_object): $(hip_images)

plugins/hip/images.inc: Makefile
	$(AM_V_at)targets='$(HIP_TARGETS)' images="$(hip_images)"; $(list_images)

SUFFIXES += .hipfb
.cu.hipfb:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(HIP_COMPILE) $(HIP_ARCHITECTURES) $(KERNEL_CPPFLAGS) -o $@ $<
endif
