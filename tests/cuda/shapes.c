/* Products, attention and recurrences of seeded random shapes, on cards of several sizes, against
 * the reference. They reach the splits, turns and tile edges that depend on the card. */
#include "plugins/rig.h"
#include "stand_in/stand_in.h"

#include <stdlib.h>

static uint64_t seed;

static int64_t between(int64_t low, int64_t high) {
    return low + (int64_t)(random_bits(&seed) % (uint32_t)(high - low + 1));
}

#define ONE_OF(...)                                                                                \
    ((const int64_t[]){                                                                            \
        __VA_ARGS__})[between(0, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t) - 1)]

static void choose_card(int number) {
    seed = (uint64_t)number;
    stand_in.multiprocessors = ONE_OF(1, 3, 16, 132);
    stand_in.capability = ONE_OF(CARDS);
}

/* No value may be further from the reference's than `bound` times their root mean square. */
static void assert_agrees(uint32_t op, const void *params, const struct inputs *inputs,
                          struct shape shape, double bound) {
    int64_t count = shape.n[0] * shape.n[1] * shape.n[2] * shape.n[3];
    rig.backend = "reference";
    const float *wanted = compute(op, params, inputs, shape);
    rig.backend = GPU;
    const float *got = compute(op, params, inputs, shape);
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        squares += (double)wanted[i] * wanted[i];
    }
    int64_t i = 0;
    while (i < count && fabs((double)got[i] - wanted[i]) <= bound * sqrt(squares / (double)count)) {
        i++;
    }
    ck_assert_msg(i == count, "value %d is %g, not %g", (int)i, got[i], wanted[i]);
}

/* Values that no form of the columns rounds: each 16 peak at 127 steps. */
static tenon_operand exact_columns(struct shape shape) {
    tenon_operand x = zeros(F32, shape);
    for (int64_t i = 0; i < tenon_elements(&x); i++) {
        int64_t place = i % x.shape[0], code = place % 16 == 0 ? 127 : between(-127, 127);
        ((float *)x.memory)[i] = (float)code / (float)(32 << place / 32 % 3);
    }
    return x;
}

static tenon_operand random_weights(int64_t longest, int64_t most_rows, int64_t batches) {
    uint32_t type =
        ONE_OF(F32, F16, BF16, TENON_TYPE_Q4_0, TENON_TYPE_Q8_0, TENON_TYPE_Q2_K, TENON_TYPE_Q4_K,
               TENON_TYPE_Q6_K, TENON_TYPE_Q1_0, TENON_TYPE_Q2_0, TENON_TYPE_F8_E4M3);
    int64_t block = tenon_type(type)->block_length;
    block = block == 1 ? ONE_OF(1, 8, 16) : block;
    int64_t length = between(1, longest / block) * block;
    tenon_operand weights = noise(type, SHAPE(length, between(1, most_rows), batches), seed);
    weights.flags = between(0, 1) ? TENON_OPERAND_CONSTANT : 0;
    return weights;
}

START_TEST(matmul_agrees) {
    choose_card(_i);
    int64_t columns =
        ONE_OF(1, 1, between(2, 8), between(9, 70), between(120, 140), between(250, 270));
    bool is_long = columns <= 2 && _i % 2; /* some are too long for shared memory */
    int64_t batches = ONE_OF(1, 1, 2), sharers = ONE_OF(1, 1, 2);
    tenon_operand w = random_weights(is_long ? 50000 : 1100, is_long ? 9 : 200, batches);
    tenon_operand x = exact_columns(SHAPE(w.shape[0], columns, batches, sharers));
    assert_agrees(TENON_OP_MATMUL, NULL, INPUTS(w, x), SHAPE(w.shape[1], columns, batches, sharers),
                  4e-5);
}
END_TEST

/* Of the last wave's tiles: shares that end inside them and that cross between them, after whole
 * waves and alone. The launches are the columns', the tiles' and the joining. */
START_TEST(shared_tiles_agree) {
    static const struct {
        int multiprocessors, rows, depth;
    } cases[] = {{4, 300, 2048}, {5, 130, 1792}, {3, 400, 2816}, {2, 520, 3328}, {7, 600, 1280}};
    static const uint32_t types[] = {TENON_TYPE_Q4_K, F16};
    rig.options = GPU ".gemm_saving=256";
    seed = (uint64_t)_i;
    stand_in.multiprocessors = cases[_i / 4].multiprocessors;
    stand_in.capability = _i % 2 ? OLDEST_TARGET : NEWEST_TARGET;
    tenon_operand w =
        noise(types[_i / 2 % 2], SHAPE(cases[_i / 4].depth, cases[_i / 4].rows), seed);
    w.flags = TENON_OPERAND_CONSTANT;
    assert_agrees(TENON_OP_MATMUL, NULL, INPUTS(w, exact_columns(SHAPE(w.shape[0], 11))),
                  SHAPE(w.shape[1], 11), 4e-5);
    ck_assert_int_eq(stand_in.launches, 3);
}
END_TEST

