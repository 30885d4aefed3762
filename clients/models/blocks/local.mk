clients_models_libarchitectures_la_SOURCES += \
	clients/models/blocks/attention.c \
	clients/models/blocks/basics.c \
	clients/models/blocks/blocks.h \
	clients/models/blocks/delta_net.c \
	clients/models/blocks/ends.c \
	clients/models/blocks/feed_forward.c \
	clients/models/blocks/products.c
