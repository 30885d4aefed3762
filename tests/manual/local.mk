TESTS += tests/manual/completion.sh tests/manual/pages.sh
EXTRA_DIST += tests/manual/completion.sh tests/manual/help.awk tests/manual/pages.sh

manual-pages: all
	$(AM_V_GEN)srcdir=$(srcdir) $(srcdir)/tests/manual/pages.sh --update
