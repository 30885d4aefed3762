examplesdir = $(docdir)/examples
dist_examples_DATA = examples/generate.c examples/matmul.c \
	plugins/example/example.c plugins/example/memory.h plugins/example/npu.c

web_examplesdir = $(examplesdir)/web
dist_web_examples_DATA = examples/web/Makefile examples/web/index.html examples/web/reply.c \
	examples/web/show.js examples/web/worker.js
