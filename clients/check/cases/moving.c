/* Cases of the ops that move and convert values. */
#include "../case.h"

#include <math.h>

enum { TABLE_ROWS = 13 };

/* ABI 1.0 had no encoders of the codebook types, so a copy to them is not asked for. */
static bool must_encode(uint32_t type) {
    static const uint32_t codebook_types[] = {
        TENON_TYPE_IQ1_S, TENON_TYPE_IQ1_M,   TENON_TYPE_IQ2_XXS, TENON_TYPE_IQ2_XS,
        TENON_TYPE_IQ2_S, TENON_TYPE_IQ3_XXS, TENON_TYPE_IQ3_S};
    for (size_t i = 0; i < COUNT(codebook_types); i++) {
        if (type == codebook_types[i]) {
            return false;
        }
    }
    return check_is_numeric(type);
}

static check_case copy(uint32_t from, uint32_t to, int64_t n, int64_t rows) {
    check_case c = {0};
    double reach = tenon_type_is_integer(from) || tenon_type_is_integer(to) ? 70000 : 2;
    int x = TENSOR(&c, from, SHAPE(n, rows, 2), .low = -reach, .high = reach);
    int out = TENSOR(&c, to, SHAPE(n, rows, 2), .role = OUTPUT);
    NODE(&c, TENON_OP_COPY, out, x);
    return c;
}

static check_case make_copy(uint32_t op, uint32_t type, int64_t n) {
    (void)op;
    return copy(type, type, n, 5);
}

static check_case copy_of(const char *note, uint32_t to, check_tensor x) {
    check_case c = {.note = note};
    int from = check_add_tensor(&c, &x);
    int out = TENSOR(&c, to, SHAPE(x.shape[0], x.shape[1]), .role = OUTPUT);
    NODE(&c, TENON_OP_COPY, out, from);
    return c;
}

static double tiny_rows(check_spot *spot) {
    static const double values[] = {0, -0.0, 1e-40, 1e-25, 1e-11};
    return values[spot->at[1]];
}

static double halves_of_the_peak(check_spot *spot) {
    double peak = 1 + (double)(spot->index >> 5) / 8;
    return spot->index % 32 == 0 ? peak : spot->index % 2 ? peak / 2 : -peak / 2;
}

static double ends_badly(check_spot *spot) {
    return spot->index == 2 * 256 - 1 ? spot->tensor->low : 0.5;
}

static void list_conversions(check_list *list, uint32_t to) {
    static const double edges[] = {0,     -0.0,    1 + 0x1p-11, 1 + 0x3p-11, 1 + 0x1p-8, 1 + 0x3p-8,
                                   65504, 65519.9, 65520,       0x1p-24,     0x1p-25,    0x3p-25,
                                   -0.99, 127.5,   -128.5,      0x1p31,      -0x1p31,    0x1p63,
                                   -1e30, 3.4e38,  INFINITY,    -INFINITY,   NAN};
    for (uint32_t from = 0; from < TENON_TYPE_LIMIT; from++) {
        if (tenon_type_is_float(from) || tenon_type_is_integer(from)) {
            check_add(list, copy(from, to, check_draw(list, 33, 70), 3));
        }
    }
    check_add(list, copy_of("ties, limits and NaN", to,
                            (check_tensor){F32, SHAPE(2 * COUNT(edges)), LIST(edges)}));
}

static void list_quantized_copies(check_list *list, uint32_t type) {
    int64_t block = tenon_type(type)->block_length;
    check_add(list, copy(type, type, block, 3));
    check_case shuffled = copy(type, type, 2 * block, 3);
    shuffled.note = "neither side is dense, and no block may be encoded again";
    shuffled.tensors[1].view = PERMUTED;
    shuffled.tensors[2].view = PADDED;
    check_add(list, shuffled);
    for (size_t i = 0; i < COUNT(check_floats); i++) {
        check_add(list, copy(type, check_floats[i], 3 * block, 3));
    }
    check_add(list, copy(type, TENON_TYPE_Q8_0, block < 32 ? 32 : block, 1));
    check_add(list, copy_of("extreme codes and scales", F32,
                            (check_tensor){type, SHAPE(block, 64), .block = fill_largest_block}));
    check_add(list, copy_of("the smallest scales", F32,
                            (check_tensor){type, SHAPE(block, 3), .block = fill_smallest_block}));
    if (!must_encode(type)) {
        return;
    }
    check_add(list, copy(F32, type, 3 * block, 1));
    check_add(list, copy(F16, type, block, 1));
    check_add(list, copy_of("values halfway between two codes", type,
                            (check_tensor){BF16, SHAPE(256), .value = halves_of_the_peak}));
    check_add(list, copy_of("zeros and tiny values", type,
                            (check_tensor){F32, SHAPE(256, 5), .value = tiny_rows}));
    for (int i = 0; i < 2; i++) {
        check_case c = copy_of(
            "a value is not finite", type,
            (check_tensor){F32, SHAPE(256, 2), .value = ends_badly, .low = i ? NAN : -INFINITY});
        c.status = TENON_NOT_FINITE;
        check_add(list, c);
    }
}

