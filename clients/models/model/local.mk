models_headers += clients/models/include/tenon/models/model.h
clients_models_libtenon_models_la_SOURCES += \
	clients/models/model/graph.c \
	clients/models/model/model.c \
	clients/models/model/model.h \
	clients/models/model/weights.c
