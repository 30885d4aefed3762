#include "output.h"

#include "gguf/writer.h"
#include "support/failure.h"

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

tenon_status output_open(model_output *out, const tenon_convert_config *config,
                         tenon_error *error) {
    tenon_read_sized(&out->config, sizeof out->config, config);
    if (!out->config.input || !out->config.output) {
        return TENON_FAIL(error, TENON_INVALID, "an input and an output are required");
    }
    TRY(scheme_find(out->config.type, &out->how, error));
    if (out->config.flags & ~(uint32_t)TENON_CONVERT_PURE) {
        return TENON_FAIL(error, TENON_INVALID, "unknown conversion flags 0x%x", out->config.flags);
    }
    out->how = out->config.flags & TENON_CONVERT_PURE ? scheme_made_pure(out->how) : out->how;
    return check_no_shard(out->config.output, error);
}

void output_close(model_output *out) {
    tenon_gguf_writer_destroy(out->writer);
    recoder_close(&out->coder);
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

tenon_status output_list(model_output *out, const model_outline *model, tenon_error *error) {
    TRY(choose_types(&out->how, model, out->tensors, out->count, error));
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
    return TENON_OK;
}

static tenon_status write_tensor(model_output *out, const planned_tensor *tensor, uint64_t *done,
                                 uint64_t total, tenon_error *error) {
    const tenon_convert_config *config = &out->config;
    int64_t length = tensor->shape[0];
    for (int64_t first = 0, left = planned_rows(tensor); left > 0;) {
        int64_t step = out->coder.capacity / length;
        int64_t together =
            tensor->source_shape[1] ? tensor->shape[1] - first % tensor->shape[1] : left;
        int64_t rows = together < step ? together : step;
        const void *bytes;
        TRY(recode_rows(&out->coder, tensor, first, rows, &bytes, error));
        TRY(tenon_gguf_write_data(out->writer, bytes, rows * tenon_row_bytes(tensor->type, length),
                                  error));
        first += rows;
        left -= rows;
        *done += rows * length;
        if (config->progress && config->progress(config->user, *done, total)) {
            return TENON_FAIL(error, TENON_CANCELLED, "the conversion was cancelled");
        }
    }
    return TENON_OK;
}

tenon_status output_write(model_output *out, tenon_context *context, tenon_error *error) {
    uint64_t done = 0;
    uint64_t total = 0;
    int64_t longest_row = 0;
    for (uint32_t i = 0; i < out->count; i++) {
        int64_t rows = planned_rows(&out->tensors[i]);
        int64_t length = rows ? out->tensors[i].shape[0] : 0;
        longest_row = length > longest_row ? length : longest_row;
        total += rows * length;
    }
    TRY(recoder_open(&out->coder, context, longest_row, error));
    for (uint32_t i = 0; i < out->count; i++) {
        TRY(write_tensor(out, &out->tensors[i], &done, total, error));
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
    return status ? status : tenon_gguf_writer_finish(out->writer, error);
}
