check_PROGRAMS += tests/cli/inspect tests/cli/convert tests/cli/losses
TESTS += tests/cli/inspect tests/cli/convert tests/cli/losses

check_LTLIBRARIES += tests/cli/libinvoke.la
tests_cli_libinvoke_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_cli_libinvoke_la_SOURCES = tests/cli/invoke.c tests/cli/invoke.h

tests_cli_inspect_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_cli_inspect_LDADD = tests/cli/libinvoke.la $(FILES_TEST_LIBS)
tests_cli_convert_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_cli_convert_LDADD = tests/cli/libinvoke.la $(FILES_TEST_LIBS)
tests_cli_losses_CPPFLAGS = $(FILES_TEST_CPPFLAGS)
tests_cli_losses_LDADD = tests/cli/libinvoke.la $(FILES_TEST_LIBS)
