/* A case is a few tensors and the nodes over them, as plain data. The files in cases/ list them. */
#ifndef CHECK_CASE_H
#define CHECK_CASE_H

#include "system/idioms.h"

#include <stdbool.h>
#include <tenon/tenon.h>

enum { F32 = TENON_TYPE_F32, F16 = TENON_TYPE_F16, BF16 = TENON_TYPE_BF16 };
enum { I32 = TENON_TYPE_I32, I64 = TENON_TYPE_I64 };

typedef enum check_role {
    INPUT,  /* filled; a node may also write it */
    WEIGHT, /* filled, and constant */
    OUTPUT, /* poisoned */
    TRANSIENT
} check_role;

typedef enum check_view {
    DENSE,
    SHIFTED,    /* dense, at an odd offset */
    PADDED,     /* gaps between rows too */
    PERMUTED,   /* dimensions 1 and 2 are stored in the other order */
    BROADCAST,  /* the outermost dimension above 1 has a stride of 0 */
    STRIDED,    /* gaps between values */
    TRANSPOSED, /* dimensions 0 and 1 are stored in the other order */
    VIEW_COUNT
} check_view;

/* The value or block that a filler is asked for. */
typedef struct check_spot {
    const struct check_tensor *tensor;
    int64_t at[TENON_RANK]; /* at[0] counts blocks */
    int64_t index;          /* in a dense tensor */
    uint64_t random;        /* the state for check_random */
} check_spot;

typedef double check_value_filler(check_spot *spot);
typedef void check_block_filler(check_spot *spot, uint8_t *block); /* which arrives zeroed */

typedef struct check_tensor {
    uint32_t type;
    int64_t shape[TENON_RANK];
    check_role role;
    check_view view;
    int swapped;          /* unless 0, this is that tensor with dimensions 1 and 2 exchanged */
    int reshaped;         /* unless 0, this is that transient tensor in this shape */
    int64_t first, pitch; /* of that: the value it starts at and, unless 0, those from row to row */

    check_value_filler *value; /* null for fill_noise */
    check_block_filler *block; /* of a quantized type; null for fill_random_block */
    double low, high;
    const double *list;
    size_t list_count;
    int64_t filled_rows; /* unless 0, the rest of dimension 1 holds NaN */
    /* The right result of a case of one node, which then takes the place of the reference's. */
    check_value_filler *known;
    /* Unless 0, this result is that one from index `part_start` of dimension `part_axis` on,
     * computed by itself. A device with TENON_DEVICE_SAME_BITS must give both the same bits. */
    int part_of, part_axis;
    int64_t part_start;
} check_tensor;

typedef union check_params {
    uint32_t size; /* 0 if the op has none */
    tenon_custom_params custom;
    tenon_fill_params fill;
    tenon_index_params index;
    tenon_diagonal_mask_params diagonal_mask;
    tenon_scale_params scale;
    tenon_clamp_params clamp;
    tenon_leaky_relu_params leaky_relu;
    tenon_xielu_params xielu;
    tenon_clamped_swiglu_params clamped_swiglu;
    tenon_argsort_params argsort;
    tenon_norm_params norm;
    tenon_softmax_params softmax;
    tenon_rope_params rope;
    tenon_sinkhorn_params sinkhorn;
    tenon_attention_params attention;
    tenon_window_params window;
    tenon_resize_params resize;
    tenon_recurrence_params recurrence;
} check_params;

/* Tensors are numbered from 1, so that 0 is an absent input. */
typedef struct check_node {
    uint32_t op;
    int output;
    int inputs[TENON_MAX_INPUTS];
    check_params params;
} check_node;

enum { LONG_ROW = 8451 }; /* past the 8,192 values that many kernels hold at once */
enum { TENSOR_LIMIT = 31, NODE_LIMIT = 12 };

typedef struct check_case {
    const char *note; /* what its shapes do not tell; may be null */
    check_tensor tensors[TENSOR_LIMIT];
    check_node nodes[NODE_LIMIT];
    int tensor_count, node_count;
    int64_t valid_length;
    tenon_status status; /* what the run must give; TENON_UNSUPPORTED if it must be refused */
    double slack;        /* a SLACK_*, added to the ops' bounds */
    bool is_large;
    bool is_drilled; /* it also carries the drills of drills.c */
} check_case;

typedef struct check_list {
    check_case *cases;
    size_t count, capacity;
    uint64_t random;
    bool lacks_memory;
} check_list;

/* case.c: writing cases */

