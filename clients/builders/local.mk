lib_LTLIBRARIES += clients/builders/libtenon-builders.la

exported_headers = \
	clients/builders/tenon/types.h \
	clients/builders/tenon/operand.h \
	clients/builders/tenon/builders_basic.h \
	clients/builders/tenon/builders_moving.h \
	clients/builders/tenon/builders_recurrent.h \
	clients/builders/tenon/builders_rows.h \
	clients/builders/tenon/builders_training.h \
	clients/builders/tenon/builders_windows.h
CLEANFILES += $(exported_headers)
$(exported_headers): $(pkginclude_HEADERS)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed 's/^static inline/TENON_API/' $(srcdir)/abi/tenon/$(@F) >$@
$(clients_builders_libtenon_builders_la_OBJECTS): $(exported_headers)

clients_builders_libtenon_builders_la_SOURCES = clients/builders/builders.c
clients_builders_libtenon_builders_la_CPPFLAGS = -Iclients/builders $(AM_CPPFLAGS)
clients_builders_libtenon_builders_la_CFLAGS = $(AM_CFLAGS) -Wno-missing-prototypes
clients_builders_libtenon_builders_la_LDFLAGS = -version-info 1:0:0 -no-undefined $(LIBRARY_RUNPATH) \
	$(VERSION_SCRIPT:%=%$(srcdir)/clients/builders/libtenon-builders.map)
EXTRA_clients_builders_libtenon_builders_la_DEPENDENCIES = clients/builders/libtenon-builders.map
EXTRA_DIST += clients/builders/libtenon-builders.map
clients_builders_libtenon_builders_la_LIBADD = host/libtenon.la
