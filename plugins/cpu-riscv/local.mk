if BUILD_CPU_RISCV
plugin_modules += plugins/tenon-cpu-riscv.la
plugin_manifests += plugins/cpu-riscv/tenon-cpu-riscv.plugin
if RVV
rvv_tiers = plugins/librvv128.la plugins/librvv256.la plugins/librvv512.la plugins/librvv1024.la
EXTRA_LTLIBRARIES += $(rvv_tiers)
endif

plugins_tenon_cpu_riscv_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_tenon_cpu_riscv_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_cpu_riscv_la_LIBADD = $(rvv_tiers) plugins/libcpu.la -lm
plugins_tenon_cpu_riscv_la_SOURCES = \
	plugins/cpu-riscv/plugin.c \
	plugins/cpu-riscv/rvv.h \
	plugins/cpu/generic.c

plugins_librvv128_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_librvv128_la_CFLAGS = $(AM_CFLAGS) -march=rv64gcv_zvl128b $(RVV_CFLAGS)
plugins_librvv128_la_SOURCES = plugins/cpu-riscv/rvv128.c

plugins_librvv256_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_librvv256_la_CFLAGS = $(AM_CFLAGS) -march=rv64gcv_zvl256b $(RVV_CFLAGS)
plugins_librvv256_la_SOURCES = plugins/cpu-riscv/rvv256.c

plugins_librvv512_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_librvv512_la_CFLAGS = $(AM_CFLAGS) -march=rv64gcv_zvl512b $(RVV_CFLAGS)
plugins_librvv512_la_SOURCES = plugins/cpu-riscv/rvv512.c

plugins_librvv1024_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_librvv1024_la_CFLAGS = $(AM_CFLAGS) -march=rv64gcv_zvl1024b $(RVV_CFLAGS)
plugins_librvv1024_la_SOURCES = plugins/cpu-riscv/rvv1024.c
endif
