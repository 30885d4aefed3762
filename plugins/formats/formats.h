/* Scalar conversion between f32 and each numeric type. Any thread may call these functions. */
#ifndef FORMATS_H
#define FORMATS_H

#include <stdbool.h>
#include <tenon/types.h>

/* `count` is in values: a whole number of consecutive blocks, aligned as operand.h promises. */
typedef struct format {
    void (*decode)(float *to, const void *from, int64_t count);
    /* A quantized type needs values that formats_all_finite passes, and saturates those that it
     * cannot reach. */
    void (*encode)(void *to, const float *from, int64_t count);
    const struct grid *grid; /* for search.h; null if the type has no scales to choose */
} format;

/* Null for an integer type or an unknown number. */
const format *format_of(uint32_t type);

bool formats_all_finite(const float *values, int64_t count);

#endif
