# How the commands link Tenon. Under Node they hold it all, and have Node's files and variables.
EXTRA_DIST += clients/node/environment.js
if WASM
EXTRA_LTLIBRARIES += clients/node/libplugins.la
clients_node_libplugins_la_SOURCES = clients/node/plugins.c
host_library = clients/node/libplugins.la static/libtenon.a static/libtenon-cpu.a static/libtenon-reference.a
models_library = static/libtenon-models.a
# With assertions, a thread that ends late makes Emscripten write to a closed stderr, and exit with 7.
PROGRAM_FLAGS = $(WASM_LDFLAGS) -Wl,--wrap=tenon_context_create -sNODERAWFS -sPROXY_TO_PTHREAD \
	-sEXIT_RUNTIME -sASSERTIONS=0 -Wc,--pre-js=$(srcdir)/clients/node/environment.js \
	-Wc,--js-library=$(srcdir)/system/wasm/interrupts.js
MODELS_LIBS = $(PCRE2_LIBS) $(UTF8PROC_LIBS)
else
host_library = host/libtenon.la
models_library = clients/models/libtenon-models.la
PROGRAM_FLAGS = $(PROGRAM_RUNPATH)
endif
