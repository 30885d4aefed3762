bin_PROGRAMS += tenon

tenon_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/clients/models/include $(JANSSON_CFLAGS)
tenon_LDADD = clients/models/libtenon-models.la host/libtenon.la $(JANSSON_LIBS) -lm
# Until libtenon defines its whole API.
tenon_LDFLAGS = -Wl,--unresolved-symbols=ignore-all -Wl,-z,lazy -Wl,--export-dynamic
tenon_SOURCES = \
	clients/cli/cli.h \
	clients/cli/devices.c \
	clients/cli/escape.c \
	clients/cli/files.c \
	clients/cli/interrupt.c \
	clients/cli/main.c \
	clients/cli/messages.c \
	clients/cli/options.c \
	clients/cli/tokenize.c