#define SHAPE(...) FIRST_FOUR(__VA_ARGS__, 1, 1, 1, 1)
#define FIRST_FOUR(n0, n1, n2, n3, ...)                                                            \
    { n0, n1, n2, n3 }
#define LIST(array) .value = fill_list, .list = (array), .list_count = COUNT(array)
#define PARAMS(type, ...) ((type){.size = sizeof(type), __VA_ARGS__})
/* Gives the tensor's number. More of check_tensor's fields may follow. */
#define TENSOR(c, its_type, its_shape, ...)                                                        \
    check_add_tensor((c), &(check_tensor){.type = (its_type), .shape = its_shape, __VA_ARGS__})
/* Gives the node's parameters, to be set. */
#define NODE(c, its_op, its_output, ...)                                                           \
    check_add_node((c),                                                                            \
                   &(check_node){.op = (its_op), .output = (its_output), .inputs = {__VA_ARGS__}})

int check_add_tensor(check_case *c, const check_tensor *tensor);
check_params *check_add_node(check_case *c, const check_node *node);
/* A dense tensor of the same type and shape as tensor `model`. */
int check_add_like(check_case *c, int model, check_role role);
/* Adds the node op(a, b), and gives its result, which is like `a`. */
int check_add_binary(check_case *c, uint32_t op, int a, int b, check_role role);
/* The result of the last node. */
check_tensor *check_result(check_case *c);

void check_add(check_list *list, check_case c);
/* Adds it as one that carries the drills. */
void check_add_drilled(check_list *list, check_case c);
/* A size from `low` to `high` that depends on the seed. The number of cases must not. */
int64_t check_draw(check_list *list, int64_t low, int64_t high);
/* Adds the case in each view, and once with the views mixed. */
void check_add_views(check_list *list, check_case c);
/* Adds a case of one node with its result written over that input. */
void check_add_in_place(check_list *list, check_case c, int input);

/* Makes a case of one node in a float type, of some size `n` that empties the result if 0. */
typedef check_case check_maker(uint32_t op, uint32_t type, int64_t n);
/* Adds what every op gets: each float type, two sizes, a result of another type, every view, an
 * empty result, the drills, and in place over each of its first `in_place` inputs. */
void check_add_op(check_list *list, check_maker *make, uint32_t op, int in_place);

extern const uint32_t check_floats[3];
bool check_is_quantized(uint32_t type);
bool check_is_numeric(uint32_t type);
bool check_is_written(const check_case *c, int tensor);
/* Up to the last input that is present. */
uint32_t check_input_count(const check_node *node);

/* cases/ */

void check_list_moving(check_list *list);
void check_list_elementwise(check_list *list);
void check_list_rows(check_list *list);
void check_list_products(check_list *list);
void check_list_attention(check_list *list);
void check_list_sparse(check_list *list);
void check_list_windows(check_list *list);
void check_list_recurrent(check_list *list);
void check_list_chains(check_list *list);
void check_list_glue(check_list *list);
void check_list_batches(check_list *list);
void check_list_encoding(check_list *list);

/* fillers.c and blocks.c */

uint64_t check_random(uint64_t *state);
check_value_filler fill_noise;         /* uniform in [low, high), or in [-1, 1) if they are equal */
check_value_filler fill_whole;         /* the same, rounded down: indices, or values with ties */
check_value_filler fill_constant;      /* low */
check_value_filler fill_list;          /* the list, over and over */
check_value_filler fill_distinct;      /* indices below `high`, a prime, none twice in a row */
check_value_filler fill_mask;          /* noise and -infinity, which is all that row 1 holds */
check_value_filler fill_exact;         /* what rounding to 8 bits, f16 or bf16 leaves as it is */
check_value_filler fill_uneven;        /* noise whose loudness changes every 32 values */
check_block_filler fill_random_block;  /* any codes, scaled to values of about 1 */
check_block_filler fill_largest_block; /* extreme codes and factors, over 64 rows */
check_block_filler fill_smallest_block; /* any codes, at the smallest scale */

/* bounds.c */

/* A value may be off by relative * |wanted| + absolute + spread * rms, where rms is that of the
 * wanted row or of the wanted tensor, whichever is larger. */
typedef struct check_bound {
    double relative, absolute, spread;
} check_bound;

/* What a backend may lose by rounding operands, as a share of both the value and the rms. */
#define SLACK_F16 4e-3
#define SLACK_8_BITS 4e-2

check_bound check_op_bound(uint32_t op);
check_bound check_case_bound(const check_case *c);
/* The slack of a product of inexact columns with weights of this type. */
double check_rounding_slack(uint32_t type);

#endif
