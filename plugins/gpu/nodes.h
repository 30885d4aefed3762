/* What the GPU plugins make of a node before they choose kernels for it. */
#ifndef GPU_NODES_H
#define GPU_NODES_H

#include "runs/states.h"

/* Ops that share their kernels. */
typedef enum op_family {
    FAMILY_NONE,
    FAMILY_MOVE,
    FAMILY_ELEMENTWISE,
    FAMILY_NORM, /* with the sum and the maximum of rows */
    FAMILY_SOFTMAX,
    FAMILY_ROPE,
    FAMILY_HADAMARD,
    FAMILY_CUMSUM,
    FAMILY_SINKHORN,
    FAMILY_ARGSORT,
    FAMILY_PRODUCT,
    FAMILY_MIX_ROWS,
    FAMILY_ATTENTION,
    FAMILY_KEY_SCORES,
    FAMILY_SPARSE_MASK,
    FAMILY_WINDOW,
    FAMILY_RECURRENCE,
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
    bool skips;                 /* an index of -1 gives zeros */
    float fill_value, fill_step;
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

/* The parameters of an elementwise op are up to four 32-bit fields. Those it lacks are zeros. */
void read_elementwise_fields(const tenon_node *node, void *four_fields);

/* The inputs that only paged_attention has. Either may be null. */
typedef struct paging {
    const tenon_operand *table, *lengths;
    int64_t cells; /* the most that a sequence has, with or without a table */
    double bytes;  /* that the op moves, since it reads only the named rows; 0 without a table */
} paging;

paging paging_of(const tenon_node *attention);

/* A sparse_mask fills its result with -infinity, and then gives a thread to each cell that a row
 * names: first the members of each pick, and then the extra cells. */
typedef struct cell_list {
    int64_t pick_cells;  /* for each pick */
    tenon_operand named; /* a shape with a value for each thread */
} cell_list;

cell_list cell_list_of(const tenon_node *sparse_mask);

/* Keeps a thread's line of a sinkhorn within shared memory. */
enum { LARGEST_SINKHORN = 32 };

/* In every recurrence, each result of a token depends on one row of its head's state, so rows can
 * pass through the tokens apart. */
typedef struct recurrence {
    tenon_operand states;            /* [row length, rows, heads, any] */
    const tenon_operand *inputs[6];  /* the others, in their order, and a gather's ids last */
    bool is_transposed;              /* the op's own states have those rows as columns */
    int64_t sequences, tokens, rows; /* a sequence's tokens, and the rows of all the states */
    uint32_t snapshots;
    uint32_t lanes; /* the threads that share a row: a power of two */
    double operations;
} recurrence;

/* For kernels whose threads hold `lane_values` of a row, at least 8. Returns null, or why there is
 * no kernel for it. */
const char *describe_recurrence(const state_trip *trip, uint32_t lane_values, recurrence *r);

bool reads_valid_length(const tenon_node *const *nodes, uint32_t count);

typedef struct rope_terms {
    tenon_rope_params params;
    float exponent_step; /* of a pair's frequency, in base 2 */
    float yarn_low, yarn_span;
} rope_terms;

rope_terms rope_terms_of(const tenon_node *node);

#endif
