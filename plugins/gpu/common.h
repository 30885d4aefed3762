/* Helpers of both GPU plugins, and the rules by which their steps share memory. */
#ifndef GPU_COMMON_H
#define GPU_COMMON_H

#include "system/idioms.h"

#include <stdbool.h>
#include <stdlib.h>
#include <sys/param.h>
#include <tenon/operand.h>

static inline tenon_status out_of_host_memory(tenon_error *error) {
    return TENON_FAIL(error, TENON_NO_MEMORY, "out of host memory");
}

/* The array of `count` items with room for one more, or null, which leaves it as it was. */
static inline void *grown(void *items, size_t count, size_t *capacity, size_t item_bytes) {
    if (count == *capacity) {
        items = reallocarray(items, 2 * count + 16, item_bytes);
        *capacity = items ? 2 * count + 16 : count;
    }
    return items;
}

/* The message for bad data that a kernel met. The name need not end within its bytes. */
static inline void describe_failure(tenon_error *error, tenon_status status, const char *node_name,
                                    int name_bytes) {
    tenon_error_format(error, "%.*s: %s", name_bytes, node_name,
                       status == TENON_OUT_OF_RANGE ? "an index is out of range"
                                                    : "a NaN or an infinity cannot be quantized");
}

typedef struct address_range {
    uint64_t start, end;
} address_range;

static inline bool ranges_meet(address_range a, address_range b) {
    return MAX(a.start, b.start) < MIN(a.end, b.end);
}

/* Whether the ranges that one step writes, a bit for each, meet any of another's `count`. */
static inline bool writes_into(const address_range *writer, uint32_t written,
                               const address_range *other, int count) {
    for (int w = 0; written >> w; w++) {
        for (int i = 0; i < count && written >> w & 1; i++) {
            if (ranges_meet(writer[w], other[i])) {
                return true;
            }
        }
    }
    return false;
}

/* Columns in a product's form, in the workspace. Products such as q, k and v share one copy. */
typedef struct column_copy {
    const tenon_operand *source; /* null if there is no copy */
    uint32_t form;
    address_range from, to;
} column_copy;

static inline bool copy_serves(const column_copy *held, const column_copy *wanted) {
    return held->source && held->form == wanted->form && held->from.start == wanted->from.start &&
           tenon_same_layout(held->source, wanted->source);
}

static inline void forget_copy_if_written(column_copy *held, const address_range *ranges,
                                          uint32_t written) {
    if (writes_into(ranges, written, (address_range[]){held->from, held->to}, 2)) {
        held->source = NULL;
    }
}

#endif
