#include "cases.h"

#include "../../random-model/random_weights.h"

#include <math.h>
#include <stdlib.h>
#include <tenon/builders.h>

enum { POOL_VALUES = 251 * 256, EXPERTS = 32, USED_EXPERTS = 4, MOST_TOKENS = 512 };

struct bench_builder {
    const bench_case *c;
    bench_work *work;
    tenon_context *context;
    tenon_graph *graph;
    tenon_tensor *experts;
    unsigned short seed[3];
    /* Tensors repeat these random values, since encoding is slow. */
    float floats[POOL_VALUES];
    float weights[POOL_VALUES]; /* in the case's type */
};

/* A lasting tensor that repeats `pattern`; zeros if that is null. */
static tenon_tensor *tensor(bench_builder *b, tenon_operand layout, uint32_t flags,
                            const void *pattern, uint64_t pattern_bytes) {
    tenon_buffer_config config = {sizeof config, flags, tenon_span(&layout), .name = "operand"};
    tenon_error error = TENON_INIT(tenon_error);
    tenon_buffer *buffer = NULL;
    tenon_status status = tenon_buffer_create(b->context, &config, &buffer, &error);
    for (uint64_t at = 0; pattern && at < config.bytes && !status; at += pattern_bytes) {
        uint64_t left = config.bytes - at;
        status = tenon_buffer_write(buffer, at, pattern,
                                    left < pattern_bytes ? left : pattern_bytes, &error);
    }
    tenon_tensor *x = status ? tenon_graph_fail(b->graph, status, error.message)
                             : tenon_graph_tensor(b->graph, &layout, buffer, 0);
    tenon_buffer_destroy(buffer);
    b->work->bytes += (double)config.bytes;
    return x;
}

static tenon_tensor *stored(bench_builder *b, uint32_t flags, int64_t n0, int64_t n1, int64_t n2,
                            int64_t n3) {
    return tensor(b, tenon_dense(b->c->type, n0, n1, n2, n3), flags, b->weights,
                  (uint64_t)tenon_row_bytes(b->c->type, POOL_VALUES));
}

static tenon_tensor *floats(bench_builder *b, int64_t n0, int64_t n1, int64_t n2) {
    return tensor(b, tenon_dense(TENON_TYPE_F32, n0, n1, n2, 1), 0, b->floats, sizeof b->floats);
}

static tenon_tensor *indices(bench_builder *b, const int32_t *values, int64_t n0, int64_t n1) {
    tenon_operand layout = tenon_dense(TENON_TYPE_I32, n0, n1, 1, 1);
    return tensor(b, layout, 0, values, tenon_span(&layout));
}

/* The case's op, into a lasting tensor. */
static void add_node(bench_builder *b, const void *params, tenon_tensor *const *inputs,
                     uint32_t count, int64_t n0, int64_t n1, int64_t n2) {
    tenon_tensor *result = tensor(b, tenon_dense(TENON_TYPE_F32, n0, n1, n2, 1), 0, NULL, 0);
    tenon_graph_op(b->graph, b->c->op, params, inputs, count, result);
}

static void matmul(bench_builder *b, const int64_t *sizes) {
    int64_t k = 2048, m = 8192, n = sizes[0];
    tenon_tensor *inputs[] = {stored(b, TENON_BUFFER_CONSTANT, k, m, 1, 1), floats(b, k, n, 1)};
    add_node(b, NULL, inputs, 2, m, n, 1);
    b->work->operations = 2 * (double)(k * m * n);
}

