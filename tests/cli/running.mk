check_PROGRAMS += tests/cli/escaping tests/cli/mistakes tests/cli/running
TESTS += tests/cli/escaping tests/cli/mistakes tests/cli/running tests/cli/demo.sh tests/cli/calibrate.sh
EXTRA_DIST += tests/cli/demo.sh tests/cli/calibrate.sh

tests_cli_escaping_CPPFLAGS = $(DECODER_TEST_CPPFLAGS) $(JANSSON_CFLAGS)
tests_cli_escaping_LDADD = tests/cli/libinvoke.la $(DECODER_TEST_LIBS)
tests_cli_mistakes_CPPFLAGS = $(DECODER_TEST_CPPFLAGS)
tests_cli_mistakes_LDADD = tests/cli/libinvoke.la $(DECODER_TEST_LIBS)
tests_cli_running_CPPFLAGS = $(DECODER_TEST_CPPFLAGS) $(JANSSON_CFLAGS)
tests_cli_running_LDADD = tests/cli/libinvoke.la $(DECODER_TEST_LIBS)
