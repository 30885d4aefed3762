/* Streams a GGUF file into one of another type. */
#include "calibrate/calibration.h"
#include "gguf/header.h"
#include "output.h"
#include "support/failure.h"

#include <stdlib.h>

/* 0 if it is absent, or is given for each layer. */
static uint32_t read_size(const tenon_gguf *from, const char *kind, const char *name) {
    char key[TENON_GGUF_MAX_NAME + 1];
    uint32_t value = 0;
    snprintf(key, sizeof key, "%s.%s", kind, name);
    tenon_gguf_get_u32(from, key, &value, NULL);
    return value;
}

static model_outline read_outline(const tenon_gguf *from) {
    const char *kind = "";
    tenon_gguf_get_string(from, "general.architecture", &kind, NULL);
    uint32_t key_heads = read_size(from, kind, "attention.head_count_kv");
    return (model_outline){
        .architecture = kind,
        .layers = read_size(from, kind, "block_count"),
        .experts = read_size(from, kind, "expert_count"),
        .heads_per_key = key_heads ? read_size(from, kind, "attention.head_count") / key_heads : 1,
    };
}

static tenon_status plan_tensors(model_output *out, const tenon_gguf *from, tenon_error *error) {
    out->count = tenon_gguf_describe(from)->tensor_count;
    out->tensors = calloc(out->count + 1, sizeof *out->tensors);
    if (!out->tensors) {
        return fail_memory(error, out->config.input);
    }
    for (uint32_t i = 0; i < out->count; i++) {
        const tenon_gguf_tensor *source = tenon_gguf_tensor_at(from, i);
        if (!tenon_type(source->type)) {
            return TENON_FAIL(error, TENON_UNSUPPORTED, "%s: tensor %s has the unknown type %u",
                              out->config.input, source->name, source->type);
        }
        planned_tensor *tensor = &out->tensors[i];
        *tensor = (planned_tensor){
            .rank = source->rank,
            .type = source->type,
            .source = {source->name, source->type, gguf_shard_file(from, source->shard),
                       source->data, source->bytes, .is_little_endian = false},
        };
        snprintf(tensor->name, sizeof tensor->name, "%s", source->name);
        memcpy(tensor->shape, source->shape, sizeof tensor->shape);
    }
    return TENON_OK;
}

static void report_sources(const model_output *out) {
    bool has_matrices = false;
    bool quantizes_again = false;
    for (const planned_tensor *t = out->tensors; t < out->tensors + out->count; t++) {
        has_matrices |= is_weight_matrix(t);
        quantizes_again |= t->type != t->source.type && !tenon_type_is_float(t->type) &&
                           !tenon_type_is_float(t->source.type);
    }
    if (!has_matrices && out->how.type != TENON_TYPE_F32) {
        output_notice(out, "the input has no weight matrices, so its tensors keep their types");
    }
    if (quantizes_again) {
        output_notice(out, "the input is already quantized; a float one gives a better result");
    }
}

static tenon_status calibrate(calibration *c) {
    TRY(output_is_sized(c->out) ? check_size(c) : TENON_OK);
    report_sources(c->out);
    TRY(calibration_start(c));
    TRY(output_is_sized(c->out) ? fit_size(c) : TENON_OK);
    output_list(c->out);
    return calibrate_layers(c);
}

static bool needs_calibration(const model_output *out) {
    bool has_work = output_is_sized(out);
    for (uint32_t i = 0; i < out->count; i++) {
        has_work |= is_searched(&out->tensors[i]);
    }
    if (out->config.flags & TENON_CONVERT_CALIBRATE && !has_work) {
        output_notice(out, "no matrix gets new blocks to choose, so there is nothing to calibrate");
    }
    return out->config.flags & TENON_CONVERT_CALIBRATE && has_work;
}

static tenon_status run(model_output *out, const tenon_gguf *from, tenon_context *context,
                        tenon_error *error) {
    const model_outline model = read_outline(from);
    TRY(plan_tensors(out, from, error));
    TRY(output_start(out, error));
    tenon_gguf_copy_metadata(out->writer, from);
    TRY(output_choose(out, &model, error));
    if (needs_calibration(out)) {
        calibration c = {0};
        tenon_status status = calibration_open(&c, out, from, context, error);
        status = status ? status : calibrate(&c);
        calibration_close(&c);
        TRY(status);
    } else {
        report_sources(out);
        output_list(out);
    }
    return output_write(out, context, error);
}

tenon_status tenon_quantize(tenon_context *context, const tenon_convert_config *config,
                            tenon_error *error) {
    model_output out = {0};
    tenon_gguf *from = NULL;
    tenon_status status = output_open(&out, config, error);
    status = status == TENON_OK ? tenon_gguf_open(out.config.input, &from, error) : status;
    status = status == TENON_OK ? run(&out, from, context, error) : status;
    status = output_finish(&out, status, error);
    output_close(&out);
    tenon_gguf_close(from);
    return on_one_line(status, error);
}
