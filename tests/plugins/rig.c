#include "rig.h"

#include "formats/formats.h"
#include "formats/grid.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

struct rig rig;

const uint32_t numeric_types[NUMERIC_TYPES] = {
    TENON_TYPE_F32,     TENON_TYPE_F16,   TENON_TYPE_BF16,    TENON_TYPE_Q4_0,   TENON_TYPE_Q4_1,
    TENON_TYPE_Q5_0,    TENON_TYPE_Q5_1,  TENON_TYPE_Q8_0,    TENON_TYPE_Q8_1,   TENON_TYPE_Q2_K,
    TENON_TYPE_Q3_K,    TENON_TYPE_Q4_K,  TENON_TYPE_Q5_K,    TENON_TYPE_Q6_K,   TENON_TYPE_Q8_K,
    TENON_TYPE_IQ1_S,   TENON_TYPE_IQ1_M, TENON_TYPE_IQ2_XXS, TENON_TYPE_IQ2_XS, TENON_TYPE_IQ2_S,
    TENON_TYPE_IQ3_XXS, TENON_TYPE_IQ3_S, TENON_TYPE_IQ4_NL,  TENON_TYPE_IQ4_XS, TENON_TYPE_TQ1_0,
    TENON_TYPE_TQ2_0,   TENON_TYPE_MXFP4, TENON_TYPE_NVFP4,   TENON_TYPE_Q1_0,   TENON_TYPE_Q2_0,
    TENON_TYPE_F8_E4M3,
};

static struct allocation {
    void *memory;
    uint64_t bytes;
    tenon_buffer *buffer; /* during a run */
} allocations[1024];
static size_t allocation_count;
static tenon_context *context; /* during a run */

static void *allocate(uint64_t bytes) {
    ck_assert_uint_lt(allocation_count, sizeof allocations / sizeof *allocations);
    void *memory = calloc(1, bytes ? bytes : 1);
    ck_assert_ptr_nonnull(memory);
    allocations[allocation_count++] = (struct allocation){memory, bytes, NULL};
    return memory;
}

static void set_up(void) {
    rig = (struct rig){.backend = "reference", .threads = 2};
}

static void tear_down(void) {
    while (allocation_count) {
        free(allocations[--allocation_count].memory);
    }
}

TCase *rig_case(const char *name) {
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    return tests;
}

tenon_operand zeros(uint32_t type, struct shape shape) {
    tenon_operand x = tenon_dense(type, shape.n[0], shape.n[1], shape.n[2], shape.n[3]);
    x.memory = allocate(tenon_span(&x));
    return x;
}

/* Encodes `count` values, which repeat to fill the tensor. */
static tenon_operand repeated(uint32_t type, struct shape shape, const double *values,
                              int64_t count) {
    tenon_operand x = zeros(type, shape);
    float *narrow = allocate((uint64_t)tenon_elements(&x) * sizeof *narrow);
    for (int64_t i = 0; i < tenon_elements(&x); i++) {
        narrow[i] = (float)values[i % count];
        if (type == TENON_TYPE_I32) {
            ((int32_t *)x.memory)[i] = (int32_t)values[i % count];
        } else if (type == TENON_TYPE_I64) {
            ((int64_t *)x.memory)[i] = (int64_t)values[i % count];
        }
    }
    if (!tenon_type_is_integer(type)) {
        format_of(type)->encode(x.memory, narrow, tenon_elements(&x));
    }
    return x;
}

tenon_operand constant(uint32_t type, struct shape shape, double value) {
    return repeated(type, shape, &value, 1);
}

tenon_operand listed(uint32_t type, struct shape shape, const double *values) {
    return repeated(type, shape, values, INT64_MAX);
}

/* Draws until the scale, wherever the type keeps it, puts the largest value between 1/8 and 1. */
static void random_block(uint32_t type, uint8_t *block, uint64_t *seed) {
    const tenon_type_info *info = tenon_type(type);
    float values[256];
    for (float largest = 0; !(largest >= 0.125f && largest <= 1);) {
        for (uint32_t i = 0; i < info->block_bytes; i++) {
            block[i] = (uint8_t)random_bits(seed);
        }
        format_of(type)->decode(values, block, info->block_length);
        largest = formats_all_finite(values, info->block_length) ? 0 : INFINITY;
        for (uint32_t i = 0; i < info->block_length; i++) {
            largest = fabsf(values[i]) > largest ? fabsf(values[i]) : largest;
        }
    }
}

static bool has_codebook(const grid *shape) {
    alphabets_fill();
    return shape->alphabet && shape->alphabet->book;
}

