/* How the graph of one step reads and writes the cache. A step is the tokens that are computed
 * together: runs of them, each from one sequence. */
#ifndef STATE_ACCESS_H
#define STATE_ACCESS_H

#include "cache.h"

enum { MOST_RUNS = 64 };

typedef struct run_shape {
    uint32_t tokens;
    uint32_t outputs; /* its last tokens that have logits; for an encoder, 1 */
    uint32_t from_slot, to_slot;
} run_shape;

/* All that its graph depends on. */
typedef struct step_shape {
    uint32_t tokens, outputs;
    /* The entries that a run has in the pool's table. With 0 there is no table: the step has one
     * run, whose rows are its positions and whose end is the plan's valid length. */
    uint32_t cells[POOL_COUNT];
    uint32_t run_count;
    run_shape runs[MOST_RUNS];
} step_shape;

/* What a step's graph reads, all of i32, and writes. The last three inputs are one for each pool.
 */
enum {
    STEP_TOKENS,
    STEP_POSITIONS,
    STEP_PICKS, /* the tokens that have outputs, if step_picks says so */
    STEP_RESULTS,
    STEP_ROWS,
    STEP_TABLES = STEP_ROWS + POOL_COUNT,
    STEP_LENGTHS = STEP_TABLES + POOL_COUNT,
    STEP_BUFFERS = STEP_LENGTHS + POOL_COUNT
};

static inline bool step_picks(const step_shape *shape) {
    return shape->run_count > 1 && shape->outputs > 0 && shape->outputs < shape->tokens;
}

typedef struct step_access {
    tenon_graph *graph;
    const cache *cache;
    const step_shape *shape;
    tenon_tensor *buffers[STEP_BUFFERS]; /* null for those that the step does not use */
    /* Each run is a whole text, and of the cache only the settings are read. If later layers share
     * the layer in hand's keys and values, or it shares another's, they have a column each here. */
    bool keeps_nothing;
    tenon_tensor *shared[ROW_SIDES];
} step_access;

/* Of x [n, tokens], the columns that have outputs. */
tenon_tensor *step_outputs_of(const step_access *step, tenon_tensor *x);

typedef struct attention_inputs {
    tenon_tensor *q;     /* [head size, heads, tokens], or only the tokens with outputs */
    tenon_tensor *k, *v; /* likewise, of all tokens; null in a layer that shares a cache */
    tenon_tensor *sinks;
    float scale;
    bool is_for_outputs; /* the result has only those tokens */
    const char *prefix;  /* for names */
} attention_inputs;

/* Caches k and v, and gives each query's result, with all its heads in one column. An encoder's
 * tokens see their whole run. */
tenon_tensor *step_attend(const step_access *step, int64_t layer, const attention_inputs *given);

/* x [channels, tokens], filters [taps, channels] -> each channel convolved with its sequence's
 * earlier values. */
tenon_tensor *step_convolve(const step_access *step, int64_t layer, tenon_tensor *x,
                            tenon_tensor *filters);

/* Each is [n, heads, tokens], as GATED_DELTA takes it. */
typedef struct delta_inputs {
    tenon_tensor *q, *k, *v, *decay, *beta;
} delta_inputs;

/* Gives dense results in the shape of v. */
tenon_tensor *step_recur(const step_access *step, int64_t layer, const delta_inputs *in);

#endif
