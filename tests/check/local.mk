if BUILD_REFERENCE
TESTS += tests/check/backends.sh tests/check/faults.sh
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
	tests/check/table.sh

check_LTLIBRARIES += tests/check/tenon-wrong.la
tests_check_tenon_wrong_la_SOURCES = tests/check/wrong.c
tests_check_tenon_wrong_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_check_tenon_wrong_la_LIBADD = -lm

.PHONY: ops-table
ops-table: all
	$(AM_V_GEN)$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/check/table.sh --update
