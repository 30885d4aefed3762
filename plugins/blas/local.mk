if BUILD_BLAS
plugin_modules += plugins/tenon-blas.la
plugin_manifests += plugins/blas/tenon-blas.plugin
endif

# It sees no header of Tenon's but the installed ones.
plugins_tenon_blas_la_CPPFLAGS = $(AM_CPPFLAGS) $(BLAS_CFLAGS)
plugins_tenon_blas_la_LDFLAGS = $(MODULE_FLAGS)
plugins_tenon_blas_la_LIBADD = $(BLAS_LIBS)
plugins_tenon_blas_la_SOURCES = plugins/blas/blas.c
EXTRA_DIST += plugins/blas/CMakeLists.txt
