include tests/models/files.mk
include tests/models/decoder.mk
include tests/models/text.mk
