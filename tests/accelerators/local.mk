if BUILD_REFERENCE
if BUILD_CPU
TESTS += tests/accelerators/cards.sh tests/accelerators/compiler.sh tests/accelerators/crashes.sh
endif
endif
EXTRA_DIST += tests/accelerators/cards.sh tests/accelerators/common.sh \
	tests/accelerators/compiler.sh tests/accelerators/crashes.sh

check_LTLIBRARIES += tests/accelerators/tenon-card.la tests/accelerators/tenon-npu.la \
	tests/accelerators/tenon-crash.la tests/accelerators/driver.la
tests_accelerators_tenon_card_la_SOURCES = tests/accelerators/card.c
tests_accelerators_tenon_card_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_accelerators_tenon_npu_la_SOURCES = plugins/example/npu.c
tests_accelerators_tenon_npu_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_accelerators_tenon_npu_la_LIBADD = -lm
tests_accelerators_tenon_crash_la_SOURCES = tests/accelerators/crash.c
tests_accelerators_tenon_crash_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_accelerators_driver_la_SOURCES = tests/accelerators/driver.c
tests_accelerators_driver_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