START_TEST(matmul_id_agrees) {
    choose_card(1000 + _i);
    int64_t experts = between(1, 5), used = between(1, 3), tokens = ONE_OF(1, 3, between(4, 150));
    bool is_long = tokens == 1 && _i % 2;
    tenon_operand w = random_weights(is_long ? 50000 : 800, is_long ? 5 : 140, experts);
    tenon_operand x = exact_columns(SHAPE(w.shape[0], ONE_OF(1, used), tokens));
    tenon_operand ids = zeros(I32, SHAPE(used, tokens));
    tenon_index_params params = {sizeof params, ONE_OF(0, TENON_INDEX_SKIP)};
    for (int64_t i = 0; i < used * tokens; i++) {
        ((int32_t *)ids.memory)[i] =
            (int32_t)between(params.flags ? -1 : 0, between(0, experts - 1));
    }
    assert_agrees(TENON_OP_MATMUL_ID, &params, INPUTS(w, x, ids), SHAPE(w.shape[1], used, tokens),
                  4e-5);
}
END_TEST

/* Runs of 64 keys that are hidden, clear or mixed, by head and by batch. */
static tenon_operand patchy_mask(uint32_t type, struct shape shape) {
    tenon_operand values = zeros(F32, shape), mask = zeros(type, shape);
    for (int64_t i = 0; i < tenon_elements(&mask); i++) {
        uint64_t patch = shape.n[0] + i % shape.n[0] / 64 + 31 * (i / shape.n[0] / shape.n[1]);
        uint32_t kind = random_bits(&patch) % 3;
        bool is_hidden = kind == 0 || (kind == 1 && between(0, 3) == 0);
        ((float *)values.memory)[i] = is_hidden ? -INFINITY : kind == 1 ? random_float(&seed) : 0;
    }
    ASSERT_OK(run_op(TENON_OP_COPY, NULL, INPUTS(values), mask));
    return mask;
}

START_TEST(attention_agrees) {
    choose_card(2000 + _i);
    uint32_t k_type = ONE_OF(F16, F16, F16, F16, TENON_TYPE_Q8_0, TENON_TYPE_Q4_1, BF16, F32);
    uint32_t v_type = ONE_OF(k_type, k_type, F16, TENON_TYPE_Q5_0);
    bool is_float = tenon_type_is_float(k_type) && tenon_type_is_float(v_type);
    int64_t d =
        is_float ? ONE_OF(20, 40, 64, 72, 112, 128, 256, 320) : ONE_OF(32, 96, 128, 192, 576);
    int64_t dv = ONE_OF(d, d, 64, 160), key_heads = between(1, 2), batches = ONE_OF(1, 1, 2);
    int64_t heads = key_heads * ONE_OF(1, 2, 3, 5),
            queries = ONE_OF(1, 2, between(3, 4000 / (d + dv)));
    int64_t cells = between(queries, 450);
    tenon_attention_params params = {sizeof params, between(0, 3), .scale = 6 / sqrtf((float)d)};
    params.window = params.flags & TENON_ATTENTION_CAUSAL ? ONE_OF(0, between(1, 200)) : 0;
    params.softcap = (float)ONE_OF(0, 0, 0, 2);
    params.max_bias = (float)ONE_OF(0, 0, 4);
    rig.valid_length = between(queries, cells);
    tenon_operand mask = ABSENT;
    if (between(0, 1)) {
        int64_t mask_heads = ONE_OF(1, 1, heads), mask_batches = ONE_OF(1, batches);
        mask = patchy_mask(ONE_OF(F16, F32, BF16), SHAPE(cells, queries, mask_heads, mask_batches));
    }
    int64_t key_batches = ONE_OF(1, batches);
    const struct inputs *inputs = INPUTS(noise(F32, SHAPE(d, queries, heads, batches), 1),
                                         noise(k_type, SHAPE(d, cells, key_heads, key_batches), 2),
                                         noise(v_type, SHAPE(dv, cells, key_heads, key_batches), 3),
                                         mask, _i % 3 ? ABSENT : noise(F32, SHAPE(heads), 4));
    assert_agrees(TENON_OP_ATTENTION, &params, inputs, SHAPE(dv, queries, heads, batches),
                  k_type == F32 && v_type == F32 ? 1e-4 : 1e-2);
}
END_TEST

