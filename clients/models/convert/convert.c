/* Checks everything that it can about a folder, and then streams it into a GGUF file. */
#include "gguf/failure.h"
#include "recoder.h"
#include "text/import.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <tenon/models/convert.h>

typedef struct conversion {
    tenon_convert_config config;
    model_settings model;
    checkpoint weights;
    manifest list;
    recoder coder;
    tenon_gguf_writer *writer;
    uint64_t values_done;
} conversion;

/* The value of general.file_type, or -1 for a type that convert does not write. */
static int file_type(uint32_t type) {
    switch (type) {
    case TENON_TYPE_F32:
        return 0;
    case TENON_TYPE_F16:
        return 1;
    case TENON_TYPE_Q4_0:
        return 2;
    case TENON_TYPE_Q8_0:
        return 7;
    case TENON_TYPE_BF16:
        return 32;
    default:
        return -1;
    }
}

int32_t tenon_convert_writes(uint32_t type) {
    return file_type(type) >= 0;
}

static tenon_status check_request(const tenon_convert_config *config, tenon_error *error) {
    if (!config->folder || !config->output) {
        return TENON_FAIL(error, TENON_INVALID, "convert needs a folder and an output");
    }
    if (!tenon_convert_writes(config->type)) {
        const tenon_type_info *type = tenon_type(config->type);
        return TENON_FAIL(error, TENON_INVALID,
                          "convert writes f32, f16, bf16, q8_0 or q4_0, not %s",
                          type ? type->name : "an unknown type");
    }
    struct stat about;
    if (stat(config->folder, &about) != 0) {
        return fail_system(error, "open the folder", config->folder);
    }
    if (!S_ISDIR(about.st_mode)) {
        return TENON_FAIL(error, TENON_INVALID,
                          "%s is a file: give the folder that holds config.json", config->folder);
    }
    return TENON_OK;
}

static void notify(const conversion *job, const char *message) {
    if (job->config.notice) {
        job->config.notice(job->config.user, message);
    }
}

static tenon_status report_progress(const conversion *job, tenon_error *error) {
    const tenon_convert_config *config = &job->config;
    if (config->progress && config->progress(config->user, job->values_done, job->list.values)) {
        return TENON_FAIL(error, TENON_CANCELLED, "the conversion was cancelled");
    }
    return TENON_OK;
}

static tenon_status write_metadata(conversion *job, tenon_error *error) {
    enum { QUANTIZATION_VERSION = 2 };
    tenon_gguf_set_string(job->writer, "general.architecture", job->model.family->architecture);
    tenon_gguf_set_u32(job->writer, "general.file_type", file_type(job->config.type));
    tenon_gguf_set_u32(job->writer, "general.quantization_version", QUANTIZATION_VERSION);
    settings_write(&job->model, job->writer);
    tenon_error fault = TENON_INIT(tenon_error);
    tenon_status status = import_tokenizer(
        job->config.folder, job->model.extents[EXTENT_VOCABULARY], job->writer, &fault);
    if (status == TENON_NOT_FOUND) {
        tenon_gguf_set_string(job->writer, "tokenizer.ggml.model", "none");
        notify(job, "the folder has no tokenizer, so the model will take token ids but not text");
        return TENON_OK;
    }
    return status == TENON_OK ? status : TENON_FAIL(error, status, "%s", fault.message);
}

static void list_tensors(conversion *job) {
    for (uint32_t i = 0; i < job->list.count; i++) {
        const manifest_entry *entry = &job->list.entries[i];
        tenon_gguf_add_tensor(job->writer, entry->name, entry->type, entry->rank, entry->shape);
    }
    if (job->model.rope.scaling == SCALING_LLAMA3) {
        int64_t pairs = job->model.extents[EXTENT_HEAD] / 2;
        tenon_gguf_add_tensor(job->writer, "rope_freqs.weight", TENON_TYPE_F32, 1, &pairs);
    }
    if (job->list.untied) {
        notify(job, "config.json ties the embeddings, but lm_head.weight differs and is kept");
    }
    if (job->list.unquantized) {
        char message[128];
        snprintf(message, sizeof message,
                 "%u matrices are written as f16, because their rows are not whole %s blocks",
                 job->list.unquantized, tenon_type(job->config.type)->name);
        notify(job, message);
    }
}

static tenon_status write_tensor(conversion *job, const manifest_entry *entry, tenon_error *error) {
    int64_t length = entry->shape[0];
    int64_t step = job->coder.capacity / length;
    for (int64_t first = 0; first < entry->shape[1]; first += step) {
        int64_t rows = entry->shape[1] - first < step ? entry->shape[1] - first : step;
        TRY(recode_rows(&job->coder, entry, first, rows, error));
        TRY(tenon_gguf_write_data(job->writer, job->coder.staging,
                                  rows * tenon_row_bytes(entry->type, length), error));
        job->values_done += rows * length;
        TRY(report_progress(job, error));
    }
    return TENON_OK;
}

static tenon_status write_rope_divisors(conversion *job, tenon_error *error) {
    int64_t head_size = job->model.extents[EXTENT_HEAD];
    for (int64_t pair = 0; pair < head_size / 2; pair++) {
        float divisor = rope_llama3_divisor(&job->model.rope, pair, head_size);
        TRY(tenon_gguf_write_data(job->writer, &divisor, sizeof divisor, error));
    }
    return TENON_OK;
}

static tenon_status run(conversion *job, tenon_context *context, tenon_error *error) {
    const tenon_convert_config *config = &job->config;
    TRY(check_request(config, error));
    TRY(settings_read(config->folder, &job->model, error));
    TRY(checkpoint_open(config->folder, &job->weights, error));
    TRY(manifest_build(&job->model, &job->weights, config->type, config->folder, &job->list,
                       error));
    TRY(recoder_open(&job->coder, context, &job->list, error));
    TRY(tenon_gguf_writer_create(config->output, &job->writer, error));
    TRY(write_metadata(job, error));
    list_tensors(job);
    for (uint32_t i = 0; i < job->list.count; i++) {
        TRY(write_tensor(job, &job->list.entries[i], error));
    }
    if (job->model.rope.scaling == SCALING_LLAMA3) {
        TRY(write_rope_divisors(job, error));
    }
    return tenon_gguf_writer_finish(job->writer, error);
}

tenon_status tenon_convert(tenon_context *context, const tenon_convert_config *config,
                           tenon_error *error) {
    conversion job = {0};
    tenon_read_sized(&job.config, sizeof job.config, config);
    tenon_status status = run(&job, context, error);
    tenon_gguf_writer_destroy(job.writer);
    recoder_close(&job.coder);
    free(job.list.entries);
    checkpoint_close(&job.weights);
    return on_one_line(status, error);
}
