models_headers += clients/models/include/tenon/models/gguf.h
clients_models_libtenon_models_la_SOURCES += \
	clients/models/gguf/byte_order.h \
	clients/models/gguf/entries.c \
	clients/models/gguf/getters.c \
	clients/models/gguf/header.c \
	clients/models/gguf/header.h \
	clients/models/gguf/kinds.c \
	clients/models/gguf/mapping.c \
	clients/models/gguf/mapping.h \
	clients/models/gguf/names.c \
	clients/models/gguf/names.h \
	clients/models/gguf/reader.c \
	clients/models/gguf/values.c \
	clients/models/gguf/values.h \
	clients/models/gguf/writer.c \
	clients/models/gguf/writer.h
