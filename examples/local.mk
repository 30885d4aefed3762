examplesdir = $(docdir)/examples
dist_examples_DATA = examples/generate.c examples/matmul.c \
	plugins/example/example.c plugins/example/memory.h plugins/example/npu.c
