models_headers += clients/models/include/tenon/models/model.h
clients_models_libtenon_models_la_SOURCES += \
	clients/models/decoder/architecture.c \
	clients/models/decoder/architecture.h \
	clients/models/decoder/batch_sizes.c \
	clients/models/decoder/batch_sizes.h \
	clients/models/decoder/decoder.h \
	clients/models/decoder/graph.c \
	clients/models/decoder/model.c \
	clients/models/decoder/sequence.c \
	clients/models/decoder/settings.c \
	clients/models/decoder/settings.h \
	clients/models/decoder/state.c \
	clients/models/decoder/weights.c
