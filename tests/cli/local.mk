include tests/cli/files.mk
include tests/cli/running.mk
