/* Cases of attention and its gradients. */
#include "../case.h"

#include <float.h>
#include <math.h>

enum { Q = 1, K, V, OUT }; /* the tensors' numbers */

typedef struct setting {
    const char *note;
    uint32_t k_type, v_type;
    int64_t d, dv, queries, cells, heads, key_heads, batches;
    bool masked, sunk;
    tenon_attention_params params;
    int64_t valid_length;
} setting;

static const uint32_t CACHE_TYPES[] = {F32,
                                       F16,
                                       BF16,
                                       TENON_TYPE_Q4_0,
                                       TENON_TYPE_Q4_1,
                                       TENON_TYPE_Q5_0,
                                       TENON_TYPE_Q5_1,
                                       TENON_TYPE_Q8_0,
                                       TENON_TYPE_F8_E4M3};

static setting usual(uint32_t type, int64_t d, int64_t queries, int64_t cells) {
    return (setting){.k_type = type,
                     .v_type = type,
                     .d = d,
                     .dv = d,
                     .queries = queries,
                     .cells = cells,
                     .heads = 2,
                     .key_heads = 1,
                     .batches = 1};
}

static check_case attention(uint32_t op, setting s) {
    check_case c = {.note = s.note, .valid_length = s.valid_length};
    /* Matrix units take the softmax's weights in 16 bits. */
    c.slack = s.k_type == F32 && s.v_type == F32 ? 0 : SLACK_F16;
    TENSOR(&c, F32, SHAPE(s.d, s.queries, s.heads, s.batches), .value = fill_exact);
    TENSOR(&c, s.k_type, SHAPE(s.d, s.cells, s.key_heads, s.batches),
           .filled_rows = s.valid_length);
    TENSOR(&c, s.v_type, SHAPE(s.dv, s.cells, s.key_heads, s.batches),
           .filled_rows = s.valid_length);
    TENSOR(&c, F32, SHAPE(s.dv, s.queries, s.heads, s.batches),
           .role = op == TENON_OP_ATTENTION ? OUTPUT : INPUT);
    int mask = s.masked ? TENSOR(&c, s.k_type == F32 ? F32 : F16,
                                 SHAPE(s.cells, s.queries, 1, s.batches), .value = fill_mask)
                        : 0;
    int sinks = s.sunk ? TENSOR(&c, F32, SHAPE(s.heads), .high = 4) : 0;
    s.params.size = sizeof s.params;
    s.params.scale = 4 / sqrtf((float)s.d);
    s.params.flags |= s.valid_length ? TENON_ATTENTION_VALID_LENGTH : 0;
    if (op == TENON_OP_ATTENTION) {
        NODE(&c, op, OUT, Q, K, V, mask, sinks)->attention = s.params;
        return c;
    }
    int gradient = check_add_like(&c, Q + (int)(op - TENON_OP_ATTENTION_BACK_Q), OUTPUT);
    c.tensors[gradient].type = F32;
    NODE(&c, op, gradient, Q, K, V, OUT, mask, sinks)->attention = s.params;
    return c;
}

static check_case make_attention(uint32_t op, uint32_t type, int64_t n) {
    setting s = usual(type, 16, n ? 3 : 0, n);
    s.batches = 2;
    s.masked = s.sunk = true;
    check_case c = attention(op, s);
    c.tensors[Q].type = type;
    return c;
}

