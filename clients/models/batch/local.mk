clients_models_libtenon_models_la_SOURCES += \
	clients/models/batch/batch_sizes.c \
	clients/models/batch/batch_sizes.h \
	clients/models/batch/drafter.c \
	clients/models/batch/drafter.h \
	clients/models/batch/embed.c \
	clients/models/batch/engine.c \
	clients/models/batch/engine.h \
	clients/models/batch/feeds.c \
	clients/models/batch/feeds.h \
	clients/models/batch/guesses.c \
	clients/models/batch/guesses.h \
	clients/models/batch/saving.c \
	clients/models/batch/sequence.c \
	clients/models/batch/sequence.h \
	clients/models/batch/steps.c
