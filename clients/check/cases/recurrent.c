/* Cases of the recurrences, which are in f32 alone. */
#include "../case.h"

#include <math.h>

enum { STORED_STATES = 3 };

static check_case scan_of(int64_t heads, int64_t s, int64_t d, int64_t groups, int64_t decays,
                          int64_t tokens, int64_t batches) {
    check_case c = {0};
    int states = TENSOR(&c, F32, SHAPE(s, d, heads, STORED_STATES));
    int x = TENSOR(&c, F32, SHAPE(d, heads, tokens, batches));
    int dt = TENSOR(&c, F32, SHAPE(heads, tokens, batches), .low = -4, .high = 3);
    int a = TENSOR(&c, F32, SHAPE(decays, heads), .low = -2, .high = -0.05);
    int b = TENSOR(&c, F32, SHAPE(s, groups, tokens, batches));
    int readout = check_add_like(&c, b, INPUT);
    int ids = TENSOR(&c, I32, SHAPE(batches), .value = fill_distinct, .high = STORED_STATES);
    int out = TENSOR(&c, F32, SHAPE(d * heads * batches * (tokens + s)), .role = OUTPUT);
    NODE(&c, TENON_OP_SSM_SCAN, out, states, x, dt, a, b, readout, ids);
    return c;
}

static check_case ssm_scan(int64_t s, int64_t d, int64_t groups, int64_t decays, int64_t tokens,
                           int64_t batches) {
    return scan_of(4, s, d, groups, decays, tokens, batches);
}

static check_case wkv6(int64_t s, int64_t tokens, int64_t batches) {
    enum { HEADS = 3 };
    check_case c = {0};
    int k = TENSOR(&c, F32, SHAPE(s, HEADS, tokens * batches));
    int v = check_add_like(&c, k, INPUT);
    int r = check_add_like(&c, k, INPUT);
    int first = TENSOR(&c, F32, SHAPE(s, HEADS));
    int decay = TENSOR(&c, F32, SHAPE(s, HEADS, tokens * batches), .low = 0.1, .high = 1);
    int states = TENSOR(&c, F32, SHAPE(s, s, HEADS, batches));
    int out = TENSOR(&c, F32, SHAPE(s * HEADS * batches * (tokens + s)), .role = OUTPUT);
    NODE(&c, TENON_OP_RWKV_WKV6, out, k, v, r, first, decay, states);
    return c;
}

static check_case wkv7(int64_t s, int64_t tokens, int64_t batches) {
    enum { HEADS = 3 };
    check_case c = {0};
    double small = 1 / (1 + (double)s / 4); /* or the state would grow */
    int r = TENSOR(&c, F32, SHAPE(s, HEADS, tokens * batches));
    int decay = TENSOR(&c, F32, SHAPE(s, HEADS, tokens * batches), .low = 0.1, .high = 1);
    int k = check_add_like(&c, r, INPUT);
    int v = check_add_like(&c, r, INPUT);
    int a = TENSOR(&c, F32, SHAPE(s, HEADS, tokens * batches), .low = -small, .high = small);
    int b = check_add_like(&c, r, INPUT);
    int states = TENSOR(&c, F32, SHAPE(s, s, HEADS, batches));
    int out = TENSOR(&c, F32, SHAPE(s * HEADS * batches * (tokens + s)), .role = OUTPUT);
    NODE(&c, TENON_OP_RWKV_WKV7, out, r, decay, k, v, a, b, states);
    return c;
}

static check_case gated_delta(int64_t s, int64_t d, int64_t gates, int64_t tokens,
                              int64_t batches) {
    enum { HEADS = 4 };
    check_case c = {0};
    double unit = 1.5 / sqrt((double)s); /* keys have a length of about 1 */
    int q = TENSOR(&c, F32, SHAPE(s, 2, tokens, batches == 4 ? 2 : batches));
    int k = check_add_like(&c, q, INPUT);
    c.tensors[k].low = -unit;
    c.tensors[k].high = unit;
    int v = TENSOR(&c, F32, SHAPE(d, HEADS, tokens, batches));
    int gate = TENSOR(&c, F32, SHAPE(gates, HEADS, tokens, batches), .low = -1, .high = -0.001);
    int beta = TENSOR(&c, F32, SHAPE(1, HEADS, tokens, batches), .high = 1);
    int states = TENSOR(&c, F32, SHAPE(s, d, HEADS, batches));
    int out = TENSOR(&c, F32, SHAPE(d * HEADS * batches * (tokens + s)), .role = OUTPUT);
    NODE(&c, TENON_OP_GATED_DELTA, out, q, k, v, gate, beta, states);
    return c;
}

