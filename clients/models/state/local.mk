clients_models_libarchitectures_la_SOURCES += \
	clients/models/state/access.h \
	clients/models/state/attend.c \
	clients/models/state/cache.c \
	clients/models/state/cache.h \
	clients/models/state/pages.c \
	clients/models/state/pages.h \
	clients/models/state/recur.c \
	clients/models/state/settings.h \
	clients/models/state/track.c \
	clients/models/state/track.h
