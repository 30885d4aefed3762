# ggml loads the first by path. It is never unloaded, since its context and threads are never
# destroyed. `tenon exec` preloads the second, which finds the first beside itself.
adapterexecdir = $(adapterdir)
adapterexec_LTLIBRARIES = clients/ggml/libggml-tenon.la clients/ggml/libtenon-exec.la
installed_modules += $(adapterdir)/libggml-tenon $(adapterdir)/libtenon-exec

# Installing links it again, against the installed libtenon. The variable keeps Automake's own rule.
install_adapter = install-adapterexecLTLIBRARIES
$(install_adapter): install-libLTLIBRARIES

clients_ggml_libggml_tenon_la_LDFLAGS = $(MODULE_FLAGS) $(LIBRARY_RUNPATH) -Wl,-z,nodelete
clients_ggml_libggml_tenon_la_LIBADD = host/libtenon.la -lm
clients_ggml_libggml_tenon_la_SOURCES = \
	clients/ggml/backend.c \
	clients/ggml/backend.h \
	clients/ggml/borrow.c \
	clients/ggml/borrow.h \
	clients/ggml/buffers.c \
	clients/ggml/buffers.h \
	clients/ggml/device.c \
	clients/ggml/exec/ledger.c \
	clients/ggml/exec/ledger.h \
	clients/ggml/interface/ggml.h \
	clients/ggml/interface/library.c \
	clients/ggml/interface/library.h \
	clients/ggml/interface/shim.h \
	clients/ggml/interface/v1.c \
	clients/ggml/interface/v2.c \
	clients/ggml/interface/v2_strided.c \
	clients/ggml/interface/v3.c \
	clients/ggml/pages.c \
	clients/ggml/pages.h \
	clients/ggml/plans.c \
	clients/ggml/plans.h \
	clients/ggml/queue.c \
	clients/ggml/queue.h \
	clients/ggml/storage.c \
	clients/ggml/storage.h \
	clients/ggml/translate/borders.c \
	clients/ggml/translate/elementwise.c \
	clients/ggml/translate/moving.c \
	clients/ggml/translate/products.c \
	clients/ggml/translate/recurrences.c \
	clients/ggml/translate/rows.c \
	clients/ggml/translate/rule.c \
	clients/ggml/translate/rule.h \
	clients/ggml/translate/survey.c \
	clients/ggml/translate/survey.h \
	clients/ggml/translate/translate.c \
	clients/ggml/translate/translate.h \
	clients/ggml/translate/unfused.c \
	clients/ggml/translate/unfused.h \
	clients/ggml/translate/windows.c

clients_ggml_libtenon_exec_la_LDFLAGS = $(MODULE_FLAGS)
clients_ggml_libtenon_exec_la_SOURCES = clients/ggml/exec/ledger.c clients/ggml/exec/preload.c
