models_headers += clients/models/include/tenon/models/convert.h
clients_models_libtenon_models_la_SOURCES += \
	clients/models/convert/convert.c \
	clients/models/convert/manifest.c \
	clients/models/convert/manifest.h \
	clients/models/convert/pooling.c \
	clients/models/convert/pooling.h \
	clients/models/convert/rope.c \
	clients/models/convert/rope.h \
	clients/models/convert/safetensors.c \
	clients/models/convert/safetensors.h \
	clients/models/convert/settings.c \
	clients/models/convert/settings.h \
	clients/models/convert/sources.c \
	clients/models/convert/sources.h
