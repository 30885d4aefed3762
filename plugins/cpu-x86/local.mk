if BUILD_CPU_X86
plugin_modules += plugins/tenon-cpu-x86.la
plugin_manifests += plugins/cpu-x86/tenon-cpu-x86.plugin
x86_tiers = plugins/libavx2.la plugins/libavx_vnni.la plugins/libavx512_bw.la \
	plugins/libavx512.la plugins/libavx512_vbmi.la plugins/libavx512_bf16.la
EXTRA_LTLIBRARIES += $(x86_tiers)

plugins_tenon_cpu_x86_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_tenon_cpu_x86_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_cpu_x86_la_LIBADD = $(x86_tiers) plugins/libcpu.la -lm
plugins_tenon_cpu_x86_la_SOURCES = \
	plugins/cpu-x86/baseline.c \
	plugins/cpu-x86/detect.c \
	plugins/cpu-x86/detect.h \
	plugins/cpu-x86/plugin.c \
	plugins/cpu-x86/ymm.h \
	plugins/cpu-x86/zmm.h \
	plugins/cpu-x86/zmm_vnni.h

plugins_libavx2_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libavx2_la_CFLAGS = $(AM_CFLAGS) $(AVX2_CFLAGS)
plugins_libavx2_la_SOURCES = plugins/cpu-x86/avx2.c plugins/cpu-x86/avx2_search.c \
	plugins/cpu-x86/avx2_search.h

plugins_libavx512_bw_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libavx512_bw_la_CFLAGS = $(AM_CFLAGS) $(AVX512_BW_CFLAGS)
plugins_libavx512_bw_la_SOURCES = plugins/cpu-x86/avx512_bw.c

plugins_libavx512_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libavx512_la_CFLAGS = $(AM_CFLAGS) $(AVX512_CFLAGS)
plugins_libavx512_la_SOURCES = plugins/cpu-x86/avx512.c

plugins_libavx_vnni_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libavx_vnni_la_CFLAGS = $(AM_CFLAGS) $(AVX_VNNI_CFLAGS)
plugins_libavx_vnni_la_SOURCES = plugins/cpu-x86/avx_vnni.c

plugins_libavx512_vbmi_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libavx512_vbmi_la_CFLAGS = $(AM_CFLAGS) $(AVX512_VBMI_CFLAGS)
plugins_libavx512_vbmi_la_SOURCES = plugins/cpu-x86/avx512_vbmi.c

plugins_libavx512_bf16_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libavx512_bf16_la_CFLAGS = $(AM_CFLAGS) $(AVX512_BF16_CFLAGS)
plugins_libavx512_bf16_la_SOURCES = plugins/cpu-x86/avx512_bf16.c
endif
