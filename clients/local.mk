include clients/models/local.mk

if BUILD_HOST
if SHARED
include clients/builders/local.mk
include clients/check/local.mk
if LINUX
include clients/ggml/local.mk
endif
endif
endif

if BUILD_COMMAND
include clients/cli/local.mk
include clients/random-model/local.mk
endif
