#include "output.h"

#include "gguf/writer.h"
#include "overrides.h"
#include "support/failure.h"
#include "weighing.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

enum { QUANTIZATION_VERSION = 2 };

/* The other shards would be left useless. It is known by its own header, since it may go by another
 * name than its fellows, as in Hugging Face's cache. The writer judges a file that has no such
 * header. */
static tenon_status check_no_shard(const char *path, tenon_error *error) {
    mapping file = {0};
    gguf_header header = {0};
    tenon_error cause = TENON_INIT(tenon_error);
    tenon_status status = mapping_open(path, &file, &cause);
    status = status ? status : gguf_header_parse(&file, path, &header, &cause);
    const tenon_gguf_value *count = status ? NULL : gguf_header_find(&header, "split.count");
    bool is_shard = count && count->integer > 1;
    gguf_header_free(&header);
    mapping_close(&file);
    if (is_shard) {
        return TENON_FAIL(error, TENON_INVALID,
                          "%s is one shard of a split model, so it is not replaced", path);
    }
    return status == TENON_NO_MEMORY ? TENON_FAIL(error, status, "%s", cause.message) : TENON_OK;
}

static bool is_guided(const model_output *out) {
    return out->config.importance || out->config.flags & TENON_CONVERT_CALIBRATE;
}

static tenon_status check_target(const tenon_convert_config *config, tenon_error *error) {
    bool has_bits = config->target_bits > 0 && config->target_bits <= 64;
    if (config->type || config->flags != TENON_CONVERT_CALIBRATE ||
        (config->target_bytes ? config->target_bits != 0 : !has_bits)) {
        return TENON_FAIL(error, TENON_INVALID,
                          "a size is either bytes or up to 64 bits, needs calibration, and "
                          "excludes one type for all");
    }
    return TENON_OK;
}

tenon_status output_open(model_output *out, const tenon_convert_config *config,
                         tenon_error *error) {
    tenon_read_sized(&out->config, sizeof out->config, config);
    if (!out->config.input || !out->config.output) {
        return TENON_FAIL(error, TENON_INVALID, "an input and an output are required");
    }
    uint32_t flags = out->config.flags;
    if (flags & ~(uint32_t)(TENON_CONVERT_PURE | TENON_CONVERT_CALIBRATE)) {
        return TENON_FAIL(error, TENON_INVALID, "unknown conversion flags 0x%x", flags);
    }
    if (flags & TENON_CONVERT_CALIBRATE && out->config.importance) {
        return TENON_FAIL(error, TENON_INVALID,
                          "calibration has no use for an importance matrix: give one or the other");
    }
    TRY(output_is_sized(out) ? check_target(&out->config, error) : TENON_OK);
    /* With a size, this type is for the matrices that the model does not read. */
    TRY(scheme_find(output_is_sized(out) ? "q4_K" : out->config.type, &out->how, error));
    out->how =
        flags & TENON_CONVERT_PURE || output_is_sized(out) ? scheme_made_pure(out->how) : out->how;
    out->meter = (meter){&out->config, .error = error};
    TRY(out->config.importance ? importance_open(&out->importance, out->config.importance, error)
                               : TENON_OK);
    return check_no_shard(out->config.output, error);
}

void output_close(model_output *out) {
    tenon_gguf_writer_destroy(out->writer);
    recoder_close(&out->coder);
    importance_close(&out->importance);
    array_free(&out->row_importance);
    journal_close(&out->journal, out->is_finished);
    for (uint32_t i = 0; out->tensors && i < out->count; i++) {
        free(out->tensors[i].stack);
    }
    free(out->tensors);
}

void output_notice(const model_output *out, const char *format, ...) {
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (out->config.notice) {
        out->config.notice(out->config.user, message);
    }
}

void output_note_unseen(const model_output *out, int64_t count) {
    if (count > 0) {
        output_notice(
            out,
            "%" PRId64
            " experts' matrices saw no token, and are weighed by their layer's other experts",
            count);
    }
}

static void report_fallbacks(const model_output *out, uint32_t wanted) {
    uint32_t counts[TENON_TYPE_LIMIT] = {0};
    for (uint32_t i = 0; i < out->count; i++) {
        counts[out->tensors[i].type] += out->tensors[i].wanted_type == wanted;
    }
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        if (counts[type] && type != wanted) {
            output_notice(out, "%u %s written as %s, because rows are not whole %s blocks",
                          counts[type], counts[type] == 1 ? "matrix is" : "matrices are",
                          tenon_type(type)->name, tenon_type(wanted)->name);
        }
    }
}

tenon_status output_start(model_output *out, tenon_error *error) {
    mode_t withheld = 0;
    for (uint32_t i = 0; i < out->count; i++) {
        withheld |= mapping_withheld_modes(out->tensors[i].source.file);
    }
    return gguf_writer_create_private(out->config.output, withheld, &out->writer, error);
}

