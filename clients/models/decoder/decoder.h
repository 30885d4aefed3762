/* A loaded model, and the graph of one batch through it. */
#ifndef DECODER_DECODER_H
#define DECODER_DECODER_H

#include "settings.h"

#include <tenon/models/model.h>

/* A dense matrix that fills a buffer. The buffer is null if the model has no such tensor. */
typedef struct decoder_weight {
    tenon_buffer *buffer;
    uint32_t type;
    int64_t columns, rows;
} decoder_weight;

/* Parts that share a home: a layer, or the embeddings and the output. */
typedef struct decoder_block {
    char prefix[16]; /* of its tensors' names: "blk.7." or "" */
    tenon_group *group;
    decoder_weight weights[PART_COUNT];
    decoder_weight biases[PART_COUNT];
    decoder_weight scales[PART_COUNT];
} decoder_block;

struct tenon_model {
    tenon_context *context;
    const tenon_gguf *gguf;
    const decoder_architecture *architecture;
    decoder_settings settings;
    tenon_model_summary summary;
    decoder_block ends;
    decoder_block layers[];
};

/* Fills the blocks from the file, and refuses a tensor that none of them takes. */
tenon_status decoder_load_weights(tenon_model *model, tenon_error *error);
/* Accepts a block that is partly filled or zeroed. */
void decoder_release_block(decoder_block *block);

typedef struct decoder_cache {
    tenon_buffer *keys;
    tenon_buffer *values;
} decoder_cache;

/* What a sequence's graphs read and write, besides the weights. */
typedef struct decoder_state {
    /* [head size, cells, kv heads], so that attention reads one head's cells consecutively. A
     * token's cell is its position. */
    tenon_operand key_layout, value_layout;
    decoder_cache *caches; /* one for each layer */
    tenon_buffer *tokens;  /* i32 */
    tenon_buffer *positions;
    tenon_buffer *logits; /* f32 */
    uint32_t logit_rows;  /* that `logits` has room for */
} decoder_state;

/* `config` has every field set. Release the state whether this succeeds or not. */
tenon_status decoder_create_state(const tenon_model *model, const tenon_sequence_config *config,
                                  decoder_state *state, tenon_error *error);
/* For an empty sequence: takes back any buffers that were lost with their device. */
tenon_status decoder_revive_state(const tenon_model *model, const decoder_state *state,
                                  tenon_error *error);
/* Replaces the logits' buffer with one for `rows` rows. */
tenon_status decoder_resize_logits(const tenon_model *model, decoder_state *state, uint32_t rows,
                                   tenon_error *error);
void decoder_release_state(const tenon_model *model, decoder_state *state);

/* The graph that appends `token_count` tokens to the cache and gives logits for the last
 * `logit_rows` of them. Run it with the sequence's new length as the valid length. */
tenon_status decoder_build_graph(const tenon_model *model, const decoder_state *state,
                                 int64_t token_count, int64_t logit_rows, tenon_graph **graph,
                                 tenon_error *error);

#endif
