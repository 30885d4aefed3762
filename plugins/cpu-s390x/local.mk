if BUILD_CPU_S390X
plugin_modules += plugins/tenon-cpu-s390x.la
plugin_manifests += plugins/cpu-s390x/tenon-cpu-s390x.plugin
s390x_tiers = plugins/libvxe.la plugins/libvxe2.la
EXTRA_LTLIBRARIES += $(s390x_tiers)

plugins_tenon_cpu_s390x_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_tenon_cpu_s390x_la_CFLAGS = $(AM_CFLAGS) -Wno-psabi
plugins_tenon_cpu_s390x_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_cpu_s390x_la_LIBADD = $(s390x_tiers) plugins/libcpu.la -lm
plugins_tenon_cpu_s390x_la_SOURCES = \
	plugins/cpu-s390x/plugin.c \
	plugins/cpu-s390x/vxe.h \
	plugins/cpu/generic.c

plugins_libvxe_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libvxe_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS) -mzvector -march=z14
plugins_libvxe_la_SOURCES = plugins/cpu-s390x/vxe.c

plugins_libvxe2_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libvxe2_la_CFLAGS = $(AM_CFLAGS) $(SCHEDULING_CFLAGS) -mzvector -march=z15
plugins_libvxe2_la_SOURCES = plugins/cpu-s390x/vxe2.c
endif
