cuda_includes = \
	plugins/cuda/kernels/attention.cuh \
	plugins/cuda/kernels/attention_parts.cuh \
	plugins/cuda/kernels/attention_rows.cuh \
	plugins/cuda/kernels/columns.cuh \
	plugins/cuda/kernels/common.cuh \
	plugins/cuda/kernels/float_tile.cuh \
	plugins/cuda/kernels/floats.cuh \
	plugins/cuda/kernels/formats/all.cuh \
	plugins/cuda/kernels/formats/blocks.cuh \
	plugins/cuda/kernels/formats/codebooks.cuh \
	plugins/cuda/kernels/formats/f8.cuh \
	plugins/cuda/kernels/formats/k.cuh \
	plugins/cuda/kernels/formats/levels.cuh \
	plugins/cuda/kernels/formats/small.cuh \
	plugins/cuda/kernels/functions.cuh \
	plugins/cuda/kernels/gemm.cuh \
	plugins/cuda/kernels/gemm_quantized.cuh \
	plugins/cuda/kernels/mma.cuh \
	plugins/cuda/kernels/mma_tile.cuh \
	plugins/cuda/kernels/nvidia.cuh \
	plugins/cuda/kernels/operators.cuh \
	plugins/cuda/kernels/products.cuh \
	plugins/cuda/kernels/ptx.cuh \
	plugins/cuda/kernels/reduce.cuh \
	plugins/cuda/kernels/rope.cuh \
	plugins/cuda/kernels/scores.cuh \
	plugins/cuda/parameters.h \
	plugins/formats/block_parts.inc \
	plugins/formats/blocks.h \
	plugins/gpu/steps.h
common_kernels = \
	plugins/cuda/kernels/attention_plain.cu \
	plugins/cuda/kernels/attention_steps.cu \
	plugins/cuda/kernels/attention_vector.cu \
	plugins/cuda/kernels/chain.cu \
	plugins/cuda/kernels/elementwise.cu \
	plugins/cuda/kernels/gemm_f32.cu \
	plugins/cuda/kernels/gemv_few.cu \
	plugins/cuda/kernels/gemv_one.cu \
	plugins/cuda/kernels/mixing.cu \
	plugins/cuda/kernels/moves.cu \
	plugins/cuda/kernels/product_steps.cu \
	plugins/cuda/kernels/recurrences.cu \
	plugins/cuda/kernels/rows.cu \
	plugins/cuda/kernels/sort.cu \
	plugins/cuda/kernels/sparse.cu \
	plugins/cuda/kernels/windows.cu
mma_kernels = \
	plugins/cuda/kernels/mma_attention.cu \
	plugins/cuda/kernels/mma_attention_few.cu \
	plugins/cuda/kernels/mma_floats.cu \
	plugins/cuda/kernels/mma_quantized.cu
square_includes = \
	plugins/cuda/kernels/square_tile.cuh \
	plugins/cuda/kernels/squares.cuh \
	plugins/cuda/kernels/volta.cuh
square_kernels = \
	plugins/cuda/kernels/square_attention.cu \
	plugins/cuda/kernels/square_floats.cu \
	plugins/cuda/kernels/square_quantized.cu
wgmma_includes = \
	plugins/cuda/kernels/ptx_hopper.cuh \
	plugins/cuda/kernels/wgmma.cuh \
	plugins/cuda/kernels/wgmma_products.cuh \
	plugins/cuda/kernels/wgmma_quantized.cuh
wgmma_kernels = \
	plugins/cuda/kernels/wgmma_64.cu \
	plugins/cuda/kernels/wgmma_128.cu \
	plugins/cuda/kernels/wgmma_attention.cu \
	plugins/cuda/kernels/wgmma_columns.cu \
	plugins/cuda/kernels/wgmma_floats.cu
EXTRA_DIST += $(cuda_includes) $(common_kernels) $(mma_kernels) $(square_includes) $(square_kernels) \
	$(wgmma_includes) $(wgmma_kernels)
