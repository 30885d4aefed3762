clients_models_libtenon_models_la_SOURCES += \
	clients/models/quantize/bench.c \
	clients/models/quantize/bench.h \
	clients/models/quantize/choice.c \
	clients/models/quantize/choice.h \
	clients/models/quantize/gather.c \
	clients/models/quantize/gather.h \
	clients/models/quantize/importance.c \
	clients/models/quantize/importance.h \
	clients/models/quantize/journal.c \
	clients/models/quantize/journal.h \
	clients/models/quantize/meter.h \
	clients/models/quantize/output.c \
	clients/models/quantize/output.h \
	clients/models/quantize/overrides.c \
	clients/models/quantize/overrides.h \
	clients/models/quantize/planned.h \
	clients/models/quantize/quantize.c \
	clients/models/quantize/recoder.c \
	clients/models/quantize/recoder.h \
	clients/models/quantize/schemes.c \
	clients/models/quantize/schemes.h \
	clients/models/quantize/weighing.c \
	clients/models/quantize/weighing.h
