if BUILD_REFERENCE
plugin_modules += plugins/tenon-reference.la
plugin_manifests += plugins/reference/tenon-reference.plugin
endif

plugins_tenon_reference_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_tenon_reference_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_reference_la_LIBADD = plugins/libformats.la -lm
plugins_tenon_reference_la_SOURCES = \
	plugins/reference/attention.c \
	plugins/reference/attention.h \
	plugins/reference/attention_back.c \
	plugins/reference/elementwise.c \
	plugins/reference/gradients.c \
	plugins/reference/moving.c \
	plugins/reference/norms.c \
	plugins/reference/op.h \
	plugins/reference/plugin.c \
	plugins/reference/products.c \
	plugins/reference/recurrences.c \
	plugins/reference/reductions.c \
	plugins/reference/resize.c \
	plugins/reference/rope.c \
	plugins/reference/rows.c \
	plugins/reference/rows.h \
	plugins/reference/softmax.c \
	plugins/reference/softmax.h \
	plugins/reference/windows.c
