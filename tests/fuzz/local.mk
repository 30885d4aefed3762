# Here each target only replays its seeds. scripts/fuzz builds it with libFuzzer.
EXTRA_DIST += tests/fuzz/libfuzzer.mk

fuzz_tests = \
	tests/fuzz/gguf \
	tests/fuzz/graph \
	tests/fuzz/safetensors \
	tests/fuzz/selection \
	tests/fuzz/template \
	tests/fuzz/tokenizer
check_PROGRAMS += $(fuzz_tests)
TESTS += tests/fuzz/selection tests/fuzz/template
if BUILD_REFERENCE
TESTS += tests/fuzz/gguf tests/fuzz/graph tests/fuzz/safetensors tests/fuzz/tokenizer
endif

FUZZ_CPPFLAGS = $(FILES_TEST_CPPFLAGS) -I$(srcdir)/clients
FUZZ_LIBS = tests/fuzz/libfuzz.la $(FILES_TEST_LIBS)

check_LTLIBRARIES += tests/fuzz/libfuzz.la
tests_fuzz_libfuzz_la_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_libfuzz_la_SOURCES = \
	tests/fuzz/engine/replay.c \
	tests/fuzz/fuzz.h \
	tests/fuzz/support/conversion.c \
	tests/fuzz/support/conversion.h \
	tests/fuzz/support/fakes.c \
	tests/fuzz/support/fakes.h \
	tests/fuzz/support/folder.c \
	tests/fuzz/support/folder.h \
	tests/fuzz/support/images.c \
	tests/fuzz/support/images.h \
	tests/fuzz/support/parts.c \
	tests/fuzz/support/parts.h \
	tests/fuzz/support/promises.c \
	tests/host/fake.c \
	tests/host/fake_memory.c \
	tests/host/kernels.c

# Compiled and never linked, so that the warnings and the linters see it.
check_LTLIBRARIES += tests/fuzz/libengine.la
tests_fuzz_libengine_la_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_libengine_la_SOURCES = \
	tests/fuzz/engine/json_mutator.c \
	tests/fuzz/engine/json_mutator.h \
	tests/fuzz/engine/libfuzzer.c \
	tests/fuzz/engine/libfuzzer.h \
	tests/fuzz/engine/memory.c

tests_fuzz_gguf_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_gguf_LDADD = $(FUZZ_LIBS)
tests_fuzz_safetensors_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_safetensors_LDADD = $(FUZZ_LIBS)
tests_fuzz_template_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_template_LDADD = $(FUZZ_LIBS)
tests_fuzz_tokenizer_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_tokenizer_LDADD = $(FUZZ_LIBS)
tests_fuzz_selection_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_selection_LDADD = tests/fuzz/libfuzz.la $(HOST_TEST_LIBS) $(JANSSON_LIBS)
tests_fuzz_graph_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_graph_LDADD = clients/check/libconformance.la $(FUZZ_LIBS)
tests_fuzz_graph_SOURCES = tests/fuzz/graph.c tests/fuzz/graph_program.h tests/fuzz/graph_seeds.c
