EXTRA_DIST += tests/static/archives.sh

if CAN_ARCHIVE
if BUILD_HOST
if BUILD_CPU
if BUILD_REFERENCE
check_PROGRAMS += tests/static/application
check_DATA = $(archives)
TESTS += tests/static/application tests/static/archives.sh
endif
endif
endif
endif
tests_static_application_LDADD = static/libtenon.a static/libtenon-cpu.a static/libtenon-reference.a -lm

# Here, since it needs no command either.
if BUILD_HOST
if SHARED
if LINUX
check_PROGRAMS += tests/check/products
endif
endif
endif
tests_check_products_LDADD = host/libtenon.la
