#include "gpu/specimen.h"

#include "gpu/blocks.h"
#include "gpu/common.h"

#include <math.h>

enum { WIDTH = 256, COLUMNS = 72, HEAD = 64, HEADS = 2, CELLS = 160, RUNS = 3 };

/* Two paths that both round columns to 8 bits or to f16 differ by a tenth of this. */
static const double MOST_DIFFERENCE = 0.08;

enum {
    /* Inputs, */
    GATE_WEIGHTS,
    UP_WEIGHTS,
    HALF_WEIGHTS,
    K_WEIGHTS,
    KEYS,
    VALUES,
    GAINS,
    PROMPT,
    QUERIES,
    TOKEN,
    /* results, */
    QUANTIZED_PRODUCT,
    HALF_PRODUCT,
    K_PRODUCT,
    ATTENDED,
    HIDDEN,
    BLOCK,
    CHAINED,
    /* and what a claim need not write. */
    NORMED,
    SCALED,
    GATE,
    UP,
    DOWN,
    SQUASHED,
    RENORMED,
    TENSOR_COUNT
};

static const struct {
    uint32_t op, claim_length;
    int output, input_count, inputs[5];
} NODES[] = {
    {TENON_OP_MATMUL, 1, QUANTIZED_PRODUCT, 2, {GATE_WEIGHTS, PROMPT}},
    {TENON_OP_MATMUL, 1, HALF_PRODUCT, 2, {HALF_WEIGHTS, PROMPT}},
    {TENON_OP_MATMUL, 1, K_PRODUCT, 2, {K_WEIGHTS, PROMPT}},
    {TENON_OP_ATTENTION, 1, ATTENDED, 5, {QUERIES, KEYS, VALUES, -1, -1}},
    {TENON_OP_RMS_NORM, 5, NORMED, 1, {TOKEN}},
    {TENON_OP_MUL, 0, SCALED, 2, {NORMED, GAINS}},
    {TENON_OP_MATMUL, 0, GATE, 2, {GATE_WEIGHTS, SCALED}},
    {TENON_OP_MATMUL, 0, UP, 2, {UP_WEIGHTS, SCALED}},
    {TENON_OP_SWIGLU, 0, HIDDEN, 2, {GATE, UP}},
    {TENON_OP_MATMUL, 2, DOWN, 2, {UP_WEIGHTS, HIDDEN}},
    {TENON_OP_ADD, 0, BLOCK, 2, {DOWN, TOKEN}},
    {TENON_OP_SIGMOID, 3, SQUASHED, 1, {TOKEN}},
    {TENON_OP_RMS_NORM, 0, RENORMED, 1, {SQUASHED}},
    {TENON_OP_MUL, 0, CHAINED, 2, {RENORMED, GAINS}},
};

struct specimen {
    const prover *with;
    void *memory, *queue;
    char *right, *got; /* images of the memory */
    uint64_t bytes;
    tenon_operand tensors[TENSOR_COUNT];
    tenon_norm_params norm;
    tenon_attention_params attention;
    const tenon_operand *inputs[COUNT(NODES)][COUNT(NODES->inputs)];
    tenon_node nodes[COUNT(NODES)];
    const tenon_node *list[COUNT(NODES)];
    uint32_t claim_lengths[COUNT(NODES)];
};

static tenon_operand layout_of(int tensor) {
    switch (tensor) {
    case GATE_WEIGHTS:
    case UP_WEIGHTS:
        return tenon_dense(TENON_TYPE_Q8_0, WIDTH, WIDTH, 1, 1);
    case HALF_WEIGHTS:
        return tenon_dense(TENON_TYPE_F16, WIDTH, WIDTH, 1, 1);
    case K_WEIGHTS:
        return tenon_dense(TENON_TYPE_Q4_K, WIDTH, WIDTH, 1, 1);
    case KEYS:
    case VALUES:
        return tenon_dense(TENON_TYPE_F16, HEAD, CELLS, HEADS, 1);
    case QUERIES:
    case ATTENDED:
        return tenon_dense(TENON_TYPE_F32, HEAD, COLUMNS, HEADS, 1);
    case PROMPT:
    case QUANTIZED_PRODUCT:
    case HALF_PRODUCT:
    case K_PRODUCT:
        return tenon_dense(TENON_TYPE_F32, WIDTH, COLUMNS, 1, 1);
    default:
        return tenon_dense(TENON_TYPE_F32, WIDTH, 1, 1, 1);
    }
}

