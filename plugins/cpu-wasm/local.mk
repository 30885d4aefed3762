if BUILD_CPU_WASM
plugin_modules += plugins/tenon-cpu-wasm.la
plugins_tenon_cpu_wasm_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_tenon_cpu_wasm_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_cpu_wasm_la_LIBADD = plugins/libcpu.la
plugins_tenon_cpu_wasm_la_SOURCES = \
	plugins/cpu-wasm/plugin.c \
	plugins/cpu-wasm/simd128.c \
	plugins/cpu-wasm/v128.h

if RELAXED_SIMD
EXTRA_LTLIBRARIES += plugins/librelaxed.la
plugins_tenon_cpu_wasm_la_LIBADD += plugins/librelaxed.la
plugins_librelaxed_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_librelaxed_la_CFLAGS = $(AM_CFLAGS) -mrelaxed-simd
plugins_librelaxed_la_SOURCES = plugins/cpu-wasm/relaxed.c
endif
endif