/* A token takes one expert from each quarter. Single tokens go through them in turn. */
static void matmul_id(bench_builder *b, const int64_t *sizes) {
    enum { CHOICES = EXPERTS / USED_EXPERTS };
    int64_t k = sizes[0], m = 2880, n = sizes[1];
    uint32_t turn = b->work->node_count % CHOICES;
    int32_t ids[MOST_TOKENS * USED_EXPERTS];
    for (int32_t i = 0; i < n * USED_EXPERTS; i++) {
        ids[i] = i % USED_EXPERTS * CHOICES +
                 (int32_t)(n == 1 ? turn : (uint32_t)nrand48(b->seed) % CHOICES);
    }
    if (turn == 0) {
        b->experts = stored(b, TENON_BUFFER_CONSTANT, k, m, EXPERTS, 1);
    }
    b->work->bytes =
        (double)(tenon_row_bytes(b->c->type, k) * m * (n == 1 ? USED_EXPERTS : EXPERTS));
    tenon_tensor *inputs[] = {b->experts, floats(b, k, 1, n), indices(b, ids, USED_EXPERTS, n)};
    add_node(b, NULL, inputs, 3, m, USED_EXPERTS, n);
    b->work->operations = 2 * (double)(k * m * USED_EXPERTS * n);
}

/* Three taps along each axis that is longer than 1, with a padding of 1. */
static void convolution(bench_builder *b, const int64_t *sizes) {
    int64_t width = sizes[0], height = sizes[1], from = sizes[2], to = sizes[3], stride = sizes[4];
    tenon_window_params window = tenon_window(3, (uint32_t)stride, 1, 1);
    window = height == 1 ? tenon_window_1d(&window) : window;
    tenon_tensor *inputs[] = {stored(b, TENON_BUFFER_CONSTANT, 3, window.kernel[1], from, to),
                              floats(b, width, height, from)};
    width /= stride;
    height /= window.stride[1];
    add_node(b, &window, inputs, 2, width, height, to);
    b->work->operations = 2 * (double)(width * height * to * from * 3 * window.kernel[1]);
}

static void attention(bench_builder *b, const int64_t *sizes) {
    int64_t size = sizes[4], queries = sizes[0], cells = sizes[1], heads = sizes[2],
            kv_heads = sizes[3];
    tenon_attention_params params = {sizeof params, .scale = 1 / sqrtf((float)size)};
    tenon_tensor *inputs[] = {floats(b, size, queries, heads),
                              stored(b, 0, size, cells, kv_heads, 1),
                              stored(b, 0, size, cells, kv_heads, 1)};
    add_node(b, &params, inputs, 3, size, queries, heads);
    b->work->operations = 4 * (double)(size * queries * cells * heads);
}

static void map_rows(bench_builder *b, const int64_t *sizes, const void *params, uint32_t count) {
    tenon_tensor *inputs[] = {floats(b, sizes[0], sizes[1], 1),
                              count == 2 ? floats(b, sizes[0], sizes[1], 1) : NULL};
    add_node(b, params, inputs, count, sizes[0], sizes[1], 1);
}

static void norm(bench_builder *b, const int64_t *sizes) {
    map_rows(b, sizes, &(tenon_norm_params){sizeof(tenon_norm_params), 1e-5f}, 1);
}

static void softmax(bench_builder *b, const int64_t *sizes) {
    map_rows(b, sizes, &(tenon_softmax_params){sizeof(tenon_softmax_params), .scale = 1}, 1);
}

static void activation(bench_builder *b, const int64_t *sizes) {
    map_rows(b, sizes, NULL, b->c->op == TENON_OP_SWIGLU ? 2 : 1);
}

static void rope(bench_builder *b, const int64_t *sizes) {
    int64_t size = 64, heads = 32, tokens = sizes[0];
    tenon_rope_params params = {sizeof params, .dimensions = (uint32_t)size, .base = 10000,
                                .frequency_scale = 1, .magnitude = 1};
    int32_t positions[MOST_TOKENS];
    for (int32_t i = 0; i < tokens; i++) {
        positions[i] = i;
    }
    tenon_tensor *inputs[] = {floats(b, size, heads, tokens), indices(b, positions, tokens, 1)};
    add_node(b, &params, inputs, 2, size, heads, tokens);
}

#define MATMULS(type)                                                                              \
    {TENON_OP_MATMUL, type, "1", matmul, {1}, true}, {                                             \
        TENON_OP_MATMUL, type, "512", matmul, {512}, false                                         \
    }

