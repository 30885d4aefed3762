/* What the commands that write a GGUF file share. */
#ifndef TENON_CLI_WRITING_H
#define TENON_CLI_WRITING_H

#include "cli.h"

#include <tenon/models/convert.h>

#define CLI_TYPE_HELP                                                                              \
    "a type such as f16, q8_0, q4_0 or iq4_xs, a mix such as q4_K_M or iq2_m, or copy, as in "     \
    "llama-quantize"

typedef struct cli_writing {
    const char *activity; /* "quantizing" */
    tenon_status (*write)(tenon_context *, const tenon_convert_config *, tenon_error *);
    tenon_convert_config config; /* its size and callbacks are set on the way */
    int64_t threads;
    bool is_pure;
    cli_list tensor_types;
    const char *text_path; /* may be null */
    /* Two earlier reports of progress, by which the time left is judged. */
    struct {
        double seconds, done;
    } marks[2];
} cli_writing;

cli_option cli_output_operand(cli_writing *job);
cli_option cli_pure_option(cli_writing *job);
cli_option cli_tensor_type_option(cli_writing *job);

/* Reads the text, if there is one, and writes the file. */
tenon_status cli_write(cli_writing *job, tenon_error *error);
/* The same for a command, after checking its type and its two paths. Returns the exit status. */
int cli_write_model(cli_writing *job);

#endif
