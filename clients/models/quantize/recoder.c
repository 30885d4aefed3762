#include "recoder.h"

#include "gather.h"
#include "schemes.h"
#include "support/failure.h"

#include <float.h>
#include <math.h>

enum { PIECE_VALUES = 1 << 20, CHECKED_TOGETHER = 64 };

tenon_status recoder_open(recoder *coder, tenon_context *context, int64_t values,
                          tenon_error *error) {
    coder->capacity = values > PIECE_VALUES ? values : PIECE_VALUES;
    TRY(bench_open(&coder->bench, context, error));
    TRY(bench_reserve(&coder->bench, &coder->decoded, coder->capacity));
    TRY(bench_reserve(&coder->bench, &coder->encoded, coder->capacity));
    return bench_reserve(&coder->bench, &coder->gathered, 2 * coder->capacity); /* for i64 */
}

void recoder_close(recoder *coder) {
    bench_close(&coder->bench);
    array_free(&coder->gathered);
    array_free(&coder->decoded);
    array_free(&coder->encoded);
}

static void change_values(const planned_tensor *tensor, float *values, int64_t count) {
    for (int64_t i = 0; tensor->change != NO_CHANGE && i < count; i++) {
        values[i] = tensor->change == ADD_ONE ? values[i] + 1 : -expf(values[i]);
    }
}

/* It has no early exit, so that it vectorises. */
static bool are_within(const float *values, float reach) {
    int within = 0;
    for (int i = 0; i < CHECKED_TOGETHER; i++) {
        within += fabsf(values[i]) <= reach;
    }
    return within == CHECKED_TOGETHER;
}

/* COPY lets a float be a NaN or overflow, and saturates a block's scale. */
static tenon_status check_values(const planned_tensor *tensor, const float *values, int64_t count,
                                 tenon_error *error) {
    float reach = tensor->type == tensor->source.type ? FLT_MAX : type_reach(tensor->type);
    int64_t at = 0;
    while (at + CHECKED_TOGETHER <= count && are_within(values + at, reach)) {
        at += CHECKED_TOGETHER;
    }
    while (at < count && fabsf(values[at]) <= reach) {
        at++;
    }
    if (at == count) {
        return TENON_OK;
    }
    if (isfinite(values[at])) {
        return TENON_FAIL(error, TENON_NOT_FINITE, "tensor %s holds %g, which is too large for %s",
                          tensor->source.name, (double)values[at], tenon_type(tensor->type)->name);
    }
    return TENON_FAIL(error, TENON_NOT_FINITE, "tensor %s holds %s", tensor->source.name,
                      isnan(values[at]) ? "a NaN" : "an infinity");
}

static tenon_status copy_gathered(recoder *coder, uint32_t type, const host_array *to,
                                  uint32_t to_type, int64_t length, int64_t rows) {
    workbench *bench = &coder->bench;
    TRY(bench_begin(bench));
    tenon_copy(bench->graph, bench_rows(bench, &coder->gathered, type, length, rows),
               bench_rows(bench, to, to_type, length, rows));
    return bench_run(bench);
}

static tenon_status decode_gathered(recoder *coder, const planned_tensor *tensor, uint32_t type,
                                    int64_t rows) {
    int64_t length = tensor->shape[0];
    TRY(copy_gathered(coder, type, &coder->decoded, TENON_TYPE_F32, length, rows));
    change_values(tensor, coder->decoded.memory, length * rows);
    return check_values(tensor, coder->decoded.memory, length * rows, coder->bench.error);
}

tenon_status recoder_decode(recoder *coder, const planned_tensor *tensor, int64_t first,
                            int64_t rows) {
    uint32_t type = gather_rows(tensor, first, rows, coder->gathered.memory).type;
    return decode_gathered(coder, tensor, type, rows);
}

static bool needs_search(const planned_tensor *tensor, const guide *hints) {
    return type_fitting(tensor->type) >= (hints->importance ? FITS_IF_GUIDED : FITS_ALWAYS);
}

tenon_status recoder_encode(recoder *coder, const planned_tensor *tensor, int64_t rows,
                            const guide *hints) {
    workbench *bench = &coder->bench;
    int64_t n = tensor->shape[0];
    TRY(bench_begin(bench));
    tenon_tensor *inputs[] = {
        bench_floats(bench, &coder->decoded, 0, n, rows),
        hints->importance ? bench_floats(bench, hints->importance, 0, n, 1) : NULL,
        hints->feedback ? bench_floats(bench, hints->feedback, 0, n, n) : NULL,
        hints->order ? bench_rows(bench, hints->order, TENON_TYPE_I32, n / 32, 1) : NULL};
    bool searches = needs_search(tensor, hints);
    tenon_graph_op(bench->graph, searches ? TENON_OP_ENCODE : TENON_OP_COPY, NULL, inputs,
                   searches ? 4 : 1,
                   tenon_tensor_name(bench_rows(bench, &coder->encoded, tensor->type, n, rows),
                                     tensor->source.name));
    return bench_run(bench);
}

/* Whether they are f16 or bf16, and below 2^15. Their bits say so sooner than decoding them does.
 */
static bool are_modest_halves(const uint16_t *values, uint32_t type, int64_t count) {
    enum { F16_BELOW_2_15 = 0x77ff, BF16_BELOW_2_15 = 0x46ff };
    if ((type != TENON_TYPE_F16 && type != TENON_TYPE_BF16) || count % CHECKED_TOGETHER != 0) {
        return false;
    }
    uint16_t room = 0x7fff - (type == TENON_TYPE_F16 ? F16_BELOW_2_15 : BF16_BELOW_2_15),
             carries = 0;
    for (; count > 0; values += CHECKED_TOGETHER, count -= CHECKED_TOGETHER) {
        for (int i = 0; i < CHECKED_TOGETHER; i++) {
            carries |= (uint16_t)((values[i] & 0x7fff) + room);
        }
    }
    return carries < 0x8000;
}

tenon_status recode_rows(recoder *coder, const planned_tensor *tensor, int64_t first, int64_t rows,
                         const guide *hints, const void **bytes) {
    int64_t length = tensor->shape[0];
    uint32_t type = gather_rows(tensor, first, rows, coder->gathered.memory).type;
    if (tenon_type_is_integer(tensor->type)) {
        *bytes = coder->gathered.memory;
        return TENON_OK;
    }
    bool is_kept = tensor->type == type && tensor->change == NO_CHANGE;
    *bytes = is_kept ? coder->gathered.memory : coder->encoded.memory;
    if (tensor->change == NO_CHANGE && !needs_search(tensor, hints) &&
        type_reach(tensor->type) >= 0x1p15f &&
        are_modest_halves(coder->gathered.memory, type, length * rows)) {
        return is_kept ? TENON_OK
                       : copy_gathered(coder, type, &coder->encoded, tensor->type, length, rows);
    }
    TRY(decode_gathered(coder, tensor, type, rows));
    return is_kept ? TENON_OK : recoder_encode(coder, tensor, rows, hints);
}
