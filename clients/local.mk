include clients/check/local.mk
include clients/ggml/local.mk
include clients/models/local.mk
include clients/cli/local.mk
include clients/random-model/local.mk