/* A scale that f16 rounds to 1, and values between the ties of the two. */
static double between_roundings(check_spot *spot) {
    double scale = 1 + 0x1.cp-12, below_tie = ((double)(spot->at[0] % 6) + 1.5) * (1 - 2e-4);
    return scale * (spot->at[0] == 0 ? spot->tensor->low : spot->at[0] == 1 ? 0 : below_tie);
}

/* A cache holds the same codes on every backend. */
static void list_cache_codes(check_list *list) {
    static const struct {
        uint32_t type;
        double extreme;
    } caches[] = {{TENON_TYPE_Q4_0, -8},
                  {TENON_TYPE_Q4_1, 15},
                  {TENON_TYPE_Q5_0, -16},
                  {TENON_TYPE_Q5_1, 31},
                  {TENON_TYPE_Q8_0, 127}};
    for (size_t i = 0; i < COUNT(caches); i++) {
        check_case c = {.note = "codes follow the scale before it is rounded"};
        int x = TENSOR(&c, F32, SHAPE(32), .value = between_roundings, .low = caches[i].extreme);
        int blocks = TENSOR(&c, caches[i].type, SHAPE(32), .role = TRANSIENT);
        int out = TENSOR(&c, F32, SHAPE(32), .role = OUTPUT);
        NODE(&c, TENON_OP_COPY, blocks, x);
        NODE(&c, TENON_OP_COPY, out, blocks);
        check_add(list, c);
    }
}

static const uint8_t MXFP4_SCALES[] = {0, 1, 127, 134, 254};

static void mxfp4_ones(check_spot *spot, uint8_t *block) {
    block[0] = MXFP4_SCALES[spot->at[1]];
    memset(block + 1, 0x22, 16);
}

static double mxfp4_scale(check_spot *spot) {
    return ldexp(1, MXFP4_SCALES[spot->at[1]] - 127);
}

/* Tensor 1 is the table, or its gradient, and tensor 2 the indices. */
static check_case indexed(uint32_t op, uint32_t table_type, uint32_t rows_type, uint32_t index_type,
                          int64_t n) {
    check_case c = {0};
    bool gathers = op == TENON_OP_GET_ROWS, sets = op == TENON_OP_SET_ROWS;
    int64_t count = sets ? 3 : 9;
    int table = TENSOR(&c, table_type, SHAPE(n, TABLE_ROWS, 2, 2), .role = gathers ? INPUT : OUTPUT,
                       .low = -100, .high = 100);
    int indices = TENSOR(&c, index_type, SHAPE(count, 2, sets ? 1 : 2), .high = TABLE_ROWS,
                         .value = sets ? fill_distinct : fill_whole);
    int rows = TENSOR(&c, rows_type, SHAPE(n, count, 2, 2), .role = gathers ? OUTPUT : INPUT);
    NODE(&c, op, gathers ? rows : table, gathers ? table : rows, indices);
    return c;
}

static check_case make_indexed(uint32_t op, uint32_t type, int64_t n) {
    return indexed(op, type, op == TENON_OP_GET_ROWS ? F32 : type, n % 4 == 1 ? I32 : I64, n);
}

