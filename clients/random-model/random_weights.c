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

/* Random bytes are valid q4_K and q6_K blocks once their f16 scales are set. The divisors are the
 * deviation of such blocks at a scale of 1, and q4_K's second scale centres its values on 0. */
static tenon_status draw_k_blocks(tenon_context *context, unsigned short state[3],
                                  const random_weights *w, int64_t blocks, uint8_t *out,
                                  tenon_error *error) {
    bool is_q4 = w->type == TENON_TYPE_Q4_K;
    float scale = w->deviation / (is_q4 ? 258.3f : 1365.7f);
    float scales[] = {scale, 7.5f * scale};
    uint16_t halves[2] = {0};
    tenon_status status = encode(context, scales, 2, TENON_TYPE_F16, halves, error);
    size_t bytes = tenon_type(w->type)->block_bytes;
    for (uint8_t *block = out; block < out + (size_t)blocks * bytes; block += bytes) {
        for (size_t i = 0; i < bytes; i++) {
            block[i] = (uint8_t)(nrand48(state) >> 16);
        }
        memcpy(is_q4 ? block : block + bytes - 2, halves, is_q4 ? 4 : 2);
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
    if (w->type == TENON_TYPE_Q4_K || w->type == TENON_TYPE_Q6_K) {
        return draw_k_blocks(context, state, w, count / PIECE_LENGTH, pool, error);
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
