include clients/models/local.mk

include clients/node/local.mk

if BUILD_HOST
if BUILD_PROGRAMS
include clients/check/local.mk
endif
if SHARED
include clients/builders/local.mk
if LINUX
include clients/ggml/local.mk
endif
endif
endif

if BUILD_COMMAND
include clients/cli/local.mk
include clients/random-model/local.mk
endif