static void list_head_sizes(check_list *list) {
    static const int64_t sizes[][2] = {{40, 40},   {48, 48},   {64, 64},   {72, 72},
                                       {80, 80},   {88, 88},   {96, 96},   {112, 112},
                                       {128, 128}, {160, 160}, {192, 192}, {256, 256},
                                       {192, 128}, {320, 256}, {512, 512}, {576, 512}};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        for (size_t t = 0; t < COUNT(CACHE_TYPES); t++) {
            if (sizes[i][0] % tenon_type(CACHE_TYPES[t])->block_length) {
                continue;
            }
            for (int64_t queries = 1; queries <= 9; queries += 8) {
                setting s = usual(CACHE_TYPES[t], sizes[i][0], queries, check_draw(list, 17, 21));
                s.dv = sizes[i][1];
                s.params.flags = TENON_ATTENTION_CAUSAL;
                check_add(list, attention(TENON_OP_ATTENTION, s));
            }
        }
        setting lone = usual(F16, sizes[i][0], 1, 19);
        lone.dv = sizes[i][1];
        lone.heads = 1;
        lone.note = "one head";
        check_add(list, attention(TENON_OP_ATTENTION, lone));
    }
}

static void list_cache_types(check_list *list) {
    for (size_t k = 0; k < COUNT(CACHE_TYPES); k++) {
        for (size_t v = 0; v < COUNT(CACHE_TYPES); v++) {
            setting s = usual(CACHE_TYPES[k], 64, (k + v) % 2 ? 1 : 9, 40);
            s.v_type = CACHE_TYPES[v];
            s.valid_length = check_draw(list, 17, 23);
            s.note = "NaN past the valid length";
            check_add(list, attention(TENON_OP_ATTENTION, s));
        }
    }
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        for (uint32_t i = 0; i < 4 && check_is_quantized(type); i++) {
            setting s = usual(type, tenon_type(type)->block_length, 2, 3);
            check_add(list,
                      attention(i ? TENON_OP_ATTENTION_BACK_Q + i - 1 : TENON_OP_ATTENTION, s));
        }
    }
}

static void list_features(check_list *list, uint32_t op, uint32_t type, int64_t queries,
                          int64_t cells) {
    enum { CAUSAL = TENON_ATTENTION_CAUSAL };
    static const setting features[] = {
        {.heads = 2, .key_heads = 2},
        {"causal", .heads = 3, .key_heads = 1, .params = {.flags = CAUSAL}},
        {"a window", .heads = 2, .key_heads = 1, .params = {.flags = CAUSAL, .window = 11}},
        {"ALiBi", .heads = 6, .key_heads = 2, .masked = true, .params = {.max_bias = 8}},
        {"a softcap", .heads = 1, .key_heads = 1, .params = {.softcap = 1.5f}},
        {"causal, NaN past the valid length", .heads = 2, .key_heads = 1, .valid_length = 5,
         .params = {.flags = CAUSAL}},
        {"every feature", .heads = 5, .key_heads = 1, .masked = true, .sunk = true,
         .valid_length = 33,
         .params = {.flags = CAUSAL, .max_bias = 4, .softcap = 3, .window = 20}},
    };
    for (size_t i = 0; i < COUNT(features); i++) {
        setting s = features[i];
        s.k_type = s.v_type = type;
        s.d = s.dv = op == TENON_OP_ATTENTION ? 64 : 8;
        s.queries = queries;
        s.cells = cells;
        s.batches = 1;
        check_add(list, attention(op, s));
    }
}

static double first_queries_masked(check_spot *spot) {
    return spot->at[1] < 14 ? -INFINITY : 0;
}

static double first_keys_lowest(check_spot *spot) {
    return spot->at[0] < 300 ? -FLT_MAX : 0;
}

/* As in a server's cache: another sequence's cells, then this one's, then spare ones. */
static double shared_cache(check_spot *spot) {
    int64_t cell = spot->at[0], query = spot->at[1];
    return (cell >= 3 && cell < 261) || cell > 297 + query ? -INFINITY : 0;
}

static double zeros_then_ones(check_spot *spot) {
    return spot->at[1] >= 14;
}

static double index_plus_cell(check_spot *spot) {
    return (double)(spot->at[0] + spot->at[1]);
}

static double index_plus_one(check_spot *spot) {
    return (double)spot->at[0] + 1;
}

