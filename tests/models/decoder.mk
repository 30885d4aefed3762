decoder_tests = tests/models/decoder_loading tests/models/decoder_sequences \
	tests/models/decoder_state
if BUILD_REFERENCE
if BUILD_CPU
decoder_tests += tests/models/decoder_agreement
endif
endif
check_PROGRAMS += $(decoder_tests)
TESTS += $(decoder_tests)

DECODER_TEST_CPPFLAGS = $(TEST_CPPFLAGS) $(MODELS_CPPFLAGS) -I$(srcdir)/clients
DECODER_TEST_LIBS = tests/models/libtiny.la clients/random-model/librandom-model.la \
	$(FILES_TEST_LIBS)

check_LTLIBRARIES += tests/models/libtiny.la
tests_models_libtiny_la_CPPFLAGS = $(DECODER_TEST_CPPFLAGS)
tests_models_libtiny_la_SOURCES = tests/models/tiny_model.c tests/models/tiny_model.h

tests_models_decoder_agreement_CPPFLAGS = $(DECODER_TEST_CPPFLAGS)
tests_models_decoder_agreement_LDADD = $(DECODER_TEST_LIBS)
tests_models_decoder_loading_CPPFLAGS = $(DECODER_TEST_CPPFLAGS)
tests_models_decoder_loading_LDADD = $(DECODER_TEST_LIBS)
tests_models_decoder_sequences_CPPFLAGS = $(DECODER_TEST_CPPFLAGS)
tests_models_decoder_sequences_LDADD = $(DECODER_TEST_LIBS)
tests_models_decoder_state_CPPFLAGS = $(DECODER_TEST_CPPFLAGS)
tests_models_decoder_state_LDADD = $(DECODER_TEST_LIBS)
