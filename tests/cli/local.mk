include tests/cli/files.mk