static void list_known(check_list *list) {
    for (int i = 0; i < 4; i++) {
        setting s = usual(F16, i & 1 ? 512 : 64, 32, 256);
        s.note = "queries 0 to 13 see no key";
        s.heads = 1;
        s.masked = true;
        s.sunk = i & 2;
        check_case c = attention(TENON_OP_ATTENTION, s);
        c.tensors[V].value = fill_constant;
        c.tensors[V].low = 1;
        c.tensors[OUT + 1].value = first_queries_masked;
        c.tensors[OUT].known = s.sunk ? NULL : zeros_then_ones;
        check_add(list, c);
    }
    static const int64_t sizes[] = {40, 72, 88};
    for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
        check_case c = attention(TENON_OP_ATTENTION, usual(i % 2 ? F16 : F32, sizes[i / 2], 1, 3));
        c.note = "the mean of three values";
        c.tensors[Q].value = fill_constant;
        c.tensors[V].value = index_plus_cell;
        c.tensors[OUT].known = index_plus_one;
        check_add(list, c);
    }
}

/* Sequences have runs of neighbouring rows, some rows in common, and holes. */
static double paged_rows(check_spot *spot) {
    int64_t cell = spot->at[0], rows = (int64_t)spot->tensor->high;
    int64_t row = cell < 40 ? cell : cell < 100 ? cell * 7 + spot->at[1] : cell + 13 * spot->at[1];
    return cell % 53 == 5 ? (double)(-1 - cell % 2) : (double)(row % rows);
}

/* The cache has more rows than the table names, and they hold NaN. `shortest` is the least length,
 * or negative for no lengths. */
static check_case paged(setting s, int64_t shortest) {
    check_case c = attention(TENON_OP_ATTENTION, s);
    int64_t rows = s.cells + 9;
    for (int t = K; t <= V; t++) {
        c.tensors[t].shape[1] = rows + 3;
        c.tensors[t].shape[3] = 1;
        c.tensors[t].filled_rows = rows;
    }
    c.nodes->op = TENON_OP_PAGED_ATTENTION;
    c.nodes->inputs[5] =
        TENSOR(&c, I32, SHAPE(s.cells, s.batches), .value = paged_rows, .high = (double)rows);
    if (shortest >= 0) {
        c.nodes->inputs[6] = TENSOR(&c, I32, SHAPE(s.batches), .value = fill_whole,
                                    .low = (double)shortest, .high = (double)s.cells + 1);
    }
    return c;
}

static check_case make_paged(uint32_t op, uint32_t type, int64_t n) {
    (void)op;
    setting s = usual(type, 16, n ? 3 : 0, n);
    s.batches = 2;
    s.masked = n % 4 == 1;
    return paged(s, n % 3 ? 0 : -1);
}

static void list_paged(check_list *list) {
    check_add_op(list, make_paged, TENON_OP_PAGED_ATTENTION, 0);
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        for (int64_t queries = 1; queries <= 19 && check_is_quantized(type); queries += 18) {
            int64_t block = tenon_type(type)->block_length;
            check_add(list, paged(usual(type, block < 64 ? 64 : block, queries, 45), -1));
        }
    }
    for (int i = 0; i < 16; i++) {
        setting s = usual(i & 1 ? F16 : F32, 64, i & 2 ? 37 : 1, check_draw(list, 513, 600));
        s.batches = 3;
        s.heads = 4;
        s.key_heads = 2;
        s.masked = s.sunk = i & 4;
        s.params.flags = i & 8 ? TENON_ATTENTION_CAUSAL : 0;
        s.params.window = (i & 12) == 12 ? 100 : 0;
        s.params.softcap = i == 3 ? 2 : 0;
        s.params.max_bias = i == 5 ? 8 : 0;
        check_add(list, paged(s, (i & 12) == 4 ? -1 : 0));
    }
    for (int i = 0; i < 6; i++) {
        check_case c = paged(usual(F16, 32, i % 2 ? 37 : 1, 20), 20);
        c.note = i < 2 ? "a row is out of range" : "a length is out of range";
        c.status = TENON_OUT_OF_RANGE;
        check_tensor *wrong = &c.tensors[c.nodes->inputs[i < 2 ? 5 : 6]];
        wrong->value = fill_constant;
        wrong->low = i < 2 ? 32 : i < 4 ? 21 : -1;
        check_add(list, c);
    }
}