static void describe(specimen *it) {
    for (int t = 0; t < TENSOR_COUNT; t++) {
        tenon_operand *x = &it->tensors[t];
        *x = layout_of(t);
        x->offset = it->bytes;
        x->flags = t >= NORMED                  ? TENON_OPERAND_INTERNAL
                   : x->type == TENON_TYPE_Q8_0 ? TENON_OPERAND_CONSTANT | TENON_OPERAND_PACKED
                                                : 0;
        x->readers = t == SCALED ? 2 : t >= NORMED;
        it->bytes += roundup(tenon_span(x), 256);
    }
    it->norm = (tenon_norm_params){sizeof it->norm, .epsilon = 1e-5f};
    it->attention = (tenon_attention_params){sizeof it->attention, .scale = 0.5f};
    for (size_t n = 0; n < COUNT(NODES); n++) {
        for (int i = 0; i < NODES[n].input_count; i++) {
            it->inputs[n][i] = NODES[n].inputs[i] < 0 ? NULL : &it->tensors[NODES[n].inputs[i]];
        }
        const void *params = NODES[n].op == TENON_OP_ATTENTION  ? (const void *)&it->attention
                             : NODES[n].op == TENON_OP_RMS_NORM ? &it->norm
                                                                : NULL;
        it->nodes[n] = (tenon_node){sizeof(tenon_node),
                                    NODES[n].op,
                                    "proof",
                                    params,
                                    &it->tensors[NODES[n].output],
                                    it->inputs[n],
                                    (uint32_t)NODES[n].input_count};
        it->list[n] = &it->nodes[n];
        it->claim_lengths[n] = NODES[n].claim_length;
    }
}

static uint32_t noise(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*state >> 32);
}

/* Floats have magnitudes from 1/4 to 1, and blocks a scale of 2^-10. */
static void make_up(const tenon_operand *x, char *to, uint64_t *state) {
    uint32_t block = tenon_type(x->type)->block_bytes;
    for (uint64_t at = 0; at < tenon_span(x); at += 2) {
        uint32_t bits = noise(state);
        uint16_t half = x->type == TENON_TYPE_Q8_0   ? (at % block ? bits : 0x1400)
                        : x->type == TENON_TYPE_Q4_K ? (at % block >= 4 ? bits : 0x1400)
                        : x->type == TENON_TYPE_F16  ? 0x3400 + (bits & 0x87ff)
                        : at % block                 ? 0x3e80 + (bits & 0x80ff)
                                                     : bits;
        memcpy(to + at, &half, sizeof half);
    }
}

/* The inputs go to `right`, by way of `got`. */
static void make_inputs(specimen *it) {
    uint64_t state = 1;
    for (const tenon_operand *x = it->tensors; x < it->tensors + QUANTIZED_PRODUCT; x++) {
        bool is_packed = x->flags & TENON_OPERAND_PACKED;
        make_up(x, (is_packed ? it->got : it->right) + x->offset, &state);
        uint64_t unit = is_packed ? packing_unit_rows(x) * (uint64_t)x->strides[1] : tenon_span(x);
        for (uint64_t at = x->offset; is_packed && at < x->offset + tenon_span(x); at += unit) {
            gpu_packing_table.pack(it->with->device, x, it->right + at, it->got + at);
        }
    }
}

static tenon_address address_at(const specimen *it, uint64_t offset) {
    return (tenon_address){sizeof(tenon_address), it->memory, offset};
}

