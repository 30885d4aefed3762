if BUILD_REFERENCE
check_PROGRAMS += tests/graphs/graphs
TESTS += tests/graphs/graphs
endif
tests_graphs_graphs_CPPFLAGS = $(TEST_CPPFLAGS) -DACME_FOLDER='"$(abs_builddir)/tests/graphs/$(objdir)"'
tests_graphs_graphs_LDADD = $(TEST_LIBS)
EXTRA_tests_graphs_graphs_DEPENDENCIES = tests/graphs/tenon-acme.la
tests_graphs_graphs_SOURCES = \
	tests/graphs/acme.c \
	tests/graphs/aliasing.c \
	tests/graphs/application.c \
	tests/graphs/application.h \
	tests/graphs/custom.c \
	tests/graphs/main.c \
	tests/graphs/mistakes.c \
	tests/graphs/training.c

# The plugin that the program links, as a file too.
check_LTLIBRARIES += tests/graphs/tenon-acme.la
tests_graphs_tenon_acme_la_SOURCES = tests/graphs/acme.c
tests_graphs_tenon_acme_la_LDFLAGS = $(HOST_TEST_MODULE_FLAGS)
