EXTRA_LTLIBRARIES += plugins/libgpu.la
plugins_libgpu_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libgpu_la_LIBADD = plugins/libruns.la
plugins_libgpu_la_SOURCES = \
	plugins/gpu/backend.h \
	plugins/gpu/blocks.c \
	plugins/gpu/blocks.h \
	plugins/gpu/chains.c \
	plugins/gpu/chains.h \
	plugins/gpu/claims.c \
	plugins/gpu/claims.h \
	plugins/gpu/common.h \
	plugins/gpu/dispatch.c \
	plugins/gpu/mixtures.c \
	plugins/gpu/mixtures.h \
	plugins/gpu/nodes.c \
	plugins/gpu/nodes.h \
	plugins/gpu/options.c \
	plugins/gpu/options.h \
	plugins/gpu/program.c \
	plugins/gpu/program.h \
	plugins/gpu/projections.c \
	plugins/gpu/projections.h \
	plugins/gpu/proof.c \
	plugins/gpu/proof.h \
	plugins/gpu/segment.c \
	plugins/gpu/segment.h \
	plugins/gpu/sliding.c \
	plugins/gpu/sliding.h \
	plugins/gpu/specimen.c \
	plugins/gpu/specimen.h \
	plugins/gpu/steps.h
