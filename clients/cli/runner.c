#include "runner.h"

#include "support/failure.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

cli_option cli_count_option(const char *name, const char *aliases, const char *help, int64_t low,
                            int64_t *count) {
    return (cli_option){name,
                        aliases,
                        "N",
                        help,
                        .integer = count,
                        .low = (double)low,
                        .high = TENON_MODEL_MAX_DIMENSION};
}

cli_option cli_runner_option(cli_runner *runner, int index) {
    cli_option model = cli_model_option(&runner->path);
    model.unless = &runner->repository;
    const cli_option options[CLI_RUNNER_OPTION_COUNT] = {
        model,
        cli_threads_option(&runner->threads),
        cli_count_option("batch-size", "b", "most tokens computed together (default: 512)", 1,
                         &runner->batch),
        {"cache-type-k", "ctk", "TYPE", "type of the cached keys (default: f16)",
         .type = &runner->key_type},
        {"cache-type-v", "ctv", "TYPE", "type of the cached values (default: f16)",
         .type = &runner->value_type},
        {"n-gpu-layers", "ngl gpu-layers", "N", "most layers on GPUs (default: auto, all that fit)",
         .integer = &runner->gpu_layers, .low = -2, .high = INT32_MAX, .words = "auto all"},
        {"flash-attn", "fa", "MODE", "on, off or auto; attention is one fused op in any case",
         .words = "on off auto 1 0 -1 true false enabled disabled"},
    };
    return options[index];
}

cli_option cli_source_option(cli_runner *runner, int index) {
    const cli_option options[] = {
        {"hf-repo", "hf hfr", "REPO", "OWNER/NAME[:TYPE] on Hugging Face, in place of -m",
         .text = &runner->repository},
        {"lora", NULL, "FILE", "a GGUF adapter; may be repeated", .list = &runner->adapters},
        {"lora-scaled", NULL, "PAIR", "FILE:SCALE, an adapter at that strength",
         .list = &runner->scaled_adapters},
    };
    return options[index];
}

static tenon_status add_adapter(cli_runner *runner, const char *given, bool is_scaled,
                                tenon_gguf **file, tenon_error *error) {
    const char *colon = is_scaled ? strrchr(given, ':') : NULL;
    char path[PATH_MAX], *end = NULL;
    float scale = colon ? strtof(colon + 1, &end) : 1;
    if (is_scaled && (!colon || end == colon + 1 || *end)) {
        return TENON_FAIL(error, TENON_INVALID, "--lora-scaled takes FILE:SCALE, not '%s'", given);
    }
    snprintf(path, sizeof path, "%.*s", (int)(colon ? (size_t)(colon - given) : strlen(given)),
             given);
    TRY(tenon_gguf_open(path, file, error));
    return tenon_model_adapt(runner->model, *file, scale, error);
}

/* The model refuses the one after its last, for whose file there is room. */
static tenon_status add_adapters(cli_runner *runner, tenon_error *error) {
    size_t plain = runner->adapters.count;
    for (size_t i = 0; i < plain + runner->scaled_adapters.count; i++) {
        TRY(add_adapter(runner,
                        i < plain ? runner->adapters.items[i]
                                  : runner->scaled_adapters.items[i - plain],
                        i >= plain, &runner->adapter_files[i], error));
    }
    return TENON_OK;
}

tenon_status cli_runner_load(cli_runner *runner, tenon_error *error) {
    char limit[48] = "", options[1024];
    if (runner->gpu_layers >= 0) {
        snprintf(limit, sizeof limit, "host.offload=%" PRId64, runner->gpu_layers);
    }
    snprintf(options, sizeof options, "%s,%s", limit, runner->options ? runner->options : "");
    if (runner->repository) {
#ifdef HAVE_FETCH
        TRY(cli_fetch(runner->repository, runner->threads, &runner->fetched, error));
        runner->path = runner->fetched;
#else
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "-hf needs Linux; download the model, and give it with -m");
#endif
    }
    cli_guard_input(runner->path);
    tenon_status status = tenon_gguf_open(runner->path, &runner->gguf, error);
    status = status || runner->borrows_context
                 ? status
                 : cli_context_create_with(runner->threads, options, &runner->context, error);
    if (status == TENON_OK) {
        status = tenon_model_create(runner->context, runner->gguf, &runner->model, error);
        if (status == TENON_UNSUPPORTED) {
            tenon_error_format(error, "%s. Through llama.cpp, try: tenon exec %s -m FILE",
                               error->message, runner->embeds ? "llama-embedding" : "llama-cli");
        }
    }
    if (status == TENON_OK) {
        runner->summary = tenon_model_describe(runner->model);
        status = add_adapters(runner, error);
    }
    return status;
}

tenon_status cli_runner_start(cli_runner *runner, tenon_error *error) {
    tenon_sequence_config config = TENON_INIT(tenon_sequence_config);
    config.context = (uint32_t)runner->context_length;
    config.batch = (uint32_t)runner->batch;
    config.key_type = tenon_type(runner->key_type)->name;
    config.value_type = tenon_type(runner->value_type)->name;
    cli_progress("loading", 0, 0);
    tenon_status status = tenon_sequence_create(runner->model, &config, &runner->sequence, error);
    if (status != TENON_OK) {
        return status;
    }
    runner->context_length = tenon_sequence_context(runner->sequence);
    runner->batch = runner->batch < runner->context_length ? runner->batch : runner->context_length;
    if (runner->context_length > runner->summary->trained_context) {
        cli_note("warning: the context of %" PRId64 " tokens is longer than the %u of its training",
                 runner->context_length, runner->summary->trained_context);
    }
    const tenon_plan *plan; /* the first one packs the weights, which belongs to loading */
    status = tenon_sequence_plan(runner->sequence, 1, 1, &plan, error);
    cli_progress_end();
    return status;
}

void cli_runner_close(cli_runner *runner) {
    tenon_sequence_destroy(runner->sequence);
    tenon_model_destroy(runner->model);
    tenon_context_destroy(runner->borrows_context ? NULL : runner->context);
    tenon_gguf_close(runner->gguf);
    for (size_t i = 0; i < COUNT(runner->adapter_files); i++) {
        tenon_gguf_close(runner->adapter_files[i]);
    }
    free((void *)runner->adapters.items);
    free((void *)runner->scaled_adapters.items);
    free(runner->fetched);
}

tenon_status cli_runner_allocate_logits(const cli_runner *runner, int64_t rows, float **logits,
                                        tenon_error *error) {
    *logits = calloc((size_t)rows, runner->summary->token_count * sizeof **logits);
    if (!*logits) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for %" PRId64 " rows of logits",
                          rows);
    }
    return TENON_OK;
}

static void show_progress(void *label, uint64_t done, uint64_t total) {
    cli_progress(label, done, total);
}

tenon_status cli_runner_feed(const cli_runner *runner, const int32_t *tokens, int64_t count,
                             float *logits, int64_t rows, const char *label, tenon_error *error) {
    tenon_feed feed = TENON_INIT(tenon_feed);
    feed.tokens = tokens;
    feed.token_count = (uint64_t)count;
    feed.logits = logits;
    feed.logit_rows = (uint64_t)rows;
    feed.should_abort = cli_interrupted;
    feed.progress = label ? show_progress : NULL;
    feed.user = (void *)label;
    feed.timed = runner->timed;
    feed.timed_user = runner->timed_user;
    tenon_status status = tenon_sequence_feed(runner->sequence, &feed, error);
    if (label) {
        cli_progress_end();
    }
    TRY(tenon_gguf_check(runner->gguf, error));
    return status ? status : cli_check_input(error);
}
