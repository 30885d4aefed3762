modelsinclude_HEADERS += clients/models/include/tenon/models/gguf.h
clients_models_libtenon_models_la_SOURCES += \
	clients/models/gguf/names.c \
	clients/models/gguf/names.h