static void list_bad_indices(check_list *list, uint32_t op) {
    static const double bad[][2] = {{0, -1}, {0, TABLE_ROWS}, {0, INT32_MIN}, {0, 0x1p32}};
    for (size_t i = 0; i < COUNT(bad); i++) {
        check_case c = indexed(op, F32, F32, i < 3 ? I32 : I64, 8);
        c.tensors[2].value = fill_list;
        c.tensors[2].list = bad[i];
        c.tensors[2].list_count = 2;
        c.status = TENON_OUT_OF_RANGE;
        c.note = "an index is out of range";
        check_add(list, c);
    }
}

static check_case gather(int64_t n, int64_t rows, int64_t count, bool is_large) {
    check_case c = {.is_large = is_large};
    int table = TENSOR(&c, F32, SHAPE(n, rows), .role = WEIGHT);
    int indices = TENSOR(&c, I32, SHAPE(count), .value = fill_distinct, .high = (double)rows);
    int out = TENSOR(&c, F32, SHAPE(n, count), .role = OUTPUT);
    NODE(&c, TENON_OP_GET_ROWS, out, table, indices);
    return c;
}

static void list_indexed(check_list *list) {
    static const uint32_t ops[] = {TENON_OP_GET_ROWS, TENON_OP_SET_ROWS, TENON_OP_GET_ROWS_BACK};
    for (size_t i = 0; i < COUNT(ops); i++) {
        check_add_op(list, make_indexed, ops[i], 0);
        check_add(list, make_indexed(ops[i], F32, LONG_ROW));
        list_bad_indices(list, ops[i]);
    }
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        if (!tenon_type(type)) {
            continue;
        }
        int64_t block = tenon_type(type)->block_length;
        uint32_t result = check_is_numeric(type) ? F32 : type;
        check_add(list, indexed(TENON_OP_GET_ROWS, type, result, I32, 3 * block));
        if (must_encode(type)) {
            check_add(list, indexed(TENON_OP_SET_ROWS, type, F32, I64, block < 128 ? 192 : 256));
        }
    }
    check_add_views(list, indexed(TENON_OP_GET_ROWS, TENON_TYPE_Q4_0, F32, I64, 64));
    check_add_views(list, indexed(TENON_OP_SET_ROWS, TENON_TYPE_Q8_0, F32, I32, 64));
    for (int i = 0; i < 6; i++) {
        static const double skipping[] = {3, -1, -1, 0, 12}, too_low[] = {-1, -2};
        check_case c = indexed(TENON_OP_GET_ROWS, i % 3 ? TENON_TYPE_Q4_0 : F32,
                               i % 3 == 2 ? F16 : F32, i % 2 ? I64 : I32, 64);
        c.note = "skipped rows";
        c.nodes->params.index = PARAMS(tenon_index_params, .flags = TENON_INDEX_SKIP);
        c.tensors[2].value = fill_list;
        c.tensors[2].list = i < 5 ? skipping : too_low;
        c.tensors[2].list_count = i < 5 ? COUNT(skipping) : COUNT(too_low);
        c.status = i < 5 ? TENON_OK : TENON_OUT_OF_RANGE;
        check_add(list, c);
    }
    for (size_t i = 0; i < COUNT(check_floats); i++) { /* as a transposed cache is written */
        check_case c = {.note = "rows of one value"};
        int rows = TENSOR(&c, F32, SHAPE(1, 2100, 2));
        int indices = TENSOR(&c, I64, SHAPE(2100, 2), .value = fill_distinct, .high = 4099);
        int table = TENSOR(&c, check_floats[i], SHAPE(1, 4099, 2));
        NODE(&c, TENON_OP_SET_ROWS, table, rows, indices);
        check_add(list, c);
    }
    check_add(list, gather(2, 65537, 65536, false));
    check_add(list, gather(1024, 32769, 1, true)); /* the last row, past 128 MiB */
}

static check_case make_fill(uint32_t op, uint32_t type, int64_t n) {
    check_case c = {0};
    int out = TENSOR(&c, type, SHAPE(n, 3, 2, 2), .role = OUTPUT);
    NODE(&c, op, out, 0)->fill = PARAMS(tenon_fill_params, .value = -300.7f);
    return c;
}

static check_case make_repeat(uint32_t op, uint32_t type, int64_t n) {
    check_case c = {0};
    int x = TENSOR(&c, type, SHAPE(n ? n : 1, 2, 1, 2), .low = -100, .high = 100);
    int out = TENSOR(&c, type, SHAPE(3 * n, 4, 3, 2), .role = OUTPUT);
    NODE(&c, op, out, x);
    return c;
}

