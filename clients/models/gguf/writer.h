/* The writer's state. entries.c collects its keys and tensors; writer.c makes the file. */
#ifndef GGUF_WRITER_H
#define GGUF_WRITER_H

#include "header.h"
#include "support/staged.h"

/* Bytes in the file's encoding. */
typedef struct encoded {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
} encoded;

typedef struct key_entry {
    char *name;
    encoded value; /* its type, and then itself */
} key_entry;

enum writer_stage { WRITER_LISTING, WRITER_STREAMING, WRITER_FINISHED };

struct tenon_gguf_writer {
    staged_file file;
    enum writer_stage stage;
    tenon_status status; /* the first failure */
    tenon_error error;

    /* Both lists have room for the limit; pages that are never used cost nothing. */
    key_entry *keys;
    uint32_t key_count;
    name_table key_names;
    tenon_gguf_tensor *tensors; /* each owns its name */
    uint32_t tensor_count;
    name_table tensor_names;
    uint32_t alignment;

    uint32_t current; /* the tensor that the next byte belongs to */
    uint64_t written; /* of that tensor */
};

/* Appends the header, up to its padding; the caller frees `to->bytes`. Sets the writer's status. */
void gguf_encode_header(tenon_gguf_writer *writer, encoded *to);

/* As tenon_gguf_writer_create, of a file that must not have these permissions. */
tenon_status gguf_writer_create_private(const char *path, mode_t withheld_modes,
                                        tenon_gguf_writer **result, tenon_error *error);

#endif
