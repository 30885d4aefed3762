if BUILD_CPU_GENERIC
plugin_modules += plugins/tenon-cpu-generic.la
plugin_manifests += plugins/cpu-generic/tenon-cpu-generic.plugin
plugins_tenon_cpu_generic_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) -DHOST_CPU='"$(host_cpu)"'
# In strict C, s390x and x87 compute floats in a wider type, which no vector takes.
plugins_tenon_cpu_generic_la_CFLAGS = $(AM_CFLAGS) -std=gnu11 -Wno-psabi
plugins_tenon_cpu_generic_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_cpu_generic_la_LIBADD = plugins/libcpu.la -lm
plugins_tenon_cpu_generic_la_SOURCES = plugins/cpu-generic/plugin.c plugins/cpu/generic.c
endif
