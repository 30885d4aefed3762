/* tenon quantize, and tenon imatrix, whose file it can take. */
#include "writing.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { FEWEST_TOKENS = 32, MOST_TOKENS = 1 << 24 };

/* 0 unless it is a number with an optional K, M, G or T, which with an i count in 1024s, and B. */
static uint64_t parse_size(const char *text) {
    static const char prefixes[] = "KkMmGgTt";
    char *end;
    double size = strtod(text, &end);
    end += *end == ' ';
    const char *prefix = *end ? strchr(prefixes, *end) : NULL;
    if (prefix) {
        int power = (int)(prefix - prefixes) / 2 + 1;
        bool is_binary = *++end == 'i';
        size *= pow(is_binary ? 1024 : 1000, power);
        end += is_binary;
    }
    return (!*end || strcasecmp(end, "B") == 0) && size >= 1 && size < 1e18 ? (uint64_t)(size + 0.5)
                                                                            : 0;
}

static cli_option tokens_option(const char *help, int64_t *count) {
    return (cli_option){"tokens",           NULL, "N", help, .integer = count, .low = FEWEST_TOKENS,
                        .high = MOST_TOKENS};
}

/* Names the tool that does the same for an architecture that Tenon does not run. */
static tenon_status with_hint(tenon_status status, tenon_error *error) {
    if (status == TENON_UNSUPPORTED && strstr(error->message, "unknown architecture")) {
        tenon_error_format(error, "%s. For quantize --imatrix, try: tenon exec llama-imatrix",
                           error->message);
    }
    return status;
}

static tenon_status quantize(tenon_context *context, const tenon_convert_config *config,
                             tenon_error *error) {
    return with_hint(tenon_quantize(context, config, error), error);
}

int cli_quantize(int argc, char **argv) {
    cli_writing job = {"quantizing", .write = quantize};
    tenon_convert_config *config = &job.config;
    const char *text = NULL, *size = NULL;
    int64_t tokens = 0, seed = 0;
    double bits = 0;
    const cli_option options[] = {
        {.value = "IN.gguf",
         .help = "the model, or any of its shards",
         .required = true,
         .text = &config->input},
        cli_output_operand(&job),
        {.value = "TYPE", .help = CLI_TYPE_HELP, .text = &config->type},
        {"size", NULL, "SIZE",
         "in place of TYPE: calibrate, and choose types to fit a file of this size, such as 4.2G",
         .text = &size},
        {"bpw", NULL, "BITS", "the same, for this many bits a weight", .real = &bits, .low = 1,
         .high = 32},
        {"calibrate", NULL, "TEXT",
         "round by what the model does with this file; self has it write a text", .text = &text},
        tokens_option("most tokens to calibrate on (default: 32768)", &tokens),
        {"seed", "s", "N", "of the text that the model writes (default: 0)", .integer = &seed,
         .low = 0, .high = UINT32_MAX},
        {"imatrix", NULL, "FILE", "weigh errors by this importance matrix",
         .text = &config->importance},
        cli_pure_option(&job),
        cli_tensor_type_option(&job),
        cli_threads_option(&job.threads),
    };
    cli_parse(argc, argv, "Write a GGUF file's weights in another type.", options, COUNT(options));
    int choices = (config->type != NULL) + (size != NULL) + (bits != 0);
    if (choices != 1) {
        return cli_usage(choices ? "give only one of TYPE, --size and --bpw"
                                 : "TYPE is required, or else --size or --bpw");
    }
    if (size && !(config->target_bytes = parse_size(size))) {
        return cli_usage("--size takes a size such as 4.2G, 700MB or 3.5GiB, not '%s'", size);
    }
    if (text || !config->type) {
        job.activity = "calibrating";
        job.text_path = text && strcmp(text, "self") != 0 ? text : NULL;
        config->flags = TENON_CONVERT_CALIBRATE;
    } else if (tokens || seed) {
        return cli_usage("--tokens and --seed are for --calibrate");
    }
    config->target_bits = (float)bits;
    config->token_count = (uint32_t)tokens;
    config->seed = (uint64_t)seed;
    return cli_write_model(&job);
}

int cli_imatrix(int argc, char **argv) {
    cli_writing job = {"measuring", .write = tenon_measure_importance};
    int64_t tokens = 0;
    const cli_option options[] = {
        cli_model_option(&job.config.input),
        {"file", "f", "FILE", "the text; - is stdin", .required = true, .text = &job.text_path},
        {"output", "o output-file", "FILE", "the GGUF file to write", .required = true,
         .text = &job.config.output},
        tokens_option("most tokens to read (default: all)", &tokens),
        cli_threads_option(&job.threads),
    };
    cli_parse(argc, argv,
              "Measure how much each input of each matrix matters, for quantize --imatrix.",
              options, COUNT(options));
    job.config.text_name = system_file_name(job.text_path);
    job.config.token_count = (uint32_t)tokens;
    tenon_error error = TENON_INIT(tenon_error);
    return cli_report(with_hint(cli_write(&job, &error), &error), &error);
}
