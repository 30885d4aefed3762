text_tests = \
	tests/models/chat \
	tests/models/sampler \
	tests/models/template \
	tests/models/tokenizer \
	tests/models/tokenizer_import
check_PROGRAMS += $(text_tests)
TESTS += $(text_tests)
EXTRA_DIST += tests/models/chats.json tests/models/templates.json

check_LTLIBRARIES += tests/models/libvocab.la
tests_models_libvocab_la_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_models_libvocab_la_SOURCES = tests/models/vocab_file.c tests/models/vocab_file.h

tests_models_chat_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_models_chat_LDADD = tests/models/libvocab.la $(FILES_TEST_LIBS)
tests_models_sampler_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_models_sampler_LDADD = $(FILES_TEST_LIBS)
tests_models_template_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_models_template_LDADD = $(FILES_TEST_LIBS)
tests_models_tokenizer_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_models_tokenizer_LDADD = tests/models/libvocab.la $(FILES_TEST_LIBS)
tests_models_tokenizer_import_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_models_tokenizer_import_LDADD = $(FILES_TEST_LIBS)
