/* tenon convert: a Hugging Face folder to a GGUF file. */
#include "cli.h"

#include <tenon/models/convert.h>

static int32_t show_progress(void *user, uint64_t done, uint64_t total) {
    cli_progress("converting", done, total);
    return cli_interrupted(user);
}

static void show_notice(void *user, const char *message) {
    (void)user;
    cli_note("%s", message);
}

int cli_convert(int argc, char **argv) {
    tenon_convert_config config = TENON_INIT(tenon_convert_config);
    config.progress = show_progress;
    config.notice = show_notice;
    const char *type = "f16";
    int64_t threads = 0;
    const cli_option options[] = {
        {.value = "DIR",
         .help = "the folder with config.json, safetensors and the tokenizer",
         .required = true,
         .text = &config.folder},
        {.value = "OUT.gguf",
         .help = "the file to write",
         .required = true,
         .text = &config.output},
        {.value = "TYPE", .help = "f32, f16 (the default), bf16, q8_0 or q4_0", .text = &type},
        cli_threads_option(&threads),
    };
    cli_parse(argc, argv, "Convert a Hugging Face model to GGUF.", options, CLI_COUNT(options));
    if (tenon_type_from_name(config.output, &(uint32_t){0}) == TENON_OK) {
        return cli_usage("OUT.gguf goes before the type '%s'; see 'tenon convert --help'",
                         config.output);
    }
    if (tenon_type_from_name(type, &config.type) != TENON_OK ||
        !tenon_convert_writes(config.type)) {
        return cli_usage("convert writes f32, f16, bf16, q8_0 or q4_0, not '%s'", type);
    }

    tenon_error error = TENON_INIT(tenon_error);
    tenon_context *context;
    tenon_status status = cli_context_create(threads, &context, &error);
    if (status == TENON_OK) {
        cli_defer_interrupts();
        status = tenon_convert(context, &config, &error);
        tenon_context_destroy(context);
    }
    return cli_report(status, &error);
}
