clients_models_libtenon_models_la_SOURCES += \
	clients/models/support/digest.h \
	clients/models/support/failure.h \
	clients/models/support/json.c \
	clients/models/support/json.h \
	clients/models/support/staged.c \
	clients/models/support/staged.h \
	clients/models/support/words.h
clients_models_libarchitectures_la_SOURCES += \
	clients/models/support/fields.c \
	clients/models/support/fields.h
