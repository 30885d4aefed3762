if BUILD_CPU_ARM
plugin_modules += plugins/tenon-cpu-arm.la
plugin_manifests += plugins/cpu-arm/tenon-cpu-arm.plugin
arm_tiers = plugins/libdotprod.la plugins/libi8mm.la plugins/libi8mm_bf16.la plugins/libsve256.la \
	plugins/libsve512.la plugins/libsve1024.la
EXTRA_LTLIBRARIES += $(arm_tiers)
dotprod_flags = -march=armv8.2-a+dotprod

plugins_tenon_cpu_arm_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_tenon_cpu_arm_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS)
plugins_tenon_cpu_arm_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_cpu_arm_la_LIBADD = $(arm_tiers) plugins/libcpu.la -lm
plugins_tenon_cpu_arm_la_SOURCES = \
	plugins/cpu-arm/common.h \
	plugins/cpu-arm/neon.c \
	plugins/cpu-arm/neon.h \
	plugins/cpu-arm/panels.h \
	plugins/cpu-arm/plugin.c \
	plugins/cpu-arm/sdot.h \
	plugins/cpu-arm/sve.h

plugins_libdotprod_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libdotprod_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS) $(dotprod_flags)
plugins_libdotprod_la_SOURCES = plugins/cpu-arm/dotprod.c

plugins_libi8mm_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libi8mm_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS) $(dotprod_flags)+i8mm
plugins_libi8mm_la_SOURCES = plugins/cpu-arm/i8mm.c

plugins_libi8mm_bf16_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libi8mm_bf16_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS) $(dotprod_flags)+i8mm+bf16
plugins_libi8mm_bf16_la_SOURCES = plugins/cpu-arm/i8mm_bf16.c

# GCC's link-time optimizer would keep one vector length for the whole plugin.
plugins_libsve256_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libsve256_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS) $(dotprod_flags)+i8mm+sve \
	-msve-vector-bits=256 -fno-lto
plugins_libsve256_la_SOURCES = plugins/cpu-arm/sve256.c

plugins_libsve512_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libsve512_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS) -march=armv8.2-a+sve \
	-msve-vector-bits=512 -fno-lto
plugins_libsve512_la_SOURCES = plugins/cpu-arm/sve512.c

plugins_libsve1024_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libsve1024_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS) -march=armv8.2-a+sve \
	-msve-vector-bits=1024 -fno-lto
plugins_libsve1024_la_SOURCES = plugins/cpu-arm/sve1024.c
endif
