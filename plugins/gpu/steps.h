/* What the host code of both GPU plugins and their kernels agree on. shaders/numbers.awk gives the
 * constants to GLSL. */
#ifndef GPU_STEPS_H
#define GPU_STEPS_H

#include <stdint.h>

enum { NODE_NAME_BYTES = 64, MOST_OPERANDS = 17, MOST_PROJECTIONS = 3 };
enum { BATCHED = 0, BY_IDS = 1, BY_ROUTES = 2 }; /* the last two are matmul_id */

enum { CHAIN_INPUTS = 5, CHAIN_OUTPUTS = 3, CHAIN_SLOTS = 16, CHAIN_LINKS = 14 };
enum { CHAIN_WIDTH = 512, CHAIN_VALUES = 6144 }; /* the most in a slot, and in all */

/* One node of a chain. `result`, `a` and `b` are slots. */
typedef struct chain_link {
    uint8_t op, result, a, b;
    uint32_t output; /* where the result is stored, or CHAIN_OUTPUTS for nowhere */
    /* The bits of the op's parameters; for rope and set_rows, dimensions 1 and 2 of its rows. */
    uint32_t fields[2];
} chain_link;

/* What a block of threads does for one row of a chain. A slot holds the row's share of a tensor,
 * whose values are counted in order. Indices are held as floats. */
typedef struct chain_code {
    uint32_t link_count, width; /* slots lie `width` apart */
    uint32_t input_slots[CHAIN_INPUTS], lengths[CHAIN_SLOTS];
    chain_link links[CHAIN_LINKS];
} chain_code;

#endif