static check_case make_diagonal_mask(uint32_t op, uint32_t type, int64_t n) {
    check_case c = {0};
    int x = TENSOR(&c, type, SHAPE(n, 7, 2, 2));
    NODE(&c, op, check_add_like(&c, x, OUTPUT), x)->diagonal_mask =
        PARAMS(tenon_diagonal_mask_params, .diagonal = n % 4 == 1 ? 3 : -2,
               .value = n % 3 ? -INFINITY : 0.5f);
    return c;
}

static check_case make_get_relative(uint32_t op, uint32_t type, int64_t n) {
    check_case c = {0};
    int table = TENSOR(&c, type, SHAPE(n, 9));
    int out = TENSOR(&c, type, SHAPE(n, 5, 5), .role = OUTPUT);
    NODE(&c, op, out, table);
    return c;
}

static void list_ramps(check_list *list) {
    static const uint32_t types[] = {F32, F16, BF16, I32};
    for (size_t i = 0; i < COUNT(types); i++) {
        check_case c = make_fill(TENON_OP_FILL, types[i], i % 2 ? 37 : 2101);
        c.note = "a step";
        c.nodes->params.fill = PARAMS(tenon_fill_params, .value = 9.5f, .step = -0.75f);
        check_add(list, c);
        c.tensors[1].view = TRANSPOSED;
        check_add(list, c);
    }
}

static void list_transpositions(check_list *list) {
    for (size_t i = 0; i < 2 * COUNT(check_floats) * COUNT(check_floats); i++) {
        check_case c = copy(check_floats[i / 2 % 3], check_floats[i / 6], check_draw(list, 65, 150),
                            check_draw(list, 65, 150));
        c.tensors[1 + i % 2].view = TRANSPOSED;
        check_add(list, c);
    }
}

/* Each is just off a tie between two bf16 values, and on it once it is an f32. */
static void list_near_ties(check_list *list) {
    static const double wholes[] = {0x1010001,  -0x1010001, 0x40400001, -0x40bfffff,
                                    0x40400000, 257,        INT32_MAX,  INT32_MIN};
    check_case c = copy(I32, BF16, COUNT(wholes), 1);
    c.note = "one rounding";
    c.tensors[1].value = fill_list;
    c.tensors[1].list = wholes;
    c.tensors[1].list_count = COUNT(wholes);
    check_add(list, c);
}

void check_list_moving(check_list *list) {
    check_case custom = make_copy(TENON_OP_COPY, F32, 8);
    custom.nodes->op = TENON_OP_CUSTOM;
    custom.nodes->params.custom = PARAMS(tenon_custom_params, .name = "tenon.undefined");
    custom.status = TENON_UNSUPPORTED;
    custom.note = "no plugin defines it";
    check_add(list, custom);

    check_add_op(list, make_copy, TENON_OP_COPY, 0);
    check_add(list, make_copy(TENON_OP_COPY, F32, LONG_ROW));
    check_add_op(list, make_fill, TENON_OP_FILL, 0);
    check_add_op(list, make_repeat, TENON_OP_REPEAT, 0);
    check_add_op(list, make_diagonal_mask, TENON_OP_DIAGONAL_MASK, 1);
    check_add_op(list, make_get_relative, TENON_OP_GET_RELATIVE, 0);
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        if (check_is_quantized(type)) {
            list_quantized_copies(list, type);
        } else if (tenon_type(type)) {
            list_conversions(list, type);
            check_add(list, make_fill(TENON_OP_FILL, type, 19));
            check_add(list, make_repeat(TENON_OP_REPEAT, type, 19));
        }
    }
    check_add_views(list, copy(F32, TENON_TYPE_Q8_0, 64, 3));
    check_add_views(list, copy(TENON_TYPE_Q5_0, F16, 64, 3));
    check_case c = copy_of("extreme scale bytes", F32,
                           (check_tensor){TENON_TYPE_MXFP4, SHAPE(32, 5), .block = mxfp4_ones});
    check_result(&c)->known = mxfp4_scale;
    check_add(list, c);
    list_ramps(list);
    list_near_ties(list);
    list_transpositions(list);
    list_cache_codes(list);
    list_indexed(list);
}