cuda_kernels = $(common_kernels)
if BUILD_MMA
cuda_kernels += $(mma_kernels)
endif
if BUILD_SQUARES
cuda_kernels += $(square_kernels)
endif
if BUILD_WGMMA
cuda_kernels += $(wgmma_kernels)
endif

# The hip plugin has these too.
cuda_sources = \
	plugins/cuda/batches.c \
	plugins/cuda/device.c \
	plugins/cuda/device.h \
	plugins/cuda/driver.c \
	plugins/cuda/driver.h \
	plugins/cuda/events.c \
	plugins/cuda/events.h \
	plugins/cuda/memory.c \
	plugins/cuda/memory.h \
	plugins/cuda/modules.c \
	plugins/cuda/modules.h \
	plugins/cuda/ops/attention.c \
	plugins/cuda/ops/chains.c \
	plugins/cuda/ops/ops.c \
	plugins/cuda/ops/ops.h \
	plugins/cuda/ops/products.c \
	plugins/cuda/ops/projections.c \
	plugins/cuda/ops/recurrences.c \
	plugins/cuda/ops/rows.c \
	plugins/cuda/ops/schedule.c \
	plugins/cuda/ops/schedule.h \
	plugins/cuda/ops/sort.c \
	plugins/cuda/ops/sparse.c \
	plugins/cuda/ops/values.c \
	plugins/cuda/ops/windows.c \
	plugins/cuda/plugin.c \
	plugins/cuda/program.c \
	plugins/cuda/program.h \
	plugins/cuda/queue.c \
	plugins/cuda/queue.h \
	plugins/cuda/tuning.c \
	plugins/cuda/tuning.h \
	plugins/cuda/vendor.h
KERNEL_CPPFLAGS = -I$(srcdir)/abi -I$(srcdir)/plugins

# A recipe that lists $$images for modules.c. The list changes only with them or with $$targets, since
# the images take minutes.
list_images = $(MKDIR_P) $(@D) && { echo "/* $$targets */"; for image in $$images; do \
		name=$$(basename $$image); echo "IMAGE($${name%.*}, \"$$image\")"; done; } >$@.new && \
	if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi
SUFFIXES += .cu

if BUILD_CUDA
plugin_modules += plugins/tenon-cuda.la
plugin_manifests += plugins/cuda/tenon-cuda.plugin
plugins_tenon_cuda_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(CUDA_CFLAGS) -DTARGETS='"$(CUDA_TARGETS)"'
plugins_tenon_cuda_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_cuda_la_LIBADD = plugins/libgpu.la -lm
plugins_tenon_cuda_la_SOURCES = $(cuda_sources) plugins/cuda/nvidia.c plugins/cuda/nvidia.h

cuda_images = $(cuda_kernels:.cu=.fatbin)
CLEANFILES += $(cuda_images) plugins/cuda/images.inc
$(cuda_images): $(cuda_includes) plugins/cuda/images.inc
$(square_kernels:.cu=.fatbin): $(square_includes)
$(wgmma_kernels:.cu=.fatbin): $(wgmma_includes)
# Through a variable, or Automake would take this for the rule that compiles it.
cuda_images_object = plugins/cuda/tenon_cuda_la-modules.lo
$(cuda_images_object): $(cuda_images)

plugins/cuda/images.inc: Makefile
	$(AM_V_at)targets='$(CUDA_TARGETS)' images="$(cuda_images)"; $(list_images)

SUFFIXES += .fatbin
.cu.fatbin:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(NVCC) -std=c++17 -fatbin -Xfatbin -compress-all \
		-Wno-deprecated-gpu-targets $$(case $(@F) in \
			wgmma_*) echo -gencode=arch=compute_90a,code=sm_90a ;; \
			mma_*) echo $(MMA_GENCODE) ;; \
			square_*) echo $(SQUARE_GENCODE) ;; \
			*) echo $(SQUARE_GENCODE) $(MMA_GENCODE) ;; \
		esac) $(KERNEL_CPPFLAGS) -I$(srcdir)/plugins/cuda/kernels $(NVCCFLAGS) -o $@ $<
endif