/* Rows from `named` on are NaN, whatever the type. */
static tenon_operand paged_cache(uint32_t type, struct shape shape, int64_t named,
                                 uint64_t own_seed) {
    tenon_operand cache = noise(type, shape, own_seed);
    for (int64_t head = 0; head < cache.shape[2]; head++) {
        memset(tenon_row_at(&cache, named, head, 0), 0xff,
               (cache.shape[1] - named) * cache.strides[1]);
    }
    return cache;
}

/* Past a sequence's length, entries name rows of NaN or no row at all. */
START_TEST(paged_attention_agrees) {
    choose_card(3000 + _i);
    uint32_t k_type = ONE_OF(F16, F16, F16, TENON_TYPE_Q8_0, TENON_TYPE_F8_E4M3, BF16);
    uint32_t v_type = ONE_OF(k_type, k_type, F16, TENON_TYPE_Q4_0);
    bool has_blocks = k_type == TENON_TYPE_Q8_0 || v_type == TENON_TYPE_Q4_0;
    int64_t d = has_blocks ? ONE_OF(32, 96, 128, 192, 576) : ONE_OF(20, 72, 80, 128, 256, 320);
    int64_t dv = ONE_OF(d, d, 64), key_heads = between(1, 2), heads = key_heads * ONE_OF(1, 2, 5);
    int64_t queries = ONE_OF(1, 2, between(3, 4000 / (d + dv))), sequences = between(1, 2);
    int64_t cells = between(1, 400), named = between(1, 600), rows = named + between(1, 99);
    tenon_operand table = zeros(I32, SHAPE(cells, sequences)),
                  lengths = zeros(I32, SHAPE(sequences));
    for (int64_t sequence = 0; sequence < sequences; sequence++) {
        int64_t length = ONE_OF(cells, between(0, cells)), spacing = ONE_OF(2, 100);
        int32_t *entries = tenon_row_at(&table, sequence, 0, 0);
        ((int32_t *)lengths.memory)[sequence] = (int32_t)length;
        for (int64_t i = 0; i < cells; i++) {
            entries[i] = (int32_t)(i >= length           ? ONE_OF(named, INT32_MAX)
                                   : between(0, spacing) ? between(0, named - 1)
                                                         : ONE_OF(-1, INT32_MIN));
        }
    }
    tenon_attention_params params = {sizeof params, ONE_OF(0, TENON_ATTENTION_CAUSAL),
                                     .scale = 6 / sqrtf((float)d)};
    params.window = params.flags ? ONE_OF(0, between(1, 200)) : 0;
    params.softcap = (float)ONE_OF(0, 0, 2);
    tenon_operand mask =
        between(0, 1) ? patchy_mask(F16, SHAPE(cells, queries, 1, sequences)) : ABSENT;
    const struct inputs *inputs =
        INPUTS(noise(F32, SHAPE(d, queries, heads, sequences), 1),
               paged_cache(k_type, SHAPE(d, rows, key_heads), named, 2),
               paged_cache(v_type, SHAPE(dv, rows, key_heads), named, 3), mask,
               _i % 3 ? ABSENT : noise(F32, SHAPE(heads), 4), table, lengths);
    assert_agrees(TENON_OP_PAGED_ATTENTION, &params, inputs, SHAPE(dv, queries, heads, sequences),
                  1e-2);
}
END_TEST

START_TEST(a_paged_prompt_uses_the_tensor_cores) {
    enum { QUERIES = 32, CELLS = 64 };
    tenon_attention_params params = {sizeof params, .scale = 1};
    tenon_operand cache = noise(F16, SHAPE(64, CELLS), 1);
    rig.backend = GPU;
    compute(TENON_OP_PAGED_ATTENTION, &params,
            INPUTS(noise(F32, SHAPE(64, QUERIES), 2), cache, cache, ABSENT, ABSENT,
                   zeros(I32, SHAPE(CELLS))),
            SHAPE(64, QUERIES));
    ck_assert_int_gt(stand_in.products, 0);
}
END_TEST

static tenon_operand noise_between(float low, float high, struct shape shape) {
    tenon_operand x = noise(F32, shape, random_bits(&seed));
    float *values = x.memory;
    for (int64_t i = 0; i < tenon_elements(&x); i++) {
        values[i] = low + (values[i] + 1) / 2 * (high - low);
    }
    return x;
}

