noinst_LTLIBRARIES += plugins/libformats.la

plugins_libformats_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libformats_la_LIBADD = -lm
plugins_libformats_la_SOURCES = \
	plugins/formats/floats.c \
	plugins/formats/formats.c \
	plugins/formats/formats.h \
	plugins/formats/half.h \
	plugins/formats/list.h \
	plugins/formats/q4_0.c \
	plugins/formats/q4_K.c \
	plugins/formats/q5_0.c \
	plugins/formats/q6_K.c \
	plugins/formats/q8_0.c \
	plugins/formats/scale.h