/* `values` is the size of all the final states. */
static check_case with_snapshots(check_case c, uint32_t snapshots, int64_t values) {
    c.note = "snapshots";
    c.nodes->params.recurrence = PARAMS(tenon_recurrence_params, .snapshots = snapshots);
    check_result(&c)->shape[0] += snapshots * values;
    return c;
}

static void list_gated_deltas(check_list *list) {
    for (int i = 0; i < 2; i++) { /* one gate for a head, and one for each channel */
        check_add(list, gated_delta(128, 128, i ? 128 : 1, 1, 2));
        check_add(list, gated_delta(64, 40, i ? 64 : 1, check_draw(list, 33, 70), 1));
        check_add(list, gated_delta(19, 5, i ? 19 : 1, 3, 4));
        check_add(list, with_snapshots(gated_delta(16, 35, i ? 16 : 1, 5, 2), i ? 4 : 2,
                                       16L * 35 * 4 * 2));
        check_case c = gated_delta(32, 32, i ? 32 : 1, 20, 1);
        c.note = "gates that erase the state";
        c.tensors[4].low = -200;
        check_add(list, c);
    }
    check_add(list, gated_delta(9, 3, 1, 0, 2));
    check_add(list, gated_delta(9, 3, 1, 2, 0));
    check_add_views(list, gated_delta(17, 9, 17, 3, 2));
}

void check_list_recurrent(check_list *list) {
    check_add(list, ssm_scan(16, 1, 1, 16, check_draw(list, 9, 33), 2)); /* as in Mamba */
    check_add(list, ssm_scan(128, 16, 2, 1, 5, 2));                      /* as in Mamba 2 */
    check_add(list, ssm_scan(check_draw(list, 3, 40), 3, 4, 1, 1, 3));
    check_add(list, ssm_scan(9, 3, 2, 9, 0, 2));
    check_add(list, ssm_scan(9, 3, 2, 9, 2, 0));
    check_add_views(list, ssm_scan(17, 3, 2, 17, 5, 2));

    check_add(list, scan_of(134, 5, 1, 2, 1, 3, 2));
    check_add_views(list, scan_of(70, 16, 1, 1, 16, 3, 2));

    for (int i = 0; i < 4; i++) {
        check_case c = ssm_scan(16, 1 + i / 2, 1, 1, 3, 1);
        c.note = "steps past exp's range";
        c.tensors[3].low = i % 2 ? -200 : 90;
        c.tensors[3].high = i % 2 ? -90 : 200;
        check_add(list, c);

        c = ssm_scan(16, 1 + i / 2, 1, 1, 3, 1);
        c.note = "a state is out of range";
        c.status = TENON_OUT_OF_RANGE;
        c.tensors[7].value = fill_constant;
        c.tensors[7].low = i % 2 ? -1 : STORED_STATES;
        check_add(list, c);
    }

    check_add(list, wkv6(64, check_draw(list, 2, 9), 2));
    check_add(list, wkv6(check_draw(list, 3, 40), 1, 3));
    check_add(list, wkv6(9, 0, 2));
    check_add(list, wkv6(0, 2, 2));
    check_add_views(list, wkv6(17, 3, 2));

    check_add(list, wkv7(64, check_draw(list, 2, 9), 2));
    check_add(list, wkv7(64, 1, 2));
    check_add(list, wkv7(check_draw(list, 3, 40), 1, 3));
    check_add(list, wkv7(9, 0, 2));
    check_add_views(list, wkv7(17, 3, 2));

    check_add(list, with_snapshots(ssm_scan(32, 5, 2, 1, 4, 2), 3, 32L * 5 * 4 * 2));
    check_add(list, with_snapshots(ssm_scan(9, 1, 2, 9, 6, 3), 2, 9L * 4 * 3));
    list_gated_deltas(list);
}
