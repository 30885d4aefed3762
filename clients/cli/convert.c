/* tenon convert and tenon quantize: a Hugging Face folder or a GGUF file to a GGUF file. */
#include "cli.h"

#include <sys/stat.h>
#include <tenon/models/convert.h>

#define TYPE_HELP                                                                                  \
    "f32, f16, bf16, q4_0, q4_1, q5_0, q5_1, q8_0, q8_1, q2_K to q6_K, q8_K, iq4_nl, iq4_xs, "     \
    "tq1_0, tq2_0, mxfp4, nvfp4, q3_K_S to q5_K_M, mxfp4_moe or copy, as in llama-quantize"

typedef struct command {
    const char *summary;
    const char *activity;
    const char *input, *input_help;
    const char *default_type; /* null if a type is required */
    const char *type_help;
    tenon_status (*write)(tenon_context *, const tenon_convert_config *, tenon_error *);
} command;

static int32_t show_progress(void *user, uint64_t done, uint64_t total) {
    cli_progress(((const command *)user)->activity, done, total);
    return cli_interrupted(user);
}

static void show_notice(void *user, const char *message) {
    (void)user;
    cli_note("%s", message);
}

static bool is_same_file(const char *first, const char *second) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static tenon_status write_model(const command *what, const tenon_convert_config *config,
                                int64_t threads, tenon_error *error) {
    tenon_context *context;
    tenon_status status = cli_context_create(threads, &context, error);
    if (status == TENON_OK) {
        cli_defer_interrupts();
        cli_guard_input(config->input);
        status = what->write(context, config, error);
        tenon_context_destroy(context);
    }
    return status;
}

static int run(int argc, char **argv, command *what) {
    tenon_convert_config config = {sizeof config, .type = what->default_type,
                                   .progress = show_progress, .notice = show_notice, .user = what};
    int64_t threads = 0;
    bool is_pure = false;
    const cli_option options[] = {
        {.value = what->input, .help = what->input_help, .required = true, .text = &config.input},
        {.value = "OUT.gguf",
         .help = "the file to write",
         .required = true,
         .text = &config.output},
        {.value = "TYPE", .help = what->type_help, .required = !config.type, .text = &config.type},
        {"pure", .help = "give every matrix the one type, with no mix", .on = &is_pure},
        cli_threads_option(&threads),
    };
    cli_parse(argc, argv, what->summary, options, CLI_COUNT(options));
    config.flags = is_pure ? TENON_CONVERT_PURE : 0;
    if (tenon_convert_check_type(config.output, NULL) == TENON_OK) {
        return cli_usage("OUT.gguf goes before the type '%s'", config.output);
    }
    tenon_error error = TENON_INIT(tenon_error);
    if (tenon_convert_check_type(config.type, &error) != TENON_OK) {
        return cli_usage("%s", error.message);
    }
    if (is_same_file(config.input, config.output)) { /* quantizing cannot be undone */
        return cli_fail("%s is also the input, so it is not replaced: give the output another name",
                        config.output);
    }

    return cli_report(write_model(what, &config, threads, &error), &error);
}

tenon_status cli_convert_folder(const char *folder, const char *output, const char *type,
                                int64_t threads, tenon_error *error) {
    command convert = {.activity = "converting", .write = tenon_convert};
    const tenon_convert_config config = {sizeof config, type,        folder,          output,
                                         show_progress, show_notice, .user = &convert};
    tenon_status status = write_model(&convert, &config, threads, error);
    cli_progress_end();
    cli_stop_deferring();
    return status;
}

int cli_convert(int argc, char **argv) {
    command convert = {
        .summary = "Convert a Hugging Face model to GGUF.",
        .activity = "converting",
        .input = "DIR",
        .input_help = "the folder with config.json, safetensors and the tokenizer",
        .default_type = "f16",
        .type_help = TYPE_HELP " (default: f16)",
        .write = tenon_convert,
    };
    return run(argc, argv, &convert);
}

int cli_quantize(int argc, char **argv) {
    command quantize = {
        .summary = "Write a GGUF file's weights in another type.",
        .activity = "quantizing",
        .input = "IN.gguf",
        .input_help = "the model, or any of its shards",
        .type_help = TYPE_HELP,
        .write = tenon_quantize,
    };
    return run(argc, argv, &quantize);
}
