EXTRA_LTLIBRARIES += plugins/libgpu.la
plugins_libgpu_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libgpu_la_SOURCES = \
	plugins/gpu/blocks.c \
	plugins/gpu/blocks.h \
	plugins/gpu/claims.c \
	plugins/gpu/claims.h \
	plugins/gpu/common.h \
	plugins/gpu/nodes.c \
	plugins/gpu/nodes.h \
	plugins/gpu/options.c \
	plugins/gpu/options.h \
	plugins/gpu/projections.c \
	plugins/gpu/projections.h \
	plugins/gpu/proof.c \
	plugins/gpu/proof.h \
	plugins/gpu/specimen.c \
	plugins/gpu/specimen.h
