vulkan_includes = \
	shaders/attention.glsl \
	shaders/columns.glsl \
	shaders/common.glsl \
	shaders/failure.glsl \
	shaders/float_tile.glsl \
	shaders/floats.glsl \
	shaders/formats/all.glsl \
	shaders/formats/blocks.glsl \
	shaders/formats/codebooks.glsl \
	shaders/formats/f8.glsl \
	shaders/formats/k.glsl \
	shaders/formats/small.glsl \
	shaders/functions.glsl \
	shaders/gemv.glsl \
	shaders/matrices.glsl \
	shaders/matrix_tile.glsl \
	shaders/moves.glsl \
	shaders/operators.glsl \
	shaders/products.glsl \
	shaders/reduce.glsl \
	shaders/rope.glsl \
	shaders/sort_keys.glsl \
	shaders/tile.glsl \
	shaders/windows.glsl
vulkan_shaders = \
	shaders/attention.comp \
	shaders/attention_merge.comp \
	shaders/chain.comp \
	shaders/columns.comp \
	shaders/conv.comp \
	shaders/convert.comp \
	shaders/cumsum.comp \
	shaders/decode.comp \
	shaders/elementwise.comp \
	shaders/encode.comp \
	shaders/gemm.comp \
	shaders/gemv.comp \
	shaders/hadamard.comp \
	shaders/keep_cells.comp \
	shaders/key_scores.comp \
	shaders/mix_rows.comp \
	shaders/norms.comp \
	shaders/recurrences.comp \
	shaders/rope.comp \
	shaders/route.comp \
	shaders/select.comp \
	shaders/sinkhorn.comp \
	shaders/slide.comp \
	shaders/softmax.comp \
	shaders/sort.comp \
	shaders/sum_parts.comp \
	shaders/windows.comp
vulkan_dot_shaders = \
	shaders/gemm_dot.comp \
	shaders/gemv_dot.comp \
	shaders/gemv_one.comp
vulkan_matrix_shaders = \
	shaders/attention_matrix.comp \
	shaders/gemm_k_blocks.comp \
	shaders/gemm_matrix.comp
EXTRA_DIST += $(vulkan_includes) $(vulkan_shaders) $(vulkan_dot_shaders) $(vulkan_matrix_shaders) \
	shaders/numbers.awk

if BUILD_VULKAN
plugin_modules += plugins/tenon-vulkan.la
plugin_manifests += plugins/vulkan/tenon-vulkan.plugin
plugins_tenon_vulkan_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(VULKAN_CFLAGS)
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
	plugins/vulkan/instance.c \
	plugins/vulkan/instance.h \
	plugins/vulkan/memory.c \
	plugins/vulkan/memory.h \
	plugins/vulkan/ops/attention.c \
	plugins/vulkan/ops/chains.c \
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
CLEANFILES += $(vulkan_spirv) shaders/numbers.glsl
$(vulkan_spirv): $(vulkan_includes) shaders/numbers.glsl
shader_number_sources = $(srcdir)/abi/tenon/base.h $(srcdir)/abi/tenon/ops.h $(srcdir)/abi/tenon/types.h \
	$(srcdir)/plugins/gpu/steps.h $(srcdir)/plugins/formats/blocks.h $(srcdir)/plugins/formats/block_parts.inc
shaders/numbers.glsl: $(srcdir)/shaders/numbers.awk $(shader_number_sources)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $(srcdir)/shaders/numbers.awk $(shader_number_sources) >$@.new
	$(AM_V_at)mv $@.new $@
# Through a variable, or Automake would take this for the rule that compiles it.
vulkan_spirv_object = plugins/vulkan/tenon_vulkan_la-shaders.lo
$(vulkan_spirv_object): $(vulkan_spirv)

# Not optimised: that would inline every format's decoder before the driver knows which one it is.
SUFFIXES += .comp .spirv
.comp.spirv:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(GLSLC) -I. -Werror -mfmt=num -o $@ $< --target-env=vulkan1.2
endif
