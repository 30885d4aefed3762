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
EXTRA_tests_ggml_adapter_DEPENDENCIES = clients/ggml/libggml-tenon.la $(ggml_mocks)
tests_ggml_adapter_SOURCES = \
	tests/ggml/buffers.c \
	tests/ggml/graphs.c \
	tests/ggml/lacking.c \
	tests/ggml/loading.c \
	tests/ggml/main.c \
	tests/ggml/plans.c \
	tests/ggml/program.c \
	tests/ggml/program.h

# The adapter tells variants of ggml apart by their symbols, so each is a module.
ggml_mocks = tests/ggml/narrow.la tests/ggml/flagged.la tests/ggml/wide.la tests/ggml/incomplete.la
check_LTLIBRARIES += $(ggml_mocks)

tests_ggml_narrow_la_CPPFLAGS = $(GGML_TEST_CPPFLAGS)
tests_ggml_narrow_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_ggml_narrow_la_SOURCES = tests/ggml/mock.c tests/ggml/mock.h

tests_ggml_flagged_la_CPPFLAGS = $(GGML_TEST_CPPFLAGS) -DFLAGGED
tests_ggml_flagged_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_ggml_flagged_la_SOURCES = tests/ggml/mock.c

tests_ggml_wide_la_CPPFLAGS = $(GGML_TEST_CPPFLAGS) -DFLAGGED -DWIDE
tests_ggml_wide_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_ggml_wide_la_SOURCES = tests/ggml/mock.c

tests_ggml_incomplete_la_CPPFLAGS = $(GGML_TEST_CPPFLAGS) -DINCOMPLETE
tests_ggml_incomplete_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
tests_ggml_incomplete_la_SOURCES = tests/ggml/mock.c
