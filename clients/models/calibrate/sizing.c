/* Every matrix starts at its smallest type. Bytes then go, a change at a time, to wherever they buy
 * most. */
#include "survey.h"

#include "support/failure.h"

#include <math.h>
#include <stdlib.h>

enum { ADDED_KEY_BYTES = 512 }; /* more than the keys that quantizing adds */

static double stored_bytes(const calibration *c, const planned_tensor *tensor, uint32_t type) {
    double alignment = tenon_gguf_describe(c->model->weights.gguf)->alignment;
    double bytes = (double)planned_bytes(tensor, type);
    return c->out->config.target_bytes ? ceil(bytes / alignment) * alignment : bytes;
}

typedef struct tally {
    double header_bytes, tensor_bytes, values;
} tally;

static tally count_bytes(const calibration *c) {
    tally sum = {.header_bytes = (double)tenon_gguf_describe(c->model->weights.gguf)->file_bytes +
                                 ADDED_KEY_BYTES};
    for (const planned_tensor *t = c->out->tensors; t < c->out->tensors + c->out->count; t++) {
        sum.header_bytes -= (double)t->source.bytes;
        sum.tensor_bytes += stored_bytes(c, t, t->type);
        sum.values += (double)(planned_rows(t) * t->shape[0]);
    }
    return sum;
}

static double bytes_left(const calibration *c) {
    const tenon_convert_config *config = &c->out->config;
    tally sum = count_bytes(c);
    return (config->target_bytes ? (double)config->target_bytes - sum.header_bytes
                                 : config->target_bits * sum.values / 8) -
           sum.tensor_bytes;
}

tenon_status check_size(calibration *c) {
    for (uint32_t i = 0; i < c->out->count; i++) {
        planned_tensor *t = &c->out->tensors[i];
        c->wanted[i] = is_weight_matrix(t) && !t->is_overridden && c->model->weights.buffers[i] &&
                       t->shape[0] % 32 == 0;
        if (c->wanted[i]) {
            t->type = t->wanted_type = type_for_rows(choices[0], t->shape[0]);
        }
    }
    if (bytes_left(c) >= 0) {
        return TENON_OK;
    }
    tally sum = count_bytes(c);
    return TENON_FAIL(c->bench->error, TENON_OUT_OF_RANGE,
                      "%s cannot be made so small: the least is %.1f MB, or %.2f bits a weight",
                      c->out->config.input, ceil((sum.header_bytes + sum.tensor_bytes) / 1e5) / 10,
                      ceil(800 * sum.tensor_bytes / sum.values) / 100);
}

/* Keeping the source's type costs nothing. */
static double cost_of(const costs *own, const planned_tensor *tensor, uint32_t type) {
    for (int i = 0; type != tensor->source.type && i < CHOICES; i++) {
        if (choices[i] == type) {
            return own->of[i];
        }
    }
    return 0;
}

/* Makes the change that gains most for each byte and fits, if there is one. */
static bool improve(const calibration *c, const costs *all) {
    double left = bytes_left(c), best_rate = 0;
    planned_tensor *best = NULL;
    uint32_t best_type = 0;
    for (uint32_t i = 0; i < c->out->count; i++) {
        planned_tensor *t = &c->out->tensors[i];
        for (int k = 0; all[i].is_known && k <= CHOICES; k++) {
            uint32_t type = k < CHOICES ? choices[k] : t->source.type;
            double gain = cost_of(&all[i], t, t->type) - cost_of(&all[i], t, type);
            double bytes =
                gain > 0 ? stored_bytes(c, t, type) - stored_bytes(c, t, t->type) : INFINITY;
            if (bytes <= left && gain / fmax(bytes, 1e-6) > best_rate) {
                best_rate = gain / fmax(bytes, 1e-6);
                best = t;
                best_type = type;
            }
        }
    }
    if (best) {
        best->type = best->wanted_type = best_type;
    }
    return best;
}

/* The file is named for the type that holds most values. */
static void name_file(model_output *out) {
    int64_t values[TENON_TYPE_LIMIT] = {0};
    for (const planned_tensor *t = out->tensors; t < out->tensors + out->count; t++) {
        values[t->type] += is_weight_matrix(t) ? planned_rows(t) * t->shape[0] : 0;
        out->how.type = values[t->type] > values[out->how.type] ? t->type : out->how.type;
    }
    out->how = scheme_made_pure(out->how);
}

static tenon_status find_costs(calibration *c, costs *all) {
    static const char name[] = "the survey";
    journal *log = &c->out->journal;
    if (journal_has(log, name)) {
        start_part(c, MEASURING_OUTPUT);
        start_part(c, SURVEYING);
        return journal_read(log, name, 0, all, c->out->count * sizeof *all, c->bench->error);
    }
    TRY(survey_model(c, all));
    return journal_add(log, name, all, c->out->count * sizeof *all, c->bench->error);
}

tenon_status fit_size(calibration *c) {
    costs *all = calloc(c->out->count, sizeof *all);
    tenon_status status = all ? find_costs(c, all) : fail_memory(c->bench->error, "the survey");
    while (status == TENON_OK && improve(c, all)) {
    }
    name_file(c->out);
    free(all);
    return status;
}
