EXTRA_LTLIBRARIES += plugins/libruns.la
plugins_libruns_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
plugins_libruns_la_SOURCES = \
	plugins/runs/runs.h \
	plugins/runs/states.c \
	plugins/runs/states.h
