examplesdir = $(docdir)/examples
dist_examples_DATA = examples/generate.c examples/matmul.c plugins/example/example.c
