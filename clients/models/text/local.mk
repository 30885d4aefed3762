models_headers += \
	clients/models/include/tenon/models/chat.h \
	clients/models/include/tenon/models/sampler.h \
	clients/models/include/tenon/models/tokenizer.h
clients_models_libtenon_models_la_SOURCES += \
	clients/models/text/array.h \
	clients/models/text/chat.c \
	clients/models/text/detokenizer.c \
	clients/models/text/encoder.c \
	clients/models/text/encoder.h \
	clients/models/text/import.c \
	clients/models/text/import.h \
	clients/models/text/import_bpe.c \
	clients/models/text/import_sentencepiece.c \
	clients/models/text/import_steps.c \
	clients/models/text/imported.h \
	clients/models/text/keys.h \
	clients/models/text/literals.c \
	clients/models/text/literals.h \
	clients/models/text/merger.c \
	clients/models/text/merger.h \
	clients/models/text/pretokenizer.c \
	clients/models/text/pretokenizer.h \
	clients/models/text/roles.c \
	clients/models/text/roles.h \
	clients/models/text/sampler.c \
	clients/models/text/span.c \
	clients/models/text/span.h \
	clients/models/text/template.c \
	clients/models/text/template.h \
	clients/models/text/tokenizer.c \
	clients/models/text/vocabulary.c \
	clients/models/text/vocabulary.h
