include tests/models/files.mk
