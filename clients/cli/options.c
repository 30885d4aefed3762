/* Parses a command line from a table of options, with argp. */
#include "cli.h"

#include <argp.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { MAX_OPTIONS = 32, FIRST_LONG_KEY = 256, KEY_VERSION = FIRST_LONG_KEY + MAX_OPTIONS };

typedef struct parser {
    const cli_option *options;
    size_t count;
    bool given[MAX_OPTIONS];
} parser;

void cli_print_version(void) {
    uint32_t abi = tenon_abi_version();
    printf("tenon %s (ABI %u.%u)\n", tenon_version(), TENON_ABI_MAJOR_OF(abi),
           TENON_ABI_MINOR_OF(abi));
}

bool cli_parse_integer(const char *text, int64_t low, int64_t high, int64_t *value) {
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (errno || end == text || *end || isspace((unsigned char)*text) || number < low ||
        number > high) {
        return false;
    }
    *value = number;
    return true;
}

static bool parse_real(const char *text, double low, double high, double *value) {
    char *end;
    *value = strtod(text, &end);
    return end != text && !*end && !isspace((unsigned char)*text) && *value >= low &&
           *value <= high;
}

static int key_of(const cli_option *option, size_t index) {
    bool has_letter = option->alias && !option->alias[1];
    return has_letter ? option->alias[0] : FIRST_LONG_KEY + (int)index;
}

/* The option as messages name it: "-m", "--seed" or "DIR". */
static const char *spell(const cli_option *option, char *to, size_t size) {
    if (!option->name) {
        return option->value;
    }
    snprintf(to, size, option->alias ? "-%s" : "--%s",
             option->alias ? option->alias : option->name);
    return to;
}

static void store(const cli_option *option, const char *text) {
    char spelling[64];
    const char *name = spell(option, spelling, sizeof spelling);
    if (option->on) {
        *option->on = true;
    } else if (option->text) {
        *option->text = text;
    } else if (option->integer) {
        if (!cli_parse_integer(text, (int64_t)option->low, (int64_t)option->high,
                               option->integer)) {
            exit(cli_usage("%s takes a whole number from %.0f to %.0f, not '%s'", name, option->low,
                           option->high, text));
        }
    } else if (option->real) {
        if (!parse_real(text, option->low, option->high, option->real)) {
            exit(cli_usage("%s takes a number from %g to %g, not '%s'", name, option->low,
                           option->high, text));
        }
    } else if (tenon_type_from_name(text, option->type) != TENON_OK) {
        exit(cli_usage("%s takes a type such as f16 or q8_0, not '%s'", name, text));
    }
}

static void check_required(const parser *p, const char *command) {
    for (size_t i = 0; i < p->count; i++) {
        const cli_option *option = &p->options[i];
        if (option->required && !p->given[i]) {
            char spelling[64];
            exit(cli_usage("%s%s%s is required; see '%s --help'",
                           spell(option, spelling, sizeof spelling), option->name ? " " : "",
                           option->name ? option->value : "", command));
        }
    }
}

static error_t handle(int key, char *text, struct argp_state *state) {
    parser *p = state->input;
    for (size_t i = 0; i < p->count; i++) {
        const cli_option *option = &p->options[i];
        if (option->name ? key == key_of(option, i) : key == ARGP_KEY_ARG && !p->given[i]) {
            p->given[i] = true;
            if (option->rest) {
                *option->rest = &state->argv[state->next - 1];
                state->next = state->argc;
            } else {
                store(option, text);
            }
            return 0;
        }
    }
    switch (key) {
    case ARGP_KEY_INIT:
        state->err_stream = NULL; /* getopt names a wrong flag; argp would add a second line */
        return 0;
    case ARGP_KEY_ARG:
        exit(cli_usage("unexpected argument '%s'; see '%s --help'", text, state->name));
    case ARGP_KEY_END:
        check_required(p, state->name);
        return 0;
    case 'h':
        argp_state_help(state, stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_DOC | ARGP_HELP_LONG);
        exit(CLI_OK);
    case KEY_VERSION:
        cli_print_version();
        exit(CLI_OK);
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

void cli_parse(int argc, char **argv, const char *summary, const cli_option *options,
               size_t count) {
    struct argp_option rows[2 * MAX_OPTIONS + 3] = {
        {.name = "help", .key = 'h', .doc = "show this help", .group = -1},
        {.name = "version", .key = KEY_VERSION, .doc = "show the release", .group = -1},
    };
    struct argp_option *row = rows + 2;
    char operands[256] = "";
    parser p = {.options = options, .count = count < MAX_OPTIONS ? count : MAX_OPTIONS};
    for (size_t i = 0; i < p.count; i++) {
        const cli_option *option = &options[i];
        if (!option->name) {
            size_t used = strlen(operands);
            snprintf(operands + used, sizeof operands - used, option->required ? "%s%s" : "%s[%s]",
                     used ? " " : "", option->value);
            *row++ = (struct argp_option){option->value, 0, NULL, OPTION_DOC, option->help, 1};
            continue;
        }
        *row++ = (struct argp_option){
            option->name, key_of(option, i), option->value, 0, option->help, 2};
        if (option->alias && option->alias[1]) {
            *row++ = (struct argp_option){.name = option->alias, .flags = OPTION_ALIAS};
        }
    }

    char name[64];
    char *command = argv[0];
    snprintf(name, sizeof name, "tenon %s", command);
    argv[0] = name;
    const struct argp argp = {
        .options = rows, .parser = handle, .args_doc = *operands ? operands : NULL, .doc = summary};
    if (argp_parse(&argp, argc, argv, ARGP_LONG_ONLY | ARGP_NO_HELP | ARGP_IN_ORDER, NULL, &p) !=
        0) {
        exit(CLI_USAGE);
    }
    argv[0] = command;
}

cli_option cli_model_option(const char **path) {
    return (cli_option){"model", "m", "FILE", "the GGUF model", .required = true, .text = path};
}

cli_option cli_threads_option(int64_t *threads) {
    return (cli_option){"threads",          "t",      "N",         "CPU threads (default: all)",
                        .integer = threads, .low = 1, .high = 4096};
}

cli_option cli_json_option(bool *json) {
    return (cli_option){"json", .help = "print JSON", .on = json};
}
