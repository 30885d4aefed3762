/* make-model SHAPE TYPE OUT.gguf: a model with random weights. It is not installed. */
#include "random_model.h"

#include <argp.h>
#include <stdlib.h>

typedef struct arguments {
    random_model model;
    const char *path;
} arguments;

static error_t handle(int key, char *text, struct argp_state *state) {
    arguments *a = state->input;
    const char **operands[] = {&a->model.shape, &a->model.type, &a->path};
    if (key == 'a') {
        a->model.architecture = text;
    } else if (key == 'v') {
        a->model.has_vocabulary = true;
    } else if (key == 's') {
        char *end;
        unsigned long long seed = strtoull(text, &end, 10);
        if (end == text || *end || seed > UINT32_MAX) {
            argp_error(state, "the seed is a number below 2^32, not '%s'", text);
        }
        a->model.seed = (uint32_t)seed;
    } else if (key == ARGP_KEY_ARG && state->arg_num < 3) {
        *operands[state->arg_num] = text;
    } else if (key == ARGP_KEY_END && !a->path) {
        argp_error(state, "a shape, a type and a file are required");
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

int main(int argc, char **argv) {
    static const struct argp_option options[] = {
        {"architecture", 'a', "NAME", .doc = "any that Tenon runs (default: llama)"},
        {"seed", 's', "N", .doc = "seed for the weights (default: 1)"},
        {"vocabulary", 'v', .doc = "add a made-up tokenizer, which tenon run needs"},
        {0},
    };
    static const struct argp argp = {options, handle, "SHAPE TYPE OUT.gguf",
                                     .doc = "Write a model with seeded random weights.\v"
                                            "The shapes are " RANDOM_SHAPES
                                            ". TYPE is a weight type, or q4_K_M."};
    arguments a = {.model = {.seed = 1}};
    argp_err_exit_status = 2;
    argp_parse(&argp, argc, argv, 0, NULL, &a);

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