tenon_operand noise(uint32_t type, struct shape shape, uint64_t seed) {
    tenon_operand x = zeros(type, shape);
    if (!format_of(type)->grid || !has_codebook(format_of(type)->grid)) {
        float *values = allocate((uint64_t)tenon_elements(&x) * sizeof *values);
        for (int64_t i = 0; i < tenon_elements(&x); i++) {
            values[i] = random_float(&seed);
        }
        format_of(type)->encode(x.memory, values, tenon_elements(&x));
        return x;
    }
    for (uint64_t i = 0; i < tenon_span(&x); i += tenon_type(type)->block_bytes) {
        random_block(type, (uint8_t *)x.memory + i, &seed);
    }
    return x;
}

float *values_of(tenon_operand x) {
    float *values = allocate((uint64_t)tenon_elements(&x) * sizeof *values);
    int64_t length = tenon_type(x.type)->block_length;
    for (int64_t i = 0; i < tenon_elements(&x); i += length) {
        int64_t r = i / x.shape[0];
        const char *first = tenon_row_at(&x, r % x.shape[1], r / x.shape[1] % x.shape[2],
                                         r / x.shape[1] / x.shape[2]);
        format_of(x.type)->decode(values + i, first + i % x.shape[0] / length * x.strides[0],
                                  length);
    }
    return values;
}

tenon_tensor *tensor_in(tenon_graph *graph, const tenon_operand *x) {
    for (struct allocation *held = allocations; held < allocations + allocation_count; held++) {
        if (held->memory == x->memory) {
            tenon_buffer_config config = {sizeof config, .bytes = held->bytes, .memory = x->memory};
            config.flags = x->flags & TENON_OPERAND_CONSTANT ? TENON_BUFFER_CONSTANT : 0;
            if (!held->buffer) {
                ASSERT_OK(tenon_buffer_create(context, &config, &held->buffer, &test_error));
            }
            return tenon_graph_tensor(graph, x, held->buffer, x->offset);
        }
    }
    return NULL;
}

static tenon_status plan_and_run(tenon_graph *graph) {
    tenon_stream *stream;
    ASSERT_OK(tenon_stream_create(context, &stream, &test_error));
    tenon_plan *plan = NULL;
    tenon_run_config config = {sizeof config, .valid_length = rig.valid_length};
    tenon_status status = tenon_plan_create(stream, graph, &plan, &test_error);
    status = status == TENON_OK ? tenon_plan_run(plan, &config, &test_error) : status;
    status = status == TENON_OK ? tenon_stream_wait(stream, &test_error) : status;
    tenon_plan_destroy(plan);
    tenon_stream_destroy(stream);
    return status;
}

tenon_graph *start_graph(void) {
    tenon_context_config config = {sizeof config,
                                   rig.threads,
                                   .backend = rig.backend,
                                   .cpu_isa = rig.isa,
                                   .options = rig.options ? rig.options : "host.cpus=8",
                                   .strict = 1};
    ASSERT_OK(tenon_context_create(&config, &context, &test_error));
    tenon_graph *graph;
    ASSERT_OK(tenon_graph_create(context, &graph, &test_error));
    return graph;
}

tenon_status run_graph(tenon_graph *graph) {
    tenon_status status = plan_and_run(graph);
    tenon_graph_destroy(graph);
    for (size_t i = 0; i < allocation_count; i++) {
        tenon_buffer_destroy(allocations[i].buffer);
        allocations[i].buffer = NULL;
    }
    tenon_context_destroy(context);
    return status;
}

tenon_status run_op(uint32_t op, const void *params, const struct inputs *inputs,
                    tenon_operand output) {
    tenon_graph *graph = start_graph();
    tenon_tensor *tensors[TENON_MAX_INPUTS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < TENON_MAX_INPUTS; i++) {
        tensors[i] = tensor_in(graph, &inputs->x[i]);
        count = tensors[i] ? i + 1 : count;
    }
    tenon_tensor *result = tenon_tensor_name(tensor_in(graph, &output), "result");
    tenon_graph_op(graph, op, params, tensors, count, result);
    return run_graph(graph);
}

float *compute(uint32_t op, const void *params, const struct inputs *inputs, struct shape shape) {
    tenon_operand output = constant(TENON_TYPE_F32, shape, NAN);
    ASSERT_OK(run_op(op, params, inputs, output));
    return output.memory;
}

void assert_values(const float *got, const double *wanted, size_t count, int line) {
    for (size_t i = 0; i < count; i++) {
        double bound = 2 * FLT_EPSILON * fabs(wanted[i]) + FLT_TRUE_MIN;
        ck_assert_msg(isinf(wanted[i]) ? got[i] == wanted[i] : fabs(got[i] - wanted[i]) <= bound,
                      "line %d: value %zu is %.9g, not %.9g", line, i, got[i], wanted[i]);
    }
}
