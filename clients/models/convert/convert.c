/* Checks everything that it can about a folder, and then streams it into a GGUF file. */
#include "manifest.h"
#include "pooling.h"
#include "support/failure.h"
#include "text/import.h"
#include "text/keys.h"

#include <sys/stat.h>
#include <tenon/models/convert.h>

typedef struct conversion {
    hub_model model;
    uint32_t longest_text; /* of an encoder, or 0 */
    checkpoint weights;
    model_output out;
} conversion;

static tenon_status check_folder(const char *folder, tenon_error *error) {
    struct stat about;
    if (stat(folder, &about) != 0) {
        return fail_system(error, "open the folder", folder);
    }
    if (!S_ISDIR(about.st_mode)) {
        return TENON_FAIL(error, TENON_INVALID,
                          "%s is a file: give the folder that holds config.json", folder);
    }
    return TENON_OK;
}

static tenon_status write_metadata(conversion *job, tenon_error *error) {
    tenon_gguf_writer *writer = job->out.writer;
    settings_write(job->model.kind, &job->model.settings, writer);
    write_scaling(&job->model.scaling, job->model.kind, writer);
    if (job->longest_text) {
        tenon_gguf_set_u32(writer, KEY_LONGEST_TEXT, job->longest_text);
    }
    tenon_error fault = TENON_INIT(tenon_error);
    tenon_status status =
        import_tokenizer(job->out.config.input, job->model.settings.vocabulary, writer, &fault);
    if (status == TENON_NOT_FOUND) {
        tenon_gguf_set_string(writer, "tokenizer.ggml.model", "none");
        output_notice(&job->out,
                      "the folder has no tokenizer, so the model will take token ids but not text");
        return TENON_OK;
    }
    return status == TENON_OK ? status : TENON_FAIL(error, status, "%s", fault.message);
}

static tenon_status list_tensors(conversion *job, tenon_error *error) {
    const model_settings *s = &job->model.settings;
    const model_outline outline = {job->model.kind->name, s->layers, s->experts,
                                   .heads_per_key = s->heads / s->kv_heads};
    TRY(output_choose(&job->out, &outline, error));
    output_list(&job->out);
    if (has_divisors(&job->model.scaling)) {
        int64_t pairs = s->rope.dimensions / 2;
        tenon_gguf_add_tensor(job->out.writer, "rope_freqs.weight", TENON_TYPE_F32, 1, &pairs);
    }
    return TENON_OK;
}

static tenon_status write_rope_divisors(conversion *job, tenon_error *error) {
    int64_t dimensions = job->model.settings.rope.dimensions;
    for (int64_t pair = 0; pair < dimensions / 2; pair++) {
        float divisor = rope_divisor(&job->model.scaling, pair, dimensions);
        TRY(tenon_gguf_write_data(job->out.writer, &divisor, sizeof divisor, error));
    }
    return TENON_OK;
}

static tenon_status run(conversion *job, tenon_context *context, tenon_error *error) {
    const tenon_convert_config *config = &job->out.config;
    TRY(check_folder(config->input, error));
    TRY(hub_model_read(config->input, &job->model, error));
    if (job->model.settings.is_encoder) {
        TRY(read_pooling(config->input, &job->model.settings, &job->longest_text, error));
    }
    TRY(checkpoint_open(config->input, &job->weights, error));
    TRY(manifest_build(&job->model, &job->weights, &job->out, error));
    TRY(output_start(&job->out, error));
    TRY(write_metadata(job, error));
    TRY(list_tensors(job, error));
    TRY(output_write(&job->out, context, error));
    return has_divisors(&job->model.scaling) ? write_rope_divisors(job, error) : TENON_OK;
}

tenon_status tenon_convert(tenon_context *context, const tenon_convert_config *config,
                           tenon_error *error) {
    conversion job = {0};
    tenon_status status = output_open(&job.out, config, error);
    if (status == TENON_OK && job.out.config.flags & TENON_CONVERT_CALIBRATE) {
        status = TENON_FAIL(error, TENON_INVALID, "calibration takes a GGUF file: convert first");
    }
    status = status == TENON_OK ? run(&job, context, error) : status;
    status = output_finish(&job.out, status, error);
    output_close(&job.out);
    checkpoint_close(&job.weights);
    return on_one_line(status, error);
}
