/* The nodes around the products of one column that a single kernel can run: an rms_norm with its
 * gains, up to three products of its result, and after each a sum, RoPE and the write to a cache;
 * or else a gated op of two. The nodes may come in any order. */
#ifndef GPU_PROJECTIONS_H
#define GPU_PROJECTIONS_H

#include <stdbool.h>
#include <tenon/node.h>

typedef struct projection {
    const tenon_operand *weights;
    const tenon_operand *addend; /* whole rows of f32, or null */
    int64_t rotated_length;      /* of its heads, or 0 without RoPE */
    const tenon_operand *cell;   /* the one index of a set_rows, or null */
    /* The last node's. Its rows of `shape[0]` values lie `head_stride` apart. */
    const tenon_operand *result;
    int64_t head_stride;
} projection;

typedef struct projections {
    uint32_t node_count, count;
    projection each[3];
    const tenon_operand *x, *gains, *ids;
    /* Each may be null. All rotated heads turn as `rope` says. A gate's result is the first
     * projection's, and its other factor the second. */
    const tenon_node *norm, *rope, *gate;
    const tenon_node *named; /* the first that can meet a bad index, or else the first product */
    bool skips;
} projections;

/* Whether a kernel can take these weights and this column, or these gains if `weights` is null. */
typedef bool projection_filter(const void *user, const tenon_operand *weights,
                               const tenon_operand *x);

/* Takes as many of the first nodes as it can, which may be none. No result then overlaps what the
 * kernel reads, unless it is its own addend. `*fitting`, if not null, is how many might be taken if
 * the right nodes came after them. */
projections find_projections(const tenon_node *const *nodes, uint32_t count,
                             projection_filter *suits, const void *user, uint32_t *fitting);

/* A kernel takes pairs of rows: neighbours, those that RoPE turns together, or a gate's two. Each
 * block of threads has one projection of one column, and at most a pair for each thread. */
typedef struct pair_deal {
    uint32_t blocks[3]; /* of each column, by projection; a gate's are all the first's */
    int64_t columns, most_pairs;
    double bytes, operations;
} pair_deal;

/* Deals out about `wanted` blocks, by the projections' bytes. */
pair_deal deal_pairs(const projections *all, int64_t wanted, int64_t threads);

#endif
