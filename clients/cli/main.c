/* The tenon command: picks a subcommand, and sees that its output arrived. */
#include "../check/check.h"
#include "cli.h"

#include <stdlib.h>
#include <unistd.h>

static int check(int argc, char **argv) {
    return check_main("tenon check", argc, argv);
}

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"devices", cli_devices, "list the plugins and their devices"},
#ifdef HAVE_EXEC
    {"exec", cli_exec, "run llama.cpp, whisper.cpp or another ggml program on Tenon"},
#endif
    {"run", cli_run, "generate text from a prompt, or chat"},
    {"embed", cli_embed, "print a vector for each text"},
    {"logits", cli_logits, "write the logits of token ids"},
    {"perplexity", cli_perplexity, "measure the perplexity of a text"},
    {"explain", cli_explain, "show where each op of a model runs, and why"},
    {"bench", cli_bench, "measure a model's speed"},
    {"check", check, "hold devices or a plugin to the reference"},
    {"prompt", cli_prompt, "print the prompt that a chat template makes of messages"},
    {"tokenize", cli_tokenize, "print the token ids of a text"},
    {"inspect", cli_inspect, "list the metadata and tensors of a GGUF file"},
    {"convert", cli_convert, "turn a Hugging Face folder into a GGUF file"},
    {"quantize", cli_quantize, "write a GGUF file's weights in another type"},
    {"imatrix", cli_imatrix, "measure an importance matrix for quantize"},
};

static int print_help(void) {
    puts("Usage: tenon COMMAND [OPTION...]\n"
         "Runs quantized language models on the best of this machine's devices.\n");
    for (size_t i = 0; i < COUNT(commands); i++) {
        printf("  %-12s%s\n", commands[i].name, commands[i].summary);
    }
    puts(
        "\n'tenon COMMAND --help' lists a command's options; 'tenon --version' gives the release.\n"
        "Environment: TENON_BACKEND, TENON_OPS, TENON_STRICT, TENON_THREADS, TENON_CPU_ISA,\n"
        "TENON_OPTIONS, TENON_PLUGIN_PATH, TENON_LOG.");
    return CLI_OK;
}

static void check_stdout(void) {
    tenon_error error = TENON_INIT(tenon_error);
    if (cli_flush_stdout(&error) != TENON_OK) {
        _exit(cli_fail("%s", error.message));
    }
}

static int dispatch(int argc, char **argv) {
    for (size_t i = 0; i < COUNT(commands); i++) {
        if (strcmp(argv[0], commands[i].name) == 0) {
            return commands[i].run(argc, argv);
        }
    }
    if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help")) {
        return print_help();
    }
    if (strcmp(argv[0], "--version") == 0) {
        cli_print_version();
        return CLI_OK;
    }
    return cli_usage("unknown %s '%s'; 'tenon --help' lists the commands",
                     argv[0][0] == '-' ? "option" : "command", argv[0]);
}

int main(int argc, char **argv) {
    system_start_program(&argc, &argv);
    if (argc < 2) {
        return cli_usage("a command is required; 'tenon --help' lists them");
    }
    atexit(check_stdout);
    int status = dispatch(argc - 1, argv + 1);
    cli_progress_end();
    cli_deliver_interrupt();
    return status;
}