tenon_status specimen_create(const prover *with, specimen **made, tenon_error *error) {
    specimen *it = *made = calloc(1, sizeof *it);
    if (it) {
        it->with = with;
        describe(it);
        it->right = calloc(1, it->bytes);
        it->got = calloc(1, it->bytes);
    }
    if (!it || !it->right || !it->got) {
        return out_of_host_memory(error);
    }
    make_inputs(it);
    TRY(with->memory->allocate(with->device, it->bytes, &it->memory, error));
    TRY(with->memory->create_queue(with->device, &it->queue, error));
    for (int t = 0; t < TENSOR_COUNT; t++) {
        it->tensors[t].memory = it->memory;
    }
    tenon_address start = address_at(it, 0);
    return with->memory->write(with->device, it->queue, &start, it->right, it->bytes, error);
}

void specimen_destroy(specimen *it) {
    if (!it) {
        return;
    }
    const prover *with = it->with;
    if (it->queue) {
        with->memory->destroy_queue(with->device, it->queue);
    }
    if (it->memory) {
        with->memory->release(with->device, it->memory);
    }
    free(it->right);
    free(it->got);
    free(it);
}

/* Each run starts with NaN in all that it writes. */
static tenon_status run_with(const specimen *it, void *workspace, char *image, tenon_error *error) {
    const prover *with = it->with;
    tenon_segment segment = {sizeof segment, COUNT(NODES), it->list, it->claim_lengths};
    tenon_launch launch = {sizeof launch, 1, .queue = it->queue, .workspace = workspace};
    tenon_address results = address_at(it, it->tensors[QUANTIZED_PRODUCT].offset);
    uint64_t bytes = it->bytes - results.offset;
    void *prepared;
    TRY(with->segments->prepare(with->device, &segment, &TENON_INIT(tenon_bid), &prepared, error));
    tenon_status status = TENON_OK;
    for (int i = 0; i < RUNS && status == TENON_OK; i++) {
        status = with->memory->fill(with->device, it->queue, &results, 0xff, bytes, error);
        status = status ? status : with->segments->run(with->device, prepared, &launch, error);
    }
    tenon_status waited = with->memory->wait(with->device, it->queue, status ? NULL : error);
    with->segments->release(with->device, prepared);
    TRY(status ? status : waited);
    return with->memory->read(with->device, NULL, image + results.offset, &results, bytes, error);
}

static tenon_status run(const specimen *it, char *image, tenon_error *error) {
    const prover *with = it->with;
    uint64_t bytes = 1;
    for (size_t n = 0; n < COUNT(NODES); n++) {
        tenon_bid bid = TENON_INIT(tenon_bid);
        const char *refusal = with->query(with->device, it->list[n], &bid);
        if (refusal) {
            return TENON_FAIL(error, TENON_UNSUPPORTED, "it cannot run a small model: %s", refusal);
        }
        bytes = MAX(bytes, bid.workspace_bytes);
    }
    void *workspace;
    TRY(with->memory->allocate(with->device, bytes, &workspace, error));
    tenon_status status = run_with(it, workspace, image, error);
    with->memory->release(with->device, workspace);
    return status;
}

tenon_status specimen_learn(specimen *it, tenon_error *error) {
    return run(it, it->right, error);
}

/* Row by row, so that one wrong tile shows. */
static bool is_close(const specimen *it, const tenon_operand *x) {
    const float *right = (const void *)(it->right + x->offset),
                *got = (const void *)(it->got + x->offset);
    bool agrees = true;
    for (int64_t row = 0; row < tenon_rows(x); row++) {
        double size = 0, difference = 0;
        for (int64_t i = row * x->shape[0]; i < (row + 1) * x->shape[0]; i++) {
            size += (double)right[i] * right[i];
            difference += ((double)got[i] - right[i]) * ((double)got[i] - right[i]);
        }
        agrees &= sqrt(difference) <= MOST_DIFFERENCE * sqrt(size);
    }
    return agrees;
}

tenon_status specimen_repeat(specimen *it, bool *agrees, tenon_error *error) {
    TRY(run(it, it->got, error));
    *agrees = true;
    for (int t = QUANTIZED_PRODUCT; t < NORMED; t++) {
        *agrees &= is_close(it, &it->tensors[t]);
    }
    return TENON_OK;
}
