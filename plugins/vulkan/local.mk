vulkan_includes = \
	plugins/vulkan/shaders/attention.glsl \
	plugins/vulkan/shaders/columns.glsl \
	plugins/vulkan/shaders/common.glsl \
	plugins/vulkan/shaders/failure.glsl \
	plugins/vulkan/shaders/float_tile.glsl \
	plugins/vulkan/shaders/floats.glsl \
	plugins/vulkan/shaders/formats/all.glsl \
	plugins/vulkan/shaders/formats/blocks.glsl \
	plugins/vulkan/shaders/formats/codebooks.glsl \
	plugins/vulkan/shaders/formats/f8.glsl \
	plugins/vulkan/shaders/formats/k.glsl \
	plugins/vulkan/shaders/formats/small.glsl \
	plugins/vulkan/shaders/functions.glsl \
	plugins/vulkan/shaders/gemv.glsl \
	plugins/vulkan/shaders/matrices.glsl \
	plugins/vulkan/shaders/moves.glsl \
	plugins/vulkan/shaders/operators.glsl \
	plugins/vulkan/shaders/products.glsl \
	plugins/vulkan/shaders/reduce.glsl \
	plugins/vulkan/shaders/rope.glsl \
	plugins/vulkan/shaders/sort_keys.glsl \
	plugins/vulkan/shaders/tile.glsl \
	plugins/vulkan/shaders/windows.glsl
vulkan_shaders = \
	plugins/vulkan/shaders/attention.comp \
	plugins/vulkan/shaders/attention_merge.comp \
	plugins/vulkan/shaders/columns.comp \
	plugins/vulkan/shaders/conv.comp \
	plugins/vulkan/shaders/convert.comp \
	plugins/vulkan/shaders/cumsum.comp \
	plugins/vulkan/shaders/decode.comp \
	plugins/vulkan/shaders/elementwise.comp \
	plugins/vulkan/shaders/encode.comp \
	plugins/vulkan/shaders/gemm.comp \
	plugins/vulkan/shaders/gemv.comp \
	plugins/vulkan/shaders/hadamard.comp \
	plugins/vulkan/shaders/keep_cells.comp \
	plugins/vulkan/shaders/key_scores.comp \
	plugins/vulkan/shaders/mix_rows.comp \
	plugins/vulkan/shaders/norms.comp \
	plugins/vulkan/shaders/recurrences.comp \
	plugins/vulkan/shaders/rope.comp \
	plugins/vulkan/shaders/route.comp \
	plugins/vulkan/shaders/select.comp \
	plugins/vulkan/shaders/sinkhorn.comp \
	plugins/vulkan/shaders/softmax.comp \
	plugins/vulkan/shaders/sort.comp \
	plugins/vulkan/shaders/sum_parts.comp \
	plugins/vulkan/shaders/windows.comp
vulkan_dot_shaders = \
	plugins/vulkan/shaders/gemm_dot.comp \
	plugins/vulkan/shaders/gemv_dot.comp \
	plugins/vulkan/shaders/gemv_one.comp
vulkan_matrix_shaders = \
	plugins/vulkan/shaders/attention_matrix.comp \
	plugins/vulkan/shaders/gemm_matrix.comp
EXTRA_DIST += $(vulkan_includes) $(vulkan_shaders) $(vulkan_dot_shaders) $(vulkan_matrix_shaders)

if BUILD_VULKAN
plugin_modules += plugins/tenon-vulkan.la
plugin_manifests += plugins/vulkan/tenon-vulkan.plugin
plugins_tenon_vulkan_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) -Iplugins/vulkan $(VULKAN_CFLAGS)
plugins_tenon_vulkan_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_vulkan_la_LIBADD = plugins/libgpu.la $(VULKAN_LIBS) -lm
plugins_tenon_vulkan_la_SOURCES = \
	plugins/formats/codebooks.c \
	plugins/vulkan/abilities.c \
	plugins/vulkan/abilities.h \
	plugins/vulkan/codebooks.c \
	plugins/vulkan/codebooks.h \
	plugins/vulkan/device.c \
	plugins/vulkan/device.h \
	plugins/vulkan/formats.c \
	plugins/vulkan/formats.h \
	plugins/vulkan/memory.c \
	plugins/vulkan/memory.h \
	plugins/vulkan/ops/attention.c \
	plugins/vulkan/ops/elementwise.c \
	plugins/vulkan/ops/moves.c \
	plugins/vulkan/ops/ops.c \
	plugins/vulkan/ops/ops.h \
	plugins/vulkan/ops/products.c \
	plugins/vulkan/ops/projections.c \
	plugins/vulkan/ops/recurrences.c \
	plugins/vulkan/ops/rows.c \
	plugins/vulkan/ops/sort.c \
	plugins/vulkan/ops/sparse.c \
	plugins/vulkan/ops/windows.c \
	plugins/vulkan/pipeline_cache.c \
	plugins/vulkan/pipelines.c \
	plugins/vulkan/pipelines.h \
	plugins/vulkan/plugin.c \
	plugins/vulkan/program.c \
	plugins/vulkan/program.h \
	plugins/vulkan/queue.c \
	plugins/vulkan/queue.h \
	plugins/vulkan/recording.c \
	plugins/vulkan/recording.h \
	plugins/vulkan/segment.c \
	plugins/vulkan/segment.h \
	plugins/vulkan/shaders.c \
	plugins/vulkan/shaders.h \
	plugins/vulkan/status.c \
	plugins/vulkan/status.h \
	plugins/vulkan/transfers.c \
	plugins/vulkan/transfers.h \
	plugins/vulkan/tuning.c \
	plugins/vulkan/tuning.h

vulkan_spirv = $(vulkan_shaders:.comp=.spirv)
if GLSL_INTEGER_DOT
vulkan_spirv += $(vulkan_dot_shaders:.comp=.spirv)
endif
if GLSL_COOPERATIVE_MATRIX
vulkan_spirv += $(vulkan_matrix_shaders:.comp=.spirv)
endif
CLEANFILES += $(vulkan_spirv)
$(vulkan_spirv): $(vulkan_includes)
# Through a variable, or Automake would take this for the rule that compiles it.
vulkan_spirv_object = plugins/vulkan/tenon_vulkan_la-shaders.lo
$(vulkan_spirv_object): $(vulkan_spirv)

# Not optimised: that would inline every format's decoder before the driver knows which one it is.
SUFFIXES += .comp .spirv
.comp.spirv:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(GLSLC) --target-env=vulkan1.2 -Werror -mfmt=num -o $@ $<
endif
