include clients/models/local.mk
include clients/cli/local.mk
