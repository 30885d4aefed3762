/* The weights of a Hugging Face folder, in one safetensors file or several. A file is a u64 length,
 * that much JSON giving each tensor's dtype, shape and data_offsets, and then the data. */
#ifndef CONVERT_SAFETENSORS_H
#define CONVERT_SAFETENSORS_H

#include "gguf/mapping.h"
#include "gguf/names.h"

#include <tenon/operand.h>

typedef struct source_tensor {
    char *name;
    char dtype[16];
    /* A float type, or I8 for unsigned bytes. With TENON_TYPE_LIMIT the shape is unchecked. */
    uint32_t type;
    uint32_t rank;             /* above TENON_RANK, there is no shape */
    int64_t shape[TENON_RANK]; /* innermost first, the reverse of the file's order */
    const mapping *file;
    const uint8_t *data; /* little-endian, and may be misaligned */
    uint64_t bytes;
    bool claimed; /* for the caller */
} source_tensor;

typedef struct checkpoint {
    mapping *files;
    uint32_t file_count;
    source_tensor *tensors;
    uint32_t tensor_count;
    name_table names;
} checkpoint;

/* Fills a zeroed checkpoint. Close it even after a failure. */
tenon_status checkpoint_open(const char *folder, checkpoint *weights, tenon_error *error);
void checkpoint_close(checkpoint *weights);
/* Null if there is none. */
source_tensor *checkpoint_find(const checkpoint *weights, const char *name);

#endif
