/* A random graph as plain data, which a trial builds through the API and the judge evaluates. */
#ifndef TESTS_ENDURANCE_PROGRAM_H
#define TESTS_ENDURANCE_PROGRAM_H

#include <stdbool.h>
#include <tenon/tenon.h>

enum {
    MOST_NODES = 96,
    MOST_ROOTS = 3 * MOST_NODES,
    MOST_INPUTS = 5,
    GROUP_COUNT = 3,
    MOST_VALUES = 1 << 15 /* in any store */
};

/* A buffer, or the bytes of a transient. */
struct store {
    uint32_t type;
    uint64_t bytes, spare_bytes; /* the second, among them, lie after its only root */
    bool is_lasting, is_constant, is_wrapped;
    uint32_t group;   /* GROUP_COUNT or more for none */
    uint8_t *initial; /* a lasting one's contents at the start of each round */
    uint8_t *judged;  /* what the judge says that it holds */
    uint8_t *wrapped; /* the caller's memory */
};

struct place {
    uint32_t store;
    uint64_t offset;
};

/* A dense tensor that is no view. */
struct root {
    tenon_operand layout;
    struct place place;
    bool is_read, is_written;
    bool is_implicit; /* its node names no destination */
};

struct view {
    uint32_t root;
    tenon_operand layout; /* its offset is in the root; its size is 0 for an absent input */
};

struct instruction {
    uint32_t op;
    union params {
        uint32_t size; /* 0 for none */
        tenon_fill_params fill;
        tenon_diagonal_mask_params diagonal_mask;
        tenon_scale_params scale;
        tenon_clamp_params clamp;
        tenon_leaky_relu_params leaky_relu;
        tenon_clamped_swiglu_params clamped_swiglu;
        tenon_argsort_params argsort;
        tenon_norm_params norm;
        tenon_softmax_params softmax;
        tenon_rope_params rope;
        tenon_attention_params attention;
        tenon_window_params window;
    } params;
    uint32_t input_count;
    struct view inputs[MOST_INPUTS], output;
};

struct program {
    uint64_t random;
    int64_t valid_length;
    uint32_t store_count, root_count, node_count;
    struct store stores[MOST_ROOTS];
    struct root roots[MOST_ROOTS];
    struct instruction nodes[MOST_NODES];
};

/* recipes.c: it has a few more nodes than `node_count`, which is at most MOST_NODES / 4. */
struct program *program_create(uint64_t seed, uint32_t node_count);
void program_destroy(struct program *program);

/* Another place that a lasting root could be bound to; perhaps its own. */
struct place program_other_place(const struct program *program, const struct root *root,
                                 uint64_t *random);

/* The rest is for the recipes. Every result has at most MOST_ROWS rows of LONGEST_ROW values. */
enum { LONGEST_ROW = 256, MOST_ROWS = 36, CELLS = 24 };

uint32_t below(uint64_t *random, uint64_t limit);
/* The lasting tensors that any node may read and write, some of which overlap. */
void add_variables(struct program *program);
/* A new lasting tensor of random values within `scale`, or of f16 if `type` cannot hold them. */
struct view add_lasting(struct program *program, tenon_operand layout, float scale,
                        bool is_constant);
/* Distinct ones, if there are enough below `limit`. */
struct view add_indices(struct program *program, int64_t columns, int64_t rows, int64_t limit);
struct view add_transient(struct program *program, tenon_operand layout, bool is_implicit);
struct view whole(const struct program *program, uint32_t root);
/* A view of any root of floats: whole, permuted, with gaps or, unless written, broadcast. */
struct view pick(struct program *program, int64_t n0, int64_t n1, int64_t n2, bool is_written);

#endif
