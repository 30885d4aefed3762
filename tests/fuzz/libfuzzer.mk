# Builds the targets with libFuzzer, for scripts/fuzz: make -f THIS root=SOURCE_TREE TARGET...
# It needs no configure, and links everything into one program, so that all of it is instrumented.
CC = clang
CFLAGS = -O1
targets = gguf safetensors tokenizer template selection graph
libraries = libpcre2-8 jansson libutf8proc check

flags := -std=c11 -pthread -gline-tables-only -ffp-contract=off -D_GNU_SOURCE \
	-DPACKAGE_VERSION='""' $(shell pkg-config --cflags $(libraries)) \
	$(addprefix -I$(root)/,. abi plugins clients clients/models clients/models/include tests)
sanitizers = -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
wrapped = -Wl,--wrap=mmap,--wrap=munmap,--wrap=arena_array,--wrap=arena_string \
	-Wl,--wrap=calloc,--wrap=free

objects_of = $(patsubst $(root)/%.c,%.o,$(wildcard $(1:%=$(root)/%.c)))
covered := $(call objects_of,host/* plugins/reference/* clients/models/*/*)
checked := $(call objects_of,plugins/formats/* tests/host/fake* tests/host/kernels \
	$(addprefix system/posix/,files libraries memory paths threads))
plain := $(call objects_of,clients/check/cases/* clients/check/case clients/check/fillers \
	clients/check/blocks clients/check/bounds clients/check/image tests/fuzz/graph_seeds \
	tests/fuzz/support/* tests/fuzz/engine/json_mutator tests/fuzz/engine/memory \
	tests/fuzz/engine/libfuzzer)
objects := $(covered) $(checked) $(plain) $(targets:%=tests/fuzz/%.o)

# Coverage steers libFuzzer, so only the code under test has it.
$(covered): instruments = $(CFLAGS) $(sanitizers) -fsanitize=fuzzer-no-link
$(checked) $(targets:%=tests/fuzz/%.o): instruments = $(CFLAGS) $(sanitizers)

$(targets): %: tests/fuzz/%.o $(filter-out %/graph_seeds.o,$(covered) $(checked) $(plain))
	$(CC) $(CFLAGS) $(sanitizers) -fsanitize=fuzzer $(wrapped) -o $@ $^ \
		$(shell pkg-config --libs $(libraries))
graph: tests/fuzz/graph_seeds.o

$(objects): %.o: $(root)/%.c
	mkdir -p $(@D)
	$(CC) $(flags) $(instruments) -MMD -MP -c -o $@ $<

-include $(objects:.o=.d)
