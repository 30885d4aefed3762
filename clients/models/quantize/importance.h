/* Importance matrices, in llama.cpp's two forms: for each weight matrix, the mean square of each of
 * its inputs over some text.
 *
 * The GGUF form has the f32 tensors NAME.in_sum2 [inputs, experts] and NAME.counts [1, experts].
 * The older form is little-endian: an i32 count of entries, each of which is the i32 length of a
 * name, the name, an i32 count of calls, an i32 count of values, and the f32 values. */
#ifndef QUANTIZE_IMPORTANCE_H
#define QUANTIZE_IMPORTANCE_H

#include "planned.h"

#define IMPORTANCE_SUMS ".in_sum2"
#define IMPORTANCE_COUNTS ".counts"

/* Zeroed, it has no entries. */
typedef struct importance_file {
    const char *path;
    tenon_gguf *gguf;
    mapping old;
    struct old_entry *entries; /* by name */
    uint32_t entry_count;
} importance_file;

/* `path` is kept. Close it even after a failure. */
tenon_status importance_open(importance_file *file, const char *path, tenon_error *error);
void importance_close(importance_file *file);
/* Fails if it has changed since it was opened. */
tenon_status importance_check(const importance_file *file, tenon_error *error);

typedef struct importance {
    float *values;  /* a row for each matrix of the tensor, or null if it has no entry; free it */
    int64_t unseen; /* its matrices that saw no token, and have the mean of the others */
} importance;

/* An entry of another size, or with a value that no mean square has, is TENON_BAD_FILE. */
tenon_status importance_of(const importance_file *file, const planned_tensor *tensor,
                           importance *found, tenon_error *error);

/* Raises a row's least values, as importance_of does. */
void importance_even_out(float *row, int64_t length);

#endif
