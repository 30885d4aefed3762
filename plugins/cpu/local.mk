noinst_LTLIBRARIES += plugins/libcpu.la

plugins_libcpu_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libcpu_la_LIBADD = plugins/libformats.la
plugins_libcpu_la_SOURCES = \
	plugins/cpu/attention.c \
	plugins/cpu/attention.h \
	plugins/cpu/attention_split.c \
	plugins/cpu/attention_tiled.c \
	plugins/cpu/columns.c \
	plugins/cpu/columns.h \
	plugins/cpu/conv.c \
	plugins/cpu/conv_im2col.c \
	plugins/cpu/conv_taps.c \
	plugins/cpu/conv_taps.h \
	plugins/cpu/conv_transpose.c \
	plugins/cpu/elementwise.c \
	plugins/cpu/engine.c \
	plugins/cpu/engine.h \
	plugins/cpu/fusion.c \
	plugins/cpu/fusion.h \
	plugins/cpu/job.c \
	plugins/cpu/job.h \
	plugins/cpu/kernels.h \
	plugins/cpu/levels.c \
	plugins/cpu/levels.h \
	plugins/cpu/matmul.c \
	plugins/cpu/matmul.h \
	plugins/cpu/moves.c \
	plugins/cpu/norms.c \
	plugins/cpu/ops.h \
	plugins/cpu/packing.c \
	plugins/cpu/packing.h \
	plugins/cpu/pool.c \
	plugins/cpu/recurrences.c \
	plugins/cpu/rope.c \
	plugins/cpu/rows.c \
	plugins/cpu/rows.h \
	plugins/cpu/segment.c \
	plugins/cpu/segment.h \
	plugins/cpu/tiles.c \
	plugins/cpu/tiles.h \
	plugins/cpu/vector/all.h \
	plugins/cpu/vector/attention_kernels.h \
	plugins/cpu/vector/codebook_blocks.h \
	plugins/cpu/vector/codecs.h \
	plugins/cpu/vector/elementwise_kernels.h \
	plugins/cpu/vector/fields.h \
	plugins/cpu/vector/float_matmul.h \
	plugins/cpu/vector/float_tiles.h \
	plugins/cpu/vector/functions.h \
	plugins/cpu/vector/integer_matmul.h \
	plugins/cpu/vector/k_blocks.h \
	plugins/cpu/vector/layouts.h \
	plugins/cpu/vector/primitives.h \
	plugins/cpu/vector/quantized.h \
	plugins/cpu/vector/quantizer.h \
	plugins/cpu/vector/recurrence_kernels.h \
	plugins/cpu/vector/row_kernels.h \
	plugins/cpu/vector/small_blocks.h \
	plugins/cpu/vector/streams.h \
	plugins/cpu/vector/strips.h \
	plugins/cpu/vector/table_blocks.h \
	plugins/cpu/vector/whole_sums.h
