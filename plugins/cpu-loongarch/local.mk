if BUILD_CPU_LOONGARCH
plugin_modules += plugins/tenon-cpu-loongarch.la
plugin_manifests += plugins/cpu-loongarch/tenon-cpu-loongarch.plugin
loongarch_tiers = plugins/liblsx.la plugins/liblasx.la
EXTRA_LTLIBRARIES += $(loongarch_tiers)

plugins_tenon_cpu_loongarch_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_tenon_cpu_loongarch_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_cpu_loongarch_la_LIBADD = $(loongarch_tiers) plugins/libcpu.la -lm
plugins_tenon_cpu_loongarch_la_SOURCES = \
	plugins/cpu-loongarch/common.h \
	plugins/cpu-loongarch/plugin.c \
	plugins/cpu/generic.c

plugins_liblsx_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_liblsx_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS) -mlsx
plugins_liblsx_la_SOURCES = plugins/cpu-loongarch/lsx.c

plugins_liblasx_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_liblasx_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS) -mlasx
plugins_liblasx_la_SOURCES = plugins/cpu-loongarch/lasx.c
endif
