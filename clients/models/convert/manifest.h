/* The tensors that a converted file will hold, each matched with its source. */
#ifndef CONVERT_MANIFEST_H
#define CONVERT_MANIFEST_H

#include "safetensors.h"
#include "settings.h"

typedef struct manifest_entry {
    const source_tensor *source;
    char name[64];
    uint32_t type;
    uint32_t rank;
    int64_t shape[2]; /* a vector is one row */
    bool transposed;
    /* Unless 0, the size of heads whose two halves are to be interleaved, along the last dimension
     * of the rank. */
    int64_t interleaved_head;
} manifest_entry;

typedef struct manifest {
    manifest_entry *entries; /* the caller frees them, even after a failure */
    uint32_t count;
    uint64_t values;
    uint32_t unquantized; /* matrices left in f16 because their rows are not whole blocks */
    bool untied;          /* the settings tie the output matrix, but the weights have their own */
} manifest;

/* Fills a zeroed manifest. Fails if a tensor is missing, has another shape than the settings give
 * it, or would go unused. */
tenon_status manifest_build(const model_settings *model, checkpoint *weights, uint32_t type,
                            const char *folder, manifest *list, tenon_error *error);

#endif
