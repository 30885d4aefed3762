noinst_LTLIBRARIES += clients/random-model/librandom-model.la
clients_random_model_librandom_model_la_CPPFLAGS = $(AM_CPPFLAGS) $(MODELS_CPPFLAGS) \
	-I$(srcdir)/clients/models $(JANSSON_CFLAGS)
clients_random_model_librandom_model_la_LIBADD = clients/models/libarchitectures.la \
	system/libsystem.la $(JANSSON_LIBS) -lm
clients_random_model_librandom_model_la_SOURCES = \
	clients/random-model/random_model.c \
	clients/random-model/random_model.h \
	clients/random-model/random_weights.c \
	clients/random-model/random_weights.h

if SHARED
noinst_PROGRAMS += make-model
clients_random_model_librandom_model_la_LIBADD += $(models_library) $(host_library)
endif
make_model_LDADD = system/libprogram.la clients/random-model/librandom-model.la
make_model_SOURCES = clients/random-model/main.c