/* As llama.cpp keeps them without flash attention. */
static void list_transposed_values(check_list *list) {
    for (int i = 0; i < 8; i++) {
        setting s =
            usual(i & 1 ? F16 : F32, 64, i & 2 ? 37 : 1, i & 4 ? 512 : check_draw(list, 257, 300));
        s.note = "transposed values";
        s.masked = true;
        check_case c = attention(TENON_OP_ATTENTION, s);
        c.tensors[V].view = TRANSPOSED;
        c.tensors[OUT + 1].value = i & 4 ? shared_cache : fill_mask;
        check_add(list, c);
    }
}

void check_list_attention(check_list *list) {
    list_paged(list);
    list_transposed_values(list);
    check_add_op(list, make_attention, TENON_OP_ATTENTION, 0);
    list_head_sizes(list);
    check_add(list, attention(TENON_OP_ATTENTION, usual(F16, 16, 1, LONG_ROW)));
    list_cache_types(list);
    for (uint32_t type = F32; type <= F16; type++) {
        list_features(list, TENON_OP_ATTENTION, type, 1, check_draw(list, 257, 300));
        list_features(list, TENON_OP_ATTENTION, type, 19, check_draw(list, 65, 75));
    }
    for (int64_t queries = 1; queries <= 3; queries += 2) {
        setting grouped = usual(F16, 64, queries, 1031);
        grouped.heads = 17;
        grouped.params.flags = TENON_ATTENTION_CAUSAL;
        check_add(list, attention(TENON_OP_ATTENTION, grouped));
    }
    for (int64_t queries = 1; queries <= 33; queries += 32) {
        setting padded = usual(F32, 16, queries, 600);
        padded.note = "a mask of the lowest f32 over the first keys";
        padded.masked = true;
        check_case c = attention(TENON_OP_ATTENTION, padded);
        c.tensors[OUT + 1].value = first_keys_lowest;
        check_add(list, c);
    }
    for (size_t i = 0; i < 3 * COUNT(check_floats); i++) {
        setting s = usual(F16, 64, (const int[]){1, 3, 37}[i % 3], 530);
        s.note = "a causal mask with a gap and spare cells";
        s.masked = true;
        check_case c = attention(TENON_OP_ATTENTION, s);
        c.tensors[OUT + 1].type = check_floats[i / 3];
        c.tensors[OUT + 1].value = shared_cache;
        check_add(list, c);
    }
    for (int i = 0; i < 4; i++) {
        setting s = usual(i < 2 ? F16 : TENON_TYPE_Q8_0, 64, i % 2 ? 19 : 1, 300);
        s.note = "queries that rounding changes";
        check_case c = attention(TENON_OP_ATTENTION, s);
        c.tensors[Q].value = fill_uneven;
        check_add(list, c);
    }
    setting prompt = usual(F32, 16, 131, 131);
    prompt.params.flags = TENON_ATTENTION_CAUSAL;
    check_add(list, attention(TENON_OP_ATTENTION, prompt));
    check_add(list, attention(TENON_OP_ATTENTION, usual(F32, 64, 3, 0)));
    check_add_views(list, attention(TENON_OP_ATTENTION, usual(TENON_TYPE_Q8_0, 64, 3, 21)));
    list_known(list);

    for (uint32_t op = TENON_OP_ATTENTION_BACK_Q; op <= TENON_OP_ATTENTION_BACK_V; op++) {
        check_add_op(list, make_attention, op, 0);
        list_features(list, op, F32, 5, 37);
    }
}
