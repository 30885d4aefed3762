/* tenon-fetch: prints the path of a model from Hugging Face. It is a program of its own so that
 * tenon does not load libcurl, which would cost every command 6 MB and 7 ms. */
#include "hub.h"

#include "system/program.h"

int main(int argc, char **argv) {
    system_start_program(&argc, &argv);
    const char *name = NULL;
    int64_t threads = 0;
    const cli_option options[] = {
        {.value = "OWNER/NAME[:TYPE]", .help = "the model", .required = true, .text = &name},
        cli_threads_option(&threads),
    };
    cli_parse_as("tenon-fetch", argc, argv,
                 "Fetch a model from Hugging Face, and print its GGUF file's path.", options,
                 COUNT(options));
    char path[PATH_MAX];
    tenon_error error = TENON_INIT(tenon_error);
    tenon_status status = hub_get_model(name, threads, path, &error);
    if (status == TENON_OK) {
        puts(path);
        status = cli_flush_stdout(&error);
    }
    return cli_report(status, &error);
}
