if BUILD_CPU_POWER
plugin_modules += plugins/tenon-cpu-power.la
plugin_manifests += plugins/cpu-power/tenon-cpu-power.plugin
power_tiers = plugins/libvsx.la plugins/libpower9.la plugins/libmma.la
EXTRA_LTLIBRARIES += $(power_tiers)
# Clang warns of each comparison of vectors.
power_flags = -Wno-deprecated-altivec-src-compat

plugins_tenon_cpu_power_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_tenon_cpu_power_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_cpu_power_la_LIBADD = $(power_tiers) plugins/libcpu.la -lm
plugins_tenon_cpu_power_la_SOURCES = \
	plugins/cpu-power/plugin.c \
	plugins/cpu-power/power9.h \
	plugins/cpu-power/vsx.h

plugins_libvsx_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libvsx_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS) $(power_flags) -mcpu=power8
plugins_libvsx_la_SOURCES = plugins/cpu-power/vsx.c

plugins_libpower9_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libpower9_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS) $(power_flags) -mcpu=power9
plugins_libpower9_la_SOURCES = plugins/cpu-power/power9.c

plugins_libmma_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libmma_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS) $(power_flags) -mcpu=power10
plugins_libmma_la_SOURCES = plugins/cpu-power/mma.c
endif
