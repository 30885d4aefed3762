if BUILD_REFERENCE
if BUILD_CPU
endurance_tests = tests/endurance/graphs tests/endurance/models tests/endurance/threads
check_PROGRAMS += $(endurance_tests)
TESTS += $(endurance_tests)
check_LTLIBRARIES += tests/endurance/libcards.la
endif
endif

# These tests want one CPU plugin and no GPU's, so each `backend` starts with LEFT_OUT.
if BUILD_CPU_GENERIC
left_out = -blas,-cuda,-hip,-vulkan,-cpu-arm,-cpu-arm32,-cpu-loongarch,-cpu-power,-cpu-riscv,-cpu-s390x,-cpu-x86
else
left_out = -blas,-cuda,-hip,-vulkan
endif
ENDURANCE_CPPFLAGS = $(DECODER_TEST_CPPFLAGS) -DLEFT_OUT='"$(left_out)"' \
	-DPLUGIN_FOLDER='"$(abs_top_builddir)/plugins/$(objdir)"'

tests_endurance_libcards_la_CPPFLAGS = $(ENDURANCE_CPPFLAGS)
tests_endurance_libcards_la_SOURCES = \
	tests/endurance/card.h \
	tests/endurance/card_memory.c \
	tests/endurance/card_segments.c \
	tests/endurance/cards.c \
	tests/endurance/cards.h \
	tests/endurance/faults.c \
	tests/endurance/faults.h \
	tests/endurance/kernels.c \
	tests/endurance/kernels.h

story_sources = \
	tests/endurance/allocator.c \
	tests/endurance/allocator.h \
	tests/endurance/story.c \
	tests/endurance/story.h

# With an arena of its own, in which each array is one allocation: it can fail, and has ASan's guards.
tests_endurance_graphs_CPPFLAGS = $(ENDURANCE_CPPFLAGS) -DARENA_CHUNK_BYTES=0
tests_endurance_graphs_LDADD = tests/endurance/libcards.la $(HOST_TEST_LIBS)
tests_endurance_graphs_SOURCES = $(story_sources) \
	host/arena.c \
	tests/endurance/graphs.c \
	tests/endurance/judge.c \
	tests/endurance/judge.h \
	tests/endurance/program.c \
	tests/endurance/program.h \
	tests/endurance/recipes.c \
	tests/endurance/trial.c \
	tests/endurance/trial.h

talk_sources = tests/endurance/talk.c tests/endurance/talk.h

tests_endurance_models_CPPFLAGS = $(ENDURANCE_CPPFLAGS)
tests_endurance_models_LDADD = tests/endurance/libcards.la tests/models/libvocab.la \
	$(DECODER_TEST_LIBS)
tests_endurance_models_SOURCES = $(story_sources) $(talk_sources) \
	tests/endurance/forks.c \
	tests/endurance/long_runs.c \
	tests/endurance/model_faults.c \
	tests/endurance/models.c \
	tests/endurance/models.h \
	tests/endurance/text_faults.c

# It leaves malloc alone, for ThreadSanitizer.
tests_endurance_threads_CPPFLAGS = $(ENDURANCE_CPPFLAGS)
tests_endurance_threads_LDADD = tests/endurance/libcards.la $(DECODER_TEST_LIBS)
tests_endurance_threads_SOURCES = $(talk_sources) tests/endurance/threads.c
