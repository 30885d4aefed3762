bin_PROGRAMS += tenon
dist_man_MANS += clients/cli/tenon.1

# Bash loads a completion by its command's name.
completiondir = $(datadir)/bash-completion/completions
completion_DATA = clients/cli/tenon clients/cli/tenon-check
EXTRA_DIST += clients/cli/completion.bash
CLEANFILES += $(completion_DATA)
$(completion_DATA): clients/cli/completion.bash
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cat $(srcdir)/clients/cli/completion.bash >$@

tenon_CPPFLAGS = $(AM_CPPFLAGS) $(MODELS_CPPFLAGS) -I$(srcdir)/clients/models $(JANSSON_CFLAGS) \
	$(EDITLINE_CFLAGS) -DADAPTER_FOLDER='"$(adapterdir)"'
tenon_LDFLAGS = $(PROGRAM_FLAGS)
tenon_LDADD = clients/cli/libcommand.la clients/check/libconformance.la \
	clients/random-model/librandom-model.la \
	$(models_library) $(host_library) $(MODELS_LIBS) $(JANSSON_LIBS) $(EDITLINE_LIBS) -lm
tenon_SOURCES = \
	clients/cli/bench/arithmetic.c \
	clients/cli/bench/cases.c \
	clients/cli/bench/cases.h \
	clients/cli/bench/ceilings.c \
	clients/cli/bench/ceilings.h \
	clients/cli/bench/device_copy.c \
	clients/cli/bench/lists.c \
	clients/cli/bench/lists.h \
	clients/cli/bench/model.c \
	clients/cli/bench/ops.c \
	clients/cli/bench/ops.h \
	clients/cli/bench/profile.c \
	clients/cli/bench/profile.h \
	clients/cli/bench/tune.c \
	clients/cli/bench/tune.h \
	clients/cli/conversation.c \
	clients/cli/devices.c \
	clients/cli/divergence.c \
	clients/cli/divergence.h \
	clients/cli/embed.c \
	clients/cli/explain.c \
	clients/cli/explain.h \
	clients/cli/explain_dot.c \
	clients/cli/explain_json.c \
	clients/cli/explain_text.c \
	clients/cli/generator.c \
	clients/cli/generator.h \
	clients/cli/inspect.c \
	clients/cli/logits.c \
	clients/cli/main.c \
	clients/cli/perplexity.c \
	clients/cli/prompt.c \
	clients/cli/quantize.c \
	clients/cli/run.c \
	clients/cli/runner.c \
	clients/cli/runner.h \
	clients/cli/stops.c \
	clients/cli/stops.h \
	clients/cli/tokenize.c
if LINUX
tenon_SOURCES += \
	clients/cli/exec.c \
	clients/cli/exec.h \
	clients/cli/exec_child.c \
	clients/cli/exec_report.c \
	clients/cli/fetch.c
endif

# What both programs are made of.
noinst_LTLIBRARIES += clients/cli/libcommand.la
clients_cli_libcommand_la_CPPFLAGS = $(tenon_CPPFLAGS)
clients_cli_libcommand_la_SOURCES = \
	clients/cli/cli.h \
	clients/cli/convert.c \
	clients/cli/escape.c \
	clients/cli/files.c \
	clients/cli/help.c \
	clients/cli/interrupt.c \
	clients/cli/messages.c \
	clients/cli/options.c \
	clients/models/support/staged.c \
	clients/cli/writing.c \
	clients/cli/writing.h

if BUILD_DOWNLOADS
bin_PROGRAMS += tenon-fetch
dist_man_MANS += clients/cli/hub/tenon-fetch.1
endif
tenon_fetch_CPPFLAGS = $(tenon_CPPFLAGS) $(DOWNLOADS_CFLAGS)
tenon_fetch_LDFLAGS = $(PROGRAM_RUNPATH)
tenon_fetch_LDADD = clients/cli/libcommand.la clients/check/libconformance.la \
	clients/models/libtenon-models.la host/libtenon.la $(JANSSON_LIBS) $(DOWNLOADS_LIBS)
tenon_fetch_SOURCES = \
	clients/cli/hub/hub.h \
	clients/cli/hub/main.c \
	clients/cli/hub/model.c \
	clients/cli/hub/repository.c \
	clients/cli/hub/transfer.c
