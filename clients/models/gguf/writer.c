#include "writer.h"

#include "support/failure.h"

#include <stdlib.h>

static bool is_gguf(const char *start) {
    return strncmp(start, "GGUF", 4) == 0;
}

static tenon_status prepare(tenon_gguf_writer *writer, const char *path, mode_t withheld_modes,
                            tenon_error *error) {
    writer->error.size = sizeof writer->error;
    writer->alignment = GGUF_DEFAULT_ALIGNMENT;
    writer->keys = calloc(TENON_GGUF_MAX_KEYS, sizeof *writer->keys);
    writer->tensors = calloc(TENON_GGUF_MAX_TENSORS, sizeof *writer->tensors);
    if (!writer->keys || !writer->tensors ||
        !name_table_init(&writer->key_names, TENON_GGUF_MAX_KEYS) ||
        !name_table_init(&writer->tensor_names, TENON_GGUF_MAX_TENSORS)) {
        return fail_memory(error, path);
    }
    const staged_rules rules = {"a GGUF file", is_gguf, .withheld_modes = withheld_modes};
    return staged_open(&writer->file, path, &rules, error);
}

tenon_status tenon_gguf_writer_create(const char *path, tenon_gguf_writer **result,
                                      tenon_error *error) {
    return gguf_writer_create_private(path, 0, result, error);
}

tenon_status gguf_writer_create_private(const char *path, mode_t withheld_modes,
                                        tenon_gguf_writer **result, tenon_error *error) {
    tenon_gguf_writer *writer = calloc(1, sizeof *writer);
    tenon_status status =
        writer ? prepare(writer, path, withheld_modes, error) : fail_memory(error, path);
    if (status != TENON_OK) {
        tenon_gguf_writer_destroy(writer);
        return on_one_line(status, error);
    }
    *result = writer;
    return TENON_OK;
}

void tenon_gguf_writer_destroy(tenon_gguf_writer *writer) {
    if (!writer) {
        return;
    }
    staged_close(&writer->file);
    for (uint32_t i = 0; i < writer->key_count; i++) {
        free(writer->keys[i].name);
        free(writer->keys[i].value.bytes);
    }
    for (uint32_t i = 0; i < writer->tensor_count; i++) {
        free((void *)writer->tensors[i].name);
    }
    name_table_free(&writer->key_names);
    name_table_free(&writer->tensor_names);
    free(writer->keys);
    free(writer->tensors);
    free(writer);
}

static tenon_status pad(tenon_gguf_writer *writer, uint64_t bytes_before) {
    uint64_t padding = gguf_align(bytes_before, writer->alignment) - bytes_before;
    return staged_write_zeros(&writer->file, padding, &writer->error);
}

/* The reader checks the header first, so that no file is written which it would refuse. */
static tenon_status write_encoded_header(tenon_gguf_writer *writer, const encoded *header) {
    gguf_header parsed = {0};
    tenon_status status =
        gguf_header_parse(&(mapping){.bytes = header->bytes, .size = header->size},
                          writer->file.path, &parsed, &writer->error);
    gguf_header_free(&parsed);
    TRY(status);
    TRY(staged_write(&writer->file, header->bytes, header->size, &writer->error));
    return pad(writer, header->size);
}

static tenon_status start_streaming(tenon_gguf_writer *writer) {
    TRY(writer->status);
    if (writer->stage == WRITER_FINISHED) {
        return TENON_FAIL(&writer->error, TENON_INVALID, "%s is already finished",
                          writer->file.path);
    }
    if (writer->stage == WRITER_STREAMING) {
        return TENON_OK;
    }
    writer->stage = WRITER_STREAMING;
    encoded header = {0};
    gguf_encode_header(writer, &header);
    tenon_status status =
        writer->status == TENON_OK ? write_encoded_header(writer, &header) : writer->status;
    free(header.bytes);
    return status;
}

/* Moves past each tensor that is complete, empty ones included. */
static tenon_status append(tenon_gguf_writer *writer, const uint8_t *data, uint64_t bytes) {
    TRY(start_streaming(writer));
    for (; writer->current < writer->tensor_count; writer->current++, writer->written = 0) {
        uint64_t wanted = writer->tensors[writer->current].bytes - writer->written;
        uint64_t piece = bytes < wanted ? bytes : wanted;
        if (piece > 0) {
            TRY(staged_write(&writer->file, data, piece, &writer->error));
            writer->written += piece;
            data += piece;
            bytes -= piece;
        }
        if (piece < wanted) {
            return TENON_OK;
        }
        TRY(pad(writer, writer->written));
    }
    if (bytes > 0) {
        return TENON_FAIL(&writer->error, TENON_INVALID, "%s: more data than the tensors hold",
                          writer->file.path);
    }
    return TENON_OK;
}

static tenon_status finish(tenon_gguf_writer *writer) {
    TRY(append(writer, NULL, 0));
    if (writer->current < writer->tensor_count) {
        return TENON_FAIL(&writer->error, TENON_INVALID, "%s: the data of %s is incomplete",
                          writer->file.path, writer->tensors[writer->current].name);
    }
    writer->stage = WRITER_FINISHED;
    return staged_commit(&writer->file, &writer->error);
}

static tenon_status remember(tenon_gguf_writer *writer, tenon_status status, tenon_error *error) {
    writer->status = status;
    if (status != TENON_OK) {
        tenon_error_format(error, "%s", writer->error.message);
    }
    return on_one_line(status, error);
}

tenon_status tenon_gguf_write_data(tenon_gguf_writer *writer, const void *data, uint64_t bytes,
                                   tenon_error *error) {
    return remember(writer, append(writer, data, bytes), error);
}

tenon_status tenon_gguf_writer_finish(tenon_gguf_writer *writer, tenon_error *error) {
    return remember(writer, finish(writer), error);
}
