clients_models_libarchitectures_la_SOURCES += \
	clients/models/architectures/architecture.h \
	clients/models/architectures/bert.c \
	clients/models/architectures/gemma3.c \
	clients/models/architectures/gemma4.c \
	clients/models/architectures/gpt2.c \
	clients/models/architectures/gpt_oss.c \
	clients/models/architectures/granite.c \
	clients/models/architectures/list.c \
	clients/models/architectures/llama.c \
	clients/models/architectures/metadata.h \
	clients/models/architectures/qwen.h \
	clients/models/architectures/qwen2.c \
	clients/models/architectures/qwen3.c \
	clients/models/architectures/qwen35.c \
	clients/models/architectures/qwen3moe.c \
	clients/models/architectures/reading.c \
	clients/models/architectures/settling.c \
	clients/models/architectures/tensors.c \
	clients/models/architectures/tensors.h \
	clients/models/architectures/usual.h \
	clients/models/architectures/writing.c
