if BUILD_REFERENCE
check_PROGRAMS += tests/ggml/adapter
TESTS += tests/ggml/adapter
endif
GGML_TEST_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/clients
tests_ggml_adapter_CPPFLAGS = $(GGML_TEST_CPPFLAGS) \
	-DADAPTER_FILE='"$(abs_builddir)/clients/ggml/$(objdir)/libggml-tenon.so"' \
	-DMOCK_FOLDER='"$(abs_builddir)/tests/ggml/$(objdir)"'
tests_ggml_adapter_LDADD = $(TEST_LIBS)
tests_ggml_adapter_LDFLAGS = -export-dynamic
EXTRA_tests_ggml_adapter_DEPENDENCIES = clients/ggml/libggml-tenon.la tests/check/tenon-wrong.la $(ggml_mocks)
tests_ggml_adapter_SOURCES = \
	tests/ggml/buffers.c \
	tests/ggml/graphs.c \
	tests/ggml/lacking.c \
	tests/ggml/loading.c \
	tests/ggml/main.c \
	tests/ggml/memory.c \
	tests/ggml/plans.c \
	tests/ggml/program.c \
	tests/ggml/program.h \
	tests/ggml/queues.c

# The adapter tells variants of ggml apart by their symbols, so each is a module.
ggml_mocks = tests/ggml/stage0.la tests/ggml/stage1.la tests/ggml/stage2.la tests/ggml/stage3.la \
	tests/ggml/stage4.la tests/ggml/stage5.la tests/ggml/incomplete.la
check_LTLIBRARIES += $(ggml_mocks)

tests_ggml_stage0_la_CPPFLAGS = $(GGML_TEST_CPPFLAGS) -DSTAGE=0
tests_ggml_stage0_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_ggml_stage0_la_SOURCES = tests/ggml/mock.c tests/ggml/mock.h

tests_ggml_stage1_la_CPPFLAGS = $(GGML_TEST_CPPFLAGS) -DSTAGE=1
tests_ggml_stage1_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_ggml_stage1_la_SOURCES = tests/ggml/mock.c

tests_ggml_stage2_la_CPPFLAGS = $(GGML_TEST_CPPFLAGS) -DSTAGE=2
tests_ggml_stage2_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_ggml_stage2_la_SOURCES = tests/ggml/mock.c

tests_ggml_stage3_la_CPPFLAGS = $(GGML_TEST_CPPFLAGS) -DSTAGE=3
tests_ggml_stage3_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_ggml_stage3_la_SOURCES = tests/ggml/mock.c

tests_ggml_stage4_la_CPPFLAGS = $(GGML_TEST_CPPFLAGS) -DSTAGE=4
tests_ggml_stage4_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_ggml_stage4_la_SOURCES = tests/ggml/mock.c

tests_ggml_stage5_la_CPPFLAGS = $(GGML_TEST_CPPFLAGS) -DSTAGE=5
tests_ggml_stage5_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_ggml_stage5_la_SOURCES = tests/ggml/mock.c

tests_ggml_incomplete_la_CPPFLAGS = $(GGML_TEST_CPPFLAGS) -DSTAGE=5 -DINCOMPLETE
tests_ggml_incomplete_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_ggml_incomplete_la_SOURCES = tests/ggml/mock.c

TESTS += tests/ggml/exec.sh
EXTRA_DIST += tests/ggml/exec.sh tests/ggml/rpc
