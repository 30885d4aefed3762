/* Encoding is slow, so a large tensor is drawn from a pool of encoded pieces. */
#include "random_weights.h"

#include <stdbool.h>
#include <stdlib.h>

enum { PIECE_LENGTH = 256, POOL_PIECES = 1021 };

static tenon_status run_graph(tenon_context *context, tenon_graph *graph, tenon_error *error) {
    tenon_stream *stream = NULL;
    tenon_plan *plan = NULL;
    tenon_status status = tenon_stream_create(context, &stream, error);
    status = status ? status : tenon_plan_create(stream, graph, &plan, error);
    status = status ? status : tenon_plan_run(plan, NULL, error);
    status = status ? status : tenon_stream_wait(stream, error);
    tenon_plan_destroy(plan);
    tenon_stream_destroy(stream);
    return status;
}

/* A tensor over the caller's memory; the graph keeps its buffer alive. */
static tenon_tensor *wrap(tenon_context *context, tenon_graph *graph, uint32_t type, int64_t count,
                          void *memory) {
    tenon_operand layout = tenon_dense(type, count, 1, 1, 1);
    tenon_buffer_config config = {sizeof config, .bytes = tenon_span(&layout), .memory = memory};
    tenon_error error = TENON_INIT(tenon_error);
    tenon_buffer *buffer;
    tenon_status status = tenon_buffer_create(context, &config, &buffer, &error);
    if (status != TENON_OK) {
        return tenon_graph_fail(graph, status, error.message);
    }
    tenon_tensor *tensor = tenon_graph_tensor(graph, &layout, buffer, 0);
    tenon_buffer_destroy(buffer);
    return tensor;
}

static tenon_status encode(tenon_context *context, float *values, int64_t count, uint32_t type,
                           void *out, tenon_error *error) {
    tenon_graph *graph;
    tenon_status status = tenon_graph_create(context, &graph, error);
    if (status == TENON_OK) {
        tenon_copy(graph, wrap(context, graph, TENON_TYPE_F32, count, values),
                   wrap(context, graph, type, count, out));
        status = run_graph(context, graph, error);
        tenon_graph_destroy(graph);
    }
    return status;
}

/* For the types that have no encoder or a slow one, random bytes are valid blocks once their f16
 * scales are set. These are the deviations of such blocks at a scale of 1. */
static const float random_block_deviations[TENON_TYPE_LIMIT] = {
    [TENON_TYPE_Q4_K] = 258.3f, [TENON_TYPE_Q6_K] = 1365.7f,   [TENON_TYPE_IQ1_S] = 7.21f,
    [TENON_TYPE_IQ1_M] = 7.21f, [TENON_TYPE_IQ2_XXS] = 53.2f,  [TENON_TYPE_IQ2_XS] = 56.0f,
    [TENON_TYPE_IQ2_S] = 56.4f, [TENON_TYPE_IQ3_XXS] = 142.2f, [TENON_TYPE_IQ3_S] = 139.9f,
};

static void set_scales(uint32_t type, uint8_t *block, const uint16_t halves[2]) {
    uint8_t *end = block + tenon_type(type)->block_bytes;
    if (type == TENON_TYPE_IQ1_M) { /* the top nibbles of its last four 16-bit words */
        uint16_t words[4];
        memcpy(words, end - sizeof words, sizeof words);
        for (int i = 0; i < 4; i++) {
            words[i] = (uint16_t)((words[i] & 0xfff) | (halves[0] >> 4 * i & 15) << 12);
        }
        memcpy(end - sizeof words, words, sizeof words);
    } else {
        memcpy(type == TENON_TYPE_Q6_K ? end - 2 : block, halves, type == TENON_TYPE_Q4_K ? 4 : 2);
    }
}

static tenon_status draw_blocks(tenon_context *context, unsigned short state[3],
                                const random_weights *w, int64_t blocks, uint8_t *out,
                                tenon_error *error) {
    float scale = w->deviation / random_block_deviations[w->type];
    float scales[] = {scale, 7.5f * scale}; /* the second centres the values of q4_K on 0 */
    uint16_t halves[2] = {0};
    tenon_status status = encode(context, scales, 2, TENON_TYPE_F16, halves, error);
    size_t bytes = tenon_type(w->type)->block_bytes;
    for (uint8_t *block = out; block < out + (size_t)blocks * bytes; block += bytes) {
        for (size_t i = 0; i < bytes; i++) {
            block[i] = (uint8_t)(nrand48(state) >> 16);
        }
        set_scales(w->type, block, halves);
    }
    return status;
}

/* Close to normal: the sum of three random bytes has a mean of 382.5 and a deviation of 128. */
static float draw_value(unsigned short state[3], const random_weights *w) {
    long bits = nrand48(state) >> 7;
    long sum = (bits & 255) + (bits >> 8 & 255) + (bits >> 16);
    return w->mean + w->deviation * ((float)sum - 382.5f) / 128;
}

tenon_status draw_random_weights(tenon_context *context, unsigned short state[3],
                                 const random_weights *w, int64_t count, uint8_t *pool,
                                 tenon_error *error) {
    if (random_block_deviations[w->type] > 0) {
        return draw_blocks(context, state, w, count / PIECE_LENGTH, pool, error);
    }
    float *values = malloc((size_t)count * sizeof *values);
    if (!values) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for random weights");
    }
    for (int64_t i = 0; i < count; i++) {
        values[i] = draw_value(state, w);
    }
    tenon_status status = encode(context, values, count, w->type, pool, error);
    free(values);
    return status;
}

tenon_status write_random_weights(tenon_context *context, unsigned short state[3],
                                  const random_weights *weights, tenon_gguf_writer *writer,
                                  tenon_error *error) {
    int64_t pool_limit = (int64_t)POOL_PIECES * PIECE_LENGTH;
    int64_t pooled = weights->count < pool_limit ? weights->count : pool_limit;
    size_t pool_bytes = (size_t)tenon_row_bytes(weights->type, pooled);
    size_t piece_bytes = (size_t)tenon_row_bytes(weights->type, PIECE_LENGTH);
    if (pool_bytes == 0) {
        return TENON_FAIL(error, TENON_INVALID, "random weights need at least one whole block");
    }
    uint8_t *pool = malloc(pool_bytes);
    if (!pool) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for random weights");
    }
    tenon_status status = draw_random_weights(context, state, weights, pooled, pool, error);
    status = status ? status : tenon_gguf_write_data(writer, pool, pool_bytes, error);
    for (int64_t done = pooled; done < weights->count && !status; done += PIECE_LENGTH) {
        size_t piece = (size_t)nrand48(state) % POOL_PIECES;
        status = tenon_gguf_write_data(writer, pool + piece * piece_bytes, piece_bytes, error);
    }
    free(pool);
    return status;
}
