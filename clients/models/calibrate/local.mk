clients_models_libtenon_models_la_SOURCES += \
	clients/models/calibrate/calibration.c \
	clients/models/calibrate/calibration.h \
	clients/models/calibrate/corpus.c \
	clients/models/calibrate/corpus.h \
	clients/models/calibrate/factor.c \
	clients/models/calibrate/factor.h \
	clients/models/calibrate/imatrix.c \
	clients/models/calibrate/layers.c \
	clients/models/calibrate/moments.c \
	clients/models/calibrate/moments.h \
	clients/models/calibrate/rounding.c \
	clients/models/calibrate/rounding.h \
	clients/models/calibrate/sizing.c \
	clients/models/calibrate/stages.c \
	clients/models/calibrate/stages.h \
	clients/models/calibrate/survey.c \
	clients/models/calibrate/survey.h
