EXTRA_LTLIBRARIES += plugins/libformats.la

plugins_libformats_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libformats_la_SOURCES = \
	plugins/formats/block_parts.inc \
	plugins/formats/codebooks.c \
	plugins/formats/codebooks.h \
	plugins/formats/codebooks/fp4.inc \
	plugins/formats/codebooks/iq1.inc \
	plugins/formats/codebooks/iq2_s.inc \
	plugins/formats/codebooks/iq2_xs.inc \
	plugins/formats/codebooks/iq2_xxs.inc \
	plugins/formats/codebooks/iq3_s.inc \
	plugins/formats/codebooks/iq3_xxs.inc \
	plugins/formats/codebooks/iq4.inc \
	plugins/formats/entries.h \
	plugins/formats/fit.c \
	plugins/formats/fit.h \
	plugins/formats/floats.c \
	plugins/formats/formats.c \
	plugins/formats/formats.h \
	plugins/formats/fp4_scales.h \
	plugins/formats/half.h \
	plugins/formats/iq1_m.c \
	plugins/formats/iq1_s.c \
	plugins/formats/iq2_s.c \
	plugins/formats/iq2_xs.c \
	plugins/formats/iq2_xxs.c \
	plugins/formats/iq3_s.c \
	plugins/formats/iq3_xxs.c \
	plugins/formats/iq4_nl.c \
	plugins/formats/iq4_xs.c \
	plugins/formats/k_header.h \
	plugins/formats/ladder.c \
	plugins/formats/ladder.h \
	plugins/formats/list.h \
	plugins/formats/mxfp4.c \
	plugins/formats/nvfp4.c \
	plugins/formats/planes.h \
	plugins/formats/q2_K.c \
	plugins/formats/q3_K.c \
	plugins/formats/q4_0.c \
	plugins/formats/q4_1.c \
	plugins/formats/q4_K.c \
	plugins/formats/q5_0.c \
	plugins/formats/q5_1.c \
	plugins/formats/q5_K.c \
	plugins/formats/q6_K.c \
	plugins/formats/q8_0.c \
	plugins/formats/q8_1.c \
	plugins/formats/q8_K.c \
	plugins/formats/scale.h \
	plugins/formats/ternary.c \
	plugins/formats/ternary.h \
	plugins/formats/tq1_0.c \
	plugins/formats/tq2_0.c