const bench_case bench_cases[] = {
    MATMULS(TENON_TYPE_F32),
    MATMULS(TENON_TYPE_F16),
    MATMULS(TENON_TYPE_BF16),
    MATMULS(TENON_TYPE_Q8_0),
    MATMULS(TENON_TYPE_Q4_0),
    MATMULS(TENON_TYPE_Q2_K),
    MATMULS(TENON_TYPE_Q3_K),
    MATMULS(TENON_TYPE_Q4_K),
    MATMULS(TENON_TYPE_Q5_K),
    MATMULS(TENON_TYPE_Q6_K),
    MATMULS(TENON_TYPE_IQ4_XS),
    MATMULS(TENON_TYPE_MXFP4),
    {TENON_OP_MATMUL_ID, TENON_TYPE_MXFP4, "1", matmul_id, {2880, 1}, true},
    {TENON_OP_MATMUL_ID, TENON_TYPE_MXFP4, "512", matmul_id, {2880, 512}, false},
    {TENON_OP_MATMUL_ID, TENON_TYPE_Q4_K, "1", matmul_id, {2816, 1}, true},
    {TENON_OP_MATMUL_ID, TENON_TYPE_Q4_K, "512", matmul_id, {2816, 512}, false},
    {TENON_OP_CONV_2D, TENON_TYPE_F32, "3x3", convolution, {56, 56, 64, 64, 1}, false},
    {TENON_OP_CONV_2D, TENON_TYPE_F16, "3x3", convolution, {56, 56, 64, 64, 1}, false},
    {TENON_OP_CONV_2D, TENON_TYPE_F16, "whisper1", convolution, {3000, 1, 80, 384, 1}, false},
    {TENON_OP_CONV_2D, TENON_TYPE_F16, "whisper2", convolution, {3000, 1, 384, 384, 2}, false},
    {TENON_OP_ATTENTION, TENON_TYPE_F16, "whisper", attention, {1500, 1500, 6, 6, 64}, false},
    {TENON_OP_ATTENTION, TENON_TYPE_F16, "prompt", attention, {2048, 2048, 16, 4, 128}, false},
    {TENON_OP_ATTENTION, TENON_TYPE_F16, "decode", attention, {1, 4096, 32, 8, 64}, true},
    {TENON_OP_ATTENTION, TENON_TYPE_Q8_0, "decode", attention, {1, 4096, 32, 8, 64}, true},
    {TENON_OP_NORM, TENON_TYPE_F32, "512", norm, {2048, 512}, false},
    {TENON_OP_RMS_NORM, TENON_TYPE_F32, "512", norm, {2048, 512}, false},
    {TENON_OP_ROPE, TENON_TYPE_F32, "512", rope, {512}, false},
    {TENON_OP_SOFTMAX, TENON_TYPE_F32, "512", softmax, {2048, 512}, false},
    {TENON_OP_GELU, TENON_TYPE_F32, "512", activation, {2048, 512}, false},
    {TENON_OP_SWIGLU, TENON_TYPE_F32, "512", activation, {2048, 512}, false},
};
const size_t bench_case_count = sizeof bench_cases / sizeof *bench_cases;

static tenon_status draw(bench_builder *b, uint32_t type, void *pool, tenon_error *error) {
    random_weights values = {.type = type, .deviation = 1};
    return draw_random_weights(b->context, b->seed, &values, POOL_VALUES, pool, error);
}

tenon_status bench_build(tenon_context *context, const bench_case *c, uint64_t span,
                         bench_work *work, tenon_error *error) {
    *work = (bench_work){0};
    bench_builder *b = calloc(1, sizeof *b);
    if (!b) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for the benchmark");
    }
    tenon_status status = tenon_graph_create(context, &work->graph, error);
    b->c = c;
    b->work = work;
    b->context = context;
    b->graph = work->graph;
    status = status ? status : draw(b, TENON_TYPE_F32, b->floats, error);
    status = status ? status : draw(b, c->type, b->weights, error);
    double wanted = c->is_uncached ? (double)span : 0;
    for (; !status && work->node_count * work->bytes <= wanted; work->node_count++) {
        work->bytes = 0;
        c->build(b, c->sizes);
        status = tenon_graph_status(work->graph, error);
    }
    free(b);
    return status;
}
