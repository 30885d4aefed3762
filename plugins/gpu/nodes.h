/* What the GPU plugins make of a node before they choose kernels for it. */
#ifndef GPU_NODES_H
#define GPU_NODES_H

#include <stdbool.h>
#include <tenon/node.h>

/* Ops that share their kernels. */
typedef enum op_family {
    FAMILY_NONE,
    FAMILY_MOVE,
    FAMILY_ELEMENTWISE,
    FAMILY_NORM, /* with the sum and the maximum of rows */
    FAMILY_SOFTMAX,
    FAMILY_ROPE,
    FAMILY_HADAMARD,
    FAMILY_ARGSORT,
    FAMILY_PRODUCT,
    FAMILY_ATTENTION,
    FAMILY_WINDOW,
    FAMILY_COUNT
} op_family;

op_family family_of(uint32_t op);

typedef struct fusion {
    const tenon_operand *result;
    /* The f32 rows that multiply a norm or are added to a matmul; null if nothing is fused. */
    const tenon_operand *partner;
} fusion;

/* Whether the first node can do the second's work too. A matmul's result may then overlap its
 * columns. */
fusion find_fusion(const tenon_node *const *nodes, uint32_t count);

/* A copy, get_rows, set_rows, fill or repeat. */
typedef struct move {
    enum { MOVE_CONVERTS, MOVE_DECODES, MOVE_ENCODES } kind;
    tenon_operand result, source; /* as integers, if blocks are only copied */
    const tenon_operand *indices;
    const tenon_operand *moved; /* whichever of the two has the shape of what moves */
    float fill_value;
    double operations, bytes;
} move;

/* Returns null, or why there is no kernel for it. */
const char *describe_move(const tenon_node *node, move *m);

/* Whether there is a kernel that quantizes to this type. */
bool is_encoded(uint32_t type);

/* im2col, convolution or a pool. */
typedef struct windowing {
    const tenon_operand *image, *filters; /* the second may be null */
    tenon_window_params params;           /* with no size or count left as 0 */
    bool is_tiled;                        /* it has enough filters to run as a matmul */
    double operations;
} windowing;

/* Returns null, or why there is no kernel for it. */
const char *describe_window(const tenon_node *node, windowing *w);

/* The parameters of an elementwise op are up to two 32-bit fields. Those it lacks are zeros. */
void read_elementwise_fields(const tenon_node *node, void *two_fields);

bool reads_valid_length(const tenon_node *const *nodes, uint32_t count);

typedef struct rope_terms {
    float exponent_step; /* of a pair's frequency, in base 2 */
    float yarn_low, yarn_span;
} rope_terms;

rope_terms rope_terms_of(const tenon_rope_params *params);

#endif
