/* A model with one sequence: the options and the set-up of every command that runs one. */
#ifndef TENON_CLI_RUNNER_H
#define TENON_CLI_RUNNER_H

#include "cli.h"

#include <tenon/models/model.h>

typedef struct cli_runner {
    /* The options; 0 leaves a number to the library. */
    const char *path;
    int64_t threads, context_length, batch;
    int64_t gpu_layers; /* -1 is as many as fit */
    uint32_t key_type, value_type;
    const char *options;    /* after TENON_OPTIONS; may be null */
    const char *repository; /* on Hugging Face, in place of `path`; may be null */
    bool embeds;
    cli_list adapters, scaled_adapters; /* of FILE, and of FILE:SCALE */

    char *fetched; /* the path of the repository's file */
    tenon_gguf *gguf, *adapter_files[TENON_MODEL_MAX_ADAPTERS + 1];
    tenon_context *context;
    bool borrows_context; /* which is then set before loading */
    tenon_model *model;
    const tenon_model_summary *summary;
    tenon_sequence *sequence;

    /* May be null. Profiles each feed. */
    void (*timed)(void *user, const tenon_timing *timing);
    void *timed_user;
} cli_runner;

#define CLI_RUNNER_INIT                                                                            \
    {                                                                                              \
        .batch = TENON_DEFAULT_BATCH, .gpu_layers = -1, .key_type = TENON_TYPE_F16,                \
        .value_type = TENON_TYPE_F16                                                               \
    }

/* Rows for a command's table of options: -m, -t, -b, -ctk, -ctv, -ngl and -fa. */
enum { CLI_RUNNER_OPTION_COUNT = 7 };
#define CLI_RUNNER_OPTIONS(runner)                                                                 \
    cli_runner_option((runner), 0), cli_runner_option((runner), 1),                                \
        cli_runner_option((runner), 2), cli_runner_option((runner), 3),                            \
        cli_runner_option((runner), 4), cli_runner_option((runner), 5),                            \
        cli_runner_option((runner), 6)
cli_option cli_runner_option(cli_runner *runner, int index);
/* More rows: -hf, --lora and --lora-scaled. */
#define CLI_SOURCE_OPTIONS(runner)                                                                 \
    cli_source_option((runner), 0), cli_source_option((runner), 1), cli_source_option((runner), 2)
cli_option cli_source_option(cli_runner *runner, int index);

/* A number of tokens or repeats, from `low` up. */
cli_option cli_count_option(const char *name, const char *aliases, const char *help, int64_t low,
                            int64_t *count);

/* The first opens the file, the context and the model, and the second makes the sequence. */
tenon_status cli_runner_load(cli_runner *runner, tenon_error *error);
tenon_status cli_runner_start(cli_runner *runner, tenon_error *error);
/* Releases whatever those made. */
void cli_runner_close(cli_runner *runner);

/* Memory for rows of logits, which the caller frees. */
tenon_status cli_runner_allocate_logits(const cli_runner *runner, int64_t rows, float **logits,
                                        tenon_error *error);
/* As tenon_sequence_feed, and stops at a deferred interrupt or a changed file. A `label` shows the
 * progress. */
tenon_status cli_runner_feed(const cli_runner *runner, const int32_t *tokens, int64_t count,
                             float *logits, int64_t rows, const char *label, tenon_error *error);

#endif
