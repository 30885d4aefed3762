if BUILD_CPU_ARM32
plugin_modules += plugins/tenon-cpu-arm32.la
plugin_manifests += plugins/cpu-arm32/tenon-cpu-arm32.plugin
arm32_tiers = plugins/libneon32.la
EXTRA_LTLIBRARIES += $(arm32_tiers)

plugins_tenon_cpu_arm32_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_tenon_cpu_arm32_la_CFLAGS = $(AM_CFLAGS) -Wno-psabi
plugins_tenon_cpu_arm32_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_cpu_arm32_la_LIBADD = $(arm32_tiers) plugins/libcpu.la -lm
plugins_tenon_cpu_arm32_la_SOURCES = \
	plugins/cpu-arm32/plugin.c \
	plugins/cpu/generic.c

plugins_libneon32_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libneon32_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS) $(NEON32_CFLAGS) \
	-march=armv7-a -mfpu=neon-vfpv4
plugins_libneon32_la_SOURCES = plugins/cpu-arm32/neon.c
endif
