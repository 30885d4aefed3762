if BUILD_CPU_X86
plugin_LTLIBRARIES += plugins/tenon-cpu-x86.la
noinst_LTLIBRARIES += plugins/libavx2.la plugins/libavx512.la

plugins_tenon_cpu_x86_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_tenon_cpu_x86_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_cpu_x86_la_LIBADD = plugins/libavx2.la plugins/libavx512.la plugins/libcpu.la
plugins_tenon_cpu_x86_la_SOURCES = \
	plugins/cpu-x86/baseline.c \
	plugins/cpu-x86/detect.c \
	plugins/cpu-x86/detect.h \
	plugins/cpu-x86/plugin.c \
	plugins/cpu-x86/tiers.h

plugins_libavx2_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libavx2_la_CFLAGS = $(AM_CFLAGS) $(AVX2_CFLAGS)
plugins_libavx2_la_SOURCES = plugins/cpu-x86/avx2.c

plugins_libavx512_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libavx512_la_CFLAGS = $(AM_CFLAGS) $(AVX512_CFLAGS)
plugins_libavx512_la_SOURCES = plugins/cpu-x86/avx512.c
endif
