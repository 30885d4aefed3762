/* A model run a stage at a time over a whole corpus, with what its matrices read brought out.
 *
 * The stages are the embedding, each layer, and the output. Between two, a `flow` holds all that
 * the tokens carry, so only one stage's weights need be in memory. */
#ifndef CALIBRATE_STAGES_H
#define CALIBRATE_STAGES_H

#include "corpus.h"
#include "quantize/bench.h"

/* The output's number is the count of layers. */
enum { EMBEDDING_STAGE = -1, MOST_SITES = 12, MOST_READERS = 4, BATCH_CHUNKS = 4 };

typedef struct flow {
    const corpus *text;
    host_array values;
} flow;

/* An input of products, with the matrices that read it. */
typedef struct site {
    uint32_t matrices[MOST_READERS], matrix_count; /* by their index in the file */
    const char *name;                              /* the first one's */
    int64_t length;
    /* A token picks `picks` of the `experts`, and has one input for all or one for each. Without
     * experts all three are 1. */
    int64_t experts, picks, inputs;
    /* Unless it is 0, the site has one matrix, and an outcome that changes by `outcome_factor`
     * times its product: the product itself, or the sum that it joins. */
    int64_t outcome_length;
    float outcome_factor;
    bool joins_sum;
} site;

/* What a site saw in a batch: a row of input for each of a token's `inputs`; with experts, the i32
 * ids that a token picked and the shares that it gives them; and a row of outcome for each token.
 */
typedef struct sight {
    host_array inputs, ids, shares, outcomes;
} sight;

typedef struct stage {
    workbench *bench;
    const tenon_model *model;
    int64_t number;
    site sites[MOST_SITES]; /* in the order that they are reached */
    int site_count;
} stage;

/* Completes one whose first three fields are set, with the sites of the matrices that are `wanted`,
 * by their index. */
tenon_status stage_find_sites(stage *s, const bool *wanted);

typedef struct stage_run {
    const weight_file *weights;
    flow *tokens;
    int64_t first_chunk, chunk_count;
    int first_site, site_count;
    sight *sights; /* one for each of those */
    bool wants_outcomes;
    /* The flow moves on to the stage's end. Otherwise the run stops at its last sight. */
    bool advances;
    host_array *logits; /* receives them, when the output stage advances */
} stage_run;

tenon_status stage_run_batch(const stage *s, const stage_run *run);
/* Moves all of a flow through the stage. */
tenon_status stage_advance(const stage *s, const weight_file *weights, flow *tokens);

/* A flow that the embedding stage can fill. The caller frees its values. */
tenon_status flow_open(flow *tokens, const stage *s, const corpus *text);
tenon_status flow_copy(flow *to, const stage *s, const flow *from);

void sight_free(sight *seen);

/* The size of the batch that starts at a chunk. A corpus of several chunks has several batches. */
static inline int64_t batch_at(const corpus *text, int64_t chunk) {
    int64_t usual = text->chunks >= (int64_t)4 * BATCH_CHUNKS ? BATCH_CHUNKS : 1;
    return usual < text->chunks - chunk ? usual : text->chunks - chunk;
}

#endif
