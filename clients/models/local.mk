if BUILD_MODELS
pkgconfig_DATA += clients/models/tenon-models.pc
modelsincludedir = $(pkgincludedir)/models
modelsinclude_HEADERS = $(models_headers)
if SHARED
lib_LTLIBRARIES += clients/models/libtenon-models.la
endif
noinst_LTLIBRARIES += clients/models/libarchitectures.la
endif

# What a user of the library's public headers adds to its preprocessor flags.
MODELS_CPPFLAGS = -I$(srcdir)/clients/models/include

clients_models_libtenon_models_la_CPPFLAGS = $(AM_CPPFLAGS) $(MODELS_CPPFLAGS) \
	-I$(srcdir)/clients/models $(PCRE2_CFLAGS) $(JANSSON_CFLAGS) $(UTF8PROC_CFLAGS)
clients_models_libtenon_models_la_LDFLAGS = -version-info 1:0:0 -no-undefined $(LIBRARY_RUNPATH) \
	$(VERSION_SCRIPT:%=%$(srcdir)/clients/models/libtenon-models.map)
EXTRA_clients_models_libtenon_models_la_DEPENDENCIES = clients/models/libtenon-models.map
EXTRA_DIST += clients/models/libtenon-models.map
clients_models_libtenon_models_la_LIBADD = clients/models/libarchitectures.la host/libtenon.la \
	system/libsystem.la $(PCRE2_LIBS) $(JANSSON_LIBS) $(UTF8PROC_LIBS) -lm

# The part that make-model links too, since it reads the architectures' tables.
clients_models_libarchitectures_la_CPPFLAGS = $(clients_models_libtenon_models_la_CPPFLAGS)

# Each folder's fragment adds to these three.
models_headers =
clients_models_libtenon_models_la_SOURCES =
clients_models_libarchitectures_la_SOURCES =

include clients/models/support/local.mk
include clients/models/gguf/local.mk
include clients/models/quantize/local.mk
include clients/models/convert/local.mk
include clients/models/text/local.mk
include clients/models/template/local.mk
include clients/models/state/local.mk
include clients/models/blocks/local.mk
include clients/models/architectures/local.mk
include clients/models/model/local.mk
include clients/models/batch/local.mk
include clients/models/calibrate/local.mk
