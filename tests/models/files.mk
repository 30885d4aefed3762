files_tests = \
	tests/models/gguf_reader \
	tests/models/gguf_writer \
	tests/models/convert_settings \
	tests/models/convert_weights \
	tests/models/limits \
	tests/models/quantize
check_PROGRAMS += $(files_tests)
TESTS += $(files_tests)

FILES_TEST_CPPFLAGS = $(TEST_CPPFLAGS) $(MODELS_CPPFLAGS) $(JANSSON_CFLAGS)
FILES_TEST_LIBS = tests/models/libfiles.la clients/models/libtenon-models.la $(TEST_LIBS) \
	$(JANSSON_LIBS)

check_LTLIBRARIES += tests/models/libfiles.la
tests_models_libfiles_la_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_models_libfiles_la_SOURCES = \
	tests/models/hub_folder.c \
	tests/models/hub_folder.h

tests_models_gguf_reader_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_models_gguf_reader_LDADD = $(FILES_TEST_LIBS)
tests_models_gguf_writer_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_models_gguf_writer_LDADD = $(FILES_TEST_LIBS)
tests_models_convert_settings_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_models_convert_settings_LDADD = $(FILES_TEST_LIBS)
tests_models_convert_weights_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_models_convert_weights_LDADD = $(FILES_TEST_LIBS)
tests_models_limits_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_models_limits_LDADD = $(FILES_TEST_LIBS)
tests_models_quantize_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_models_quantize_LDADD = $(FILES_TEST_LIBS)
