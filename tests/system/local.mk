check_PROGRAMS += tests/system/system
TESTS += tests/system/system
tests_system_system_CPPFLAGS = $(HOST_TEST_CPPFLAGS) -DSOURCE_FOLDER='"$(srcdir)"'
tests_system_system_LDADD = $(TEST_LIBS)
tests_system_system_SOURCES = tests/system/system.c
EXTRA_tests_system_system_DEPENDENCIES = tests/graphs/tenon-acme.la
