/* make-model SHAPE TYPE OUT.gguf: a model with random weights. It is not installed. */
#include "random_model.h"
#include "system/program.h"

#include <getopt.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: make-model [OPTION...] SHAPE TYPE OUT.gguf\n"
    "Write a model with seeded random weights.\n\n"
    "  -a, --architecture=NAME    any that Tenon runs (default: llama)\n"
    "  -s, --seed=N               seed for the weights (default: 1)\n"
    "  -v, --vocabulary           add a made-up tokenizer, which tenon run needs\n\n"
    "The shapes are " RANDOM_SHAPES ".\nTYPE is a weight type, or q4_K_M.\n";

typedef struct arguments {
    random_model model;
    const char *path;
} arguments;

static void refuse(const char *why) {
    fprintf(stderr, "make-model: %s; see --help\n", why);
    exit(2);
}

static arguments parse(int argc, char **argv) {
    static const struct option options[] = {{"architecture", required_argument, .val = 'a'},
                                            {"seed", required_argument, .val = 's'},
                                            {"vocabulary", .val = 'v'},
                                            {"help", .val = 'h'},
                                            {0}};
    random_model model = {.seed = 1};
    for (int key; (key = getopt_long(argc, argv, "a:s:vh", options, NULL)) != -1;) {
        if (key == 'a') {
            model.architecture = optarg;
        } else if (key == 'v') {
            model.has_vocabulary = true;
        } else if (key == 's') {
            char *end;
            unsigned long long seed = strtoull(optarg, &end, 10);
            if (end == optarg || *end || seed > UINT32_MAX) {
                refuse("the seed is a number below 2^32");
            }
            model.seed = (uint32_t)seed;
        } else {
            fputs(usage, key == 'h' ? stdout : stderr);
            exit(key == 'h' ? 0 : 2);
        }
    }
    if (argc - optind != 3) {
        refuse("a shape, a type and a file are required");
    }
    model.shape = argv[optind];
    model.type = argv[optind + 1];
    return (arguments){model, argv[optind + 2]};
}

int main(int argc, char **argv) {
    system_start_program(&argc, &argv);
    const arguments a = parse(argc, argv);
    tenon_error error = TENON_INIT(tenon_error);
    tenon_context *context = NULL;
    tenon_status status = tenon_context_create(NULL, &context, &error);
    status = status ? status : write_random_model(context, &a.model, a.path, &error);
    tenon_context_destroy(context);
    if (status != TENON_OK) {
        fprintf(stderr, "make-model: %s\n", error.message);
    }
    return status == TENON_OK ? 0 : 1;
}