/* Rows of each size of team, up to the longest. */
START_TEST(gated_delta_agrees) {
    choose_card(4000 + _i);
    int64_t s = (256 >> _i / 2) - _i % 2, d = between(1, 20), heads = between(1, 3);
    int64_t tokens = between(1, 5), sequences = between(1, 2);
    tenon_recurrence_params params = {sizeof params, between(0, tokens - 1)};
    float unit = 1 / sqrtf((float)s);
    const struct inputs *inputs =
        INPUTS(noise_between(-1, 1, SHAPE(s, 1, tokens, sequences)),
               noise_between(-unit, unit, SHAPE(s, 1, tokens, sequences)),
               noise_between(-1, 1, SHAPE(d, heads, tokens, sequences)),
               noise_between(-1, 0, SHAPE(ONE_OF(1, s), heads, tokens, sequences)),
               noise_between(0, 1, SHAPE(1, heads, tokens, sequences)),
               noise_between(-1, 1, SHAPE(s, d, heads, sequences)));
    assert_agrees(TENON_OP_GATED_DELTA, &params, inputs,
                  SHAPE(d * heads * sequences * (tokens + s * (1 + params.snapshots))), 2e-5);
}
END_TEST

START_TEST(the_largest_sinkhorns_agree) {
    tenon_sinkhorn_params params = {sizeof params, .rounds = 4, .epsilon = 1e-6f};
    struct shape shape = SHAPE(_i, _i, 9);
    assert_agrees(TENON_OP_SINKHORN, &params, INPUTS(noise(F32, shape, 1)), shape, 2e-5);
}
END_TEST

/* Three tiles of four are hidden, and they cost nothing. */
START_TEST(wholly_masked_tiles_are_skipped) {
    enum { QUERIES = 32, CELLS = 512 };
    tenon_attention_params params = {sizeof params, .scale = 1};
    tenon_operand cache = noise(F16, SHAPE(64, CELLS), 1), mask = zeros(F32, SHAPE(CELLS, QUERIES));
    const struct inputs *inputs = INPUTS(noise(F32, SHAPE(64, QUERIES), 2), cache, cache, mask);
    rig.backend = GPU;
    compute(TENON_OP_ATTENTION, &params, inputs, SHAPE(64, QUERIES));
    int64_t unmasked = stand_in.products;
    for (int i = 0; i < CELLS * QUERIES; i++) {
        ((float *)mask.memory)[i] = i % CELLS / 128 == 2 ? 0 : -INFINITY;
    }
    compute(TENON_OP_ATTENTION, &params, inputs, SHAPE(64, QUERIES));
    ck_assert_int_gt(unmasked, 0);
    ck_assert_int_eq(4 * (stand_in.products - unmasked), unmasked);
}
END_TEST

START_TEST(a_huge_masked_value_changes_nothing) {
    enum { QUERIES = 17 };
    tenon_attention_params params = {sizeof params, .scale = 1};
    double cells[64];
    for (int i = 0; i < 64; i++) {
        cells[i] = i < 32 ? 127 : 1e6;
    }
    tenon_operand cache = listed(TENON_TYPE_Q8_0, SHAPE(32, 2), cells),
                  mask = zeros(F32, SHAPE(2, QUERIES));
    for (int i = 0; i < QUERIES; i++) {
        ((float *)mask.memory)[2 * i + 1] = -INFINITY;
    }
    rig.backend = GPU;
    const float *got =
        compute(TENON_OP_ATTENTION, &params,
                INPUTS(noise(F32, SHAPE(32, QUERIES), 1), cache, cache, mask), SHAPE(32, QUERIES));
    ck_assert_int_gt(stand_in.products, 0);
    ASSERT_VALUES(got, 127, 127);
}
END_TEST

static TCase *shapes(void) {
    TCase *tests = rig_case("shapes");
    add_sweep(tests, matmul_agrees, 120);
    add_sweep(tests, shared_tiles_agree, 20);
    add_sweep(tests, matmul_id_agrees, 60);
    add_sweep(tests, attention_agrees, 200);
    add_sweep(tests, paged_attention_agrees, 80);
    tcase_add_loop_test(tests, gated_delta_agrees, 0, 14);
    tcase_add_loop_test(tests, the_largest_sinkhorns_agree, 31, 33);
    tcase_add_test(tests, a_paged_prompt_uses_the_tensor_cores);
    tcase_add_test(tests, wholly_masked_tiles_are_skipped);
    tcase_add_test(tests, a_huge_masked_value_changes_nothing);
    return tests;
}

int main(void) {
    setenv("TENON_OPTIONS", GPU ".proof=0", 1); /* it would spoil the counts; see proof.sh */
    return run_suite(GPU " shapes", (TCase * (*const[])(void)){shapes, NULL});
}
