/* tenon convert: a Hugging Face folder to a GGUF file. */
#include "writing.h"

tenon_status cli_convert_folder(const char *folder, const char *output, const char *type,
                                int64_t threads, tenon_error *error) {
    cli_writing job = {"converting",
                       tenon_convert,
                       {.type = type, .input = folder, .output = output},
                       .threads = threads};
    tenon_status status = cli_write(&job, error);
    cli_progress_end();
    cli_stop_deferring();
    return status;
}

int cli_convert(int argc, char **argv) {
    cli_writing job = {"converting", tenon_convert, .config.type = "f16"};
    const cli_option options[] = {
        {.value = "DIR",
         .help = "the folder with config.json, safetensors and the tokenizer",
         .required = true,
         .text = &job.config.input},
        cli_output_operand(&job),
        {.value = "TYPE", .help = CLI_TYPE_HELP " (default: f16)", .text = &job.config.type},
        cli_pure_option(&job),
        cli_tensor_type_option(&job),
        cli_threads_option(&job.threads),
    };
    cli_parse(argc, argv, "Convert a Hugging Face model to GGUF.", options, COUNT(options));
    return cli_write_model(&job);
}