tenon_status output_choose(model_output *out, const model_outline *model, tenon_error *error) {
    const tenon_convert_config *config = &out->config;
    model_outline outline = *model;
    outline.is_guided = is_guided(out);
    TRY(choose_types(&out->how, &outline, out->tensors, out->count, error));
    TRY(override_types(config->tensor_types, config->tensor_type_count, out->tensors, out->count,
                       error));
    mix kind = out->how.mix;
    if (!outline.is_guided &&
        (kind == MIX_IQ1 || kind == MIX_IQ2 || kind == MIX_IQ2_S || kind == MIX_Q2_K_S)) {
        output_notice(
            out, "at so few bits a model is much better with calibration or an importance matrix");
    }
    return config->importance ? weighing_check(out, error) : TENON_OK;
}

void output_list(model_output *out) {
    if (out->how.mix != MIX_COPY) {
        tenon_gguf_set_u32(out->writer, "general.file_type", out->how.file_type);
    }
    tenon_gguf_set_u32(out->writer, "general.quantization_version", QUANTIZATION_VERSION);
    for (uint32_t i = 0; i < out->count; i++) {
        const planned_tensor *tensor = &out->tensors[i];
        tenon_gguf_add_tensor(out->writer, tensor->name, tensor->type, tensor->rank, tensor->shape);
    }
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        report_fallbacks(out, type);
    }
    if (out->how.type == TENON_TYPE_Q8_1 || out->how.type == TENON_TYPE_Q8_K) {
        output_notice(out, "llama.cpp cannot run %s weights; q8_0 runs there too",
                      tenon_type(out->how.type)->name);
    }
}

/* Zeros stand for an even importance, which still has every type searched for. */
static tenon_status recode_piece(model_output *out, const planned_tensor *tensor,
                                 const float *importances, int64_t first, int64_t rows,
                                 const void **bytes) {
    int64_t length = tensor->shape[0], row_bytes = tenon_row_bytes(tensor->type, length);
    if (journal_has(&out->journal, tensor->name)) {
        *bytes = out->coder.encoded.memory;
        return journal_read(&out->journal, tensor->name, (uint64_t)(first * row_bytes),
                            out->coder.encoded.memory, (uint64_t)(rows * row_bytes),
                            out->meter.error);
    }
    guide hints = {0};
    if (is_guided(out)) {
        TRY(bench_reserve(&out->coder.bench, &out->row_importance, length));
        float *row = out->row_importance.memory;
        for (int64_t i = 0; i < length; i++) {
            row[i] = importances ? importances[first / tensor->shape[1] * length + i] : 0;
        }
        hints.importance = &out->row_importance;
    }
    return recode_rows(&out->coder, tensor, first, rows, &hints, bytes);
}

static tenon_status write_rows(model_output *out, const planned_tensor *tensor,
                               const float *importances, double *done, double total) {
    int64_t length = tensor->shape[0];
    for (int64_t first = 0, left = planned_rows(tensor); left > 0;) {
        int64_t step = out->coder.capacity / length;
        int64_t together = tensor->source_shape[1] || importances
                               ? tensor->shape[1] - first % tensor->shape[1]
                               : left;
        int64_t rows = together < step ? together : step;
        const void *bytes;
        TRY(recode_piece(out, tensor, importances, first, rows, &bytes));
        TRY(tenon_gguf_write_data(out->writer, bytes, rows * tenon_row_bytes(tensor->type, length),
                                  out->meter.error));
        first += rows;
        left -= rows;
        *done += (double)(rows * length);
        TRY(meter_report(&out->meter, *done, total));
    }
    return TENON_OK;
}

tenon_status output_write(model_output *out, tenon_context *context, tenon_error *error) {
    double done = 0, total = 0;
    int64_t longest_row = 0;
    for (uint32_t i = 0; i < out->count; i++) {
        int64_t rows = planned_rows(&out->tensors[i]);
        int64_t length = rows ? out->tensors[i].shape[0] : 0;
        longest_row = length > longest_row ? length : longest_row;
        total += (double)(rows * length);
    }
    if (out->meter.total == 0) {
        out->meter.total = out->meter.length = total;
    }
    TRY(recoder_open(&out->coder, context, longest_row, error));
    for (const planned_tensor *t = out->tensors; t < out->tensors + out->count; t++) {
        importance own = {0};
        TRY(weighing_of(out, t, &own));
        tenon_status status = write_rows(out, t, own.values, &done, total);
        free(own.values);
        TRY(status);
    }
    return TENON_OK;
}

/* `checked` is the file that was last found unchanged. */
static tenon_status check_source(const planned_source *source, const mapping **checked,
                                 tenon_error *error) {
    if (!source->file || source->file == *checked) {
        return TENON_OK;
    }
    *checked = source->file;
    return mapping_check(source->file, error);
}

tenon_status output_finish(model_output *out, tenon_status status, tenon_error *error) {
    const mapping *checked = NULL;
    for (const planned_tensor *t = out->tensors; out->writer && t < out->tensors + out->count;
         t++) {
        TRY(check_source(&t->source, &checked, error));
        TRY(check_source(&t->exponents, &checked, error));
        for (int64_t i = 0; t->stack && i < t->shape[2]; i++) {
            TRY(check_source(&t->stack[i], &checked, error));
        }
    }
    TRY(importance_check(&out->importance, error));
    TRY(status);
    TRY(tenon_gguf_writer_finish(out->writer, error));
    out->is_finished = true;
    return TENON_OK;
}
