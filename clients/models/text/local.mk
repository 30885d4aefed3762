models_headers += \
	clients/models/include/tenon/models/chat.h \
	clients/models/include/tenon/models/sampler.h \
	clients/models/include/tenon/models/tokenizer.h
clients_models_libtenon_models_la_SOURCES += \
	clients/models/text/array.h \
	clients/models/text/charsmap.c \
	clients/models/text/charsmap.h \
	clients/models/text/chat.c \
	clients/models/text/detokenizer.c \
	clients/models/text/encoder.c \
	clients/models/text/encoder.h \
	clients/models/text/import.c \
	clients/models/text/import.h \
	clients/models/text/import_added.c \
	clients/models/text/import_model.c \
	clients/models/text/import_sentencepiece.c \
	clients/models/text/import_wordpiece.c \
	clients/models/text/imported.h \
	clients/models/text/keys.h \
	clients/models/text/literals.c \
	clients/models/text/literals.h \
	clients/models/text/merger.c \
	clients/models/text/merger.h \
	clients/models/text/pattern.c \
	clients/models/text/pattern.h \
	clients/models/text/pipeline.c \
	clients/models/text/pipeline.h \
	clients/models/text/presets.c \
	clients/models/text/roles.c \
	clients/models/text/roles.h \
	clients/models/text/sampler.c \
	clients/models/text/segmenter.c \
	clients/models/text/segmenter.h \
	clients/models/text/span.c \
	clients/models/text/span.h \
	clients/models/text/tokenizer.c \
	clients/models/text/unicode.c \
	clients/models/text/unicode.h \
	clients/models/text/unicode_tables.c \
	clients/models/text/vocabulary.c \
	clients/models/text/vocabulary.h
