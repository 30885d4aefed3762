# ggml loads it by path. It is never unloaded, since its context and threads are never destroyed.
adapterexecdir = $(adapterdir)
adapterexec_LTLIBRARIES = clients/ggml/libggml-tenon.la
installed_modules += $(adapterdir)/libggml-tenon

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
	clients/ggml/interface.h \
	clients/ggml/library.c \
	clients/ggml/library.h \
	clients/ggml/ops/elementwise.c \
	clients/ggml/ops/moving.c \
	clients/ggml/ops/products.c \
	clients/ggml/ops/rows.c \
	clients/ggml/ops/rule.c \
	clients/ggml/ops/rule.h \
	clients/ggml/ops/windows.c \
	clients/ggml/plans.c \
	clients/ggml/plans.h \
	clients/ggml/storage.c \
	clients/ggml/storage.h \
	clients/ggml/survey.c \
	clients/ggml/survey.h \
	clients/ggml/translate.c \
	clients/ggml/translate.h
