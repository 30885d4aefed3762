if BUILD_REFERENCE
TESTS += tests/check/backends.sh tests/check/faults.sh tests/check/rules.sh
if BUILD_CPU_X86
if BUILD_VULKAN
TESTS += tests/check/table.sh
endif
endif
endif

EXTRA_DIST += \
	tests/check/backends.sh \
	tests/check/cpu.txt \
	tests/check/emulated.h \
	tests/check/faults.sh \
	tests/check/gpu.txt \
	tests/check/reference.txt \
	tests/check/rules.sh \
	tests/check/table.sh

check_LTLIBRARIES += tests/check/tenon-wrong.la
tests_check_tenon_wrong_la_SOURCES = tests/check/wrong.c
tests_check_tenon_wrong_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_check_tenon_wrong_la_LIBADD = -lm

check_LTLIBRARIES += tests/check/tenon-queued.la
tests_check_tenon_queued_la_SOURCES = tests/check/queued.c
tests_check_tenon_queued_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)

.PHONY: ops-table
ops-table: all
	$(AM_V_GEN)$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/check/table.sh --update
