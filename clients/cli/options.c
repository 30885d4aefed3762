/* Parses a command line from a table of options. getopt cannot: it takes a prefix for a whole name
 * and -hf for -h -f, where llama.cpp has flags such as -v and -hf. */
#include "cli.h"
#include "system/system.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { MAX_OPTIONS = 48, LONGEST_NAME = 32 };

typedef struct parser {
    char command[64];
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

/* `words` may be null. */
static bool has_word(const char *words, const char *word, size_t length) {
    for (const char *at = words; at && *at; at += strspn(at, " ")) {
        size_t own = strcspn(at, " ");
        if (own == length && strncmp(at, word, length) == 0) {
            return true;
        }
        at += own;
    }
    return false;
}

/* The option as messages name it: "-m", "--seed" or "DIR". */
static const char *spell(const cli_option *option, char to[LONGEST_NAME]) {
    if (!option->name) {
        return option->value;
    }
    bool is_short = option->aliases && strcspn(option->aliases, " ") < strlen(option->name);
    const char *name = is_short ? option->aliases : option->name;
    snprintf(to, LONGEST_NAME, "%s%.*s", is_short ? "-" : "--", (int)strcspn(name, " "), name);
    return to;
}

static void append(cli_list *list, const char *text) {
    list->items = system_resize_array(list->items, list->count + 1, sizeof *list->items);
    if (!list->items) {
        exit(cli_fail("out of memory"));
    }
    list->items[list->count++] = text;
}

void cli_store(const cli_option *option, const char *text) {
    char spelling[LONGEST_NAME];
    const char *name = spell(option, spelling);
    bool is_word = has_word(option->words, text, strlen(text));
    if (option->text) {
        *option->text = text;
    } else if (option->list) {
        append(option->list, text);
    } else if (option->integer) {
        *option->integer = -1;
        if (!is_word && !cli_parse_integer(text, (int64_t)option->low, (int64_t)option->high,
                                           option->integer)) {
            exit(cli_usage("%s takes a whole number from %.0f to %.0f, not '%s'", name, option->low,
                           option->high, text));
        }
    } else if (option->real) {
        if (!parse_real(text, option->low, option->high, option->real)) {
            exit(cli_usage("%s takes a number from %g to %g, not '%s'", name, option->low,
                           option->high, text));
        }
    } else if (option->type && tenon_type_from_name(text, option->type) != TENON_OK) {
        exit(cli_usage("%s takes a type such as f16 or q8_0, not '%s'", name, text));
    } else if (option->words && !is_word) {
        exit(cli_usage("%s takes one of: %s; not '%s'", name, option->words, text));
    }
}

/* A null name finds the next operand. */
static const cli_option *find(parser *p, const char *name, size_t length) {
    for (size_t i = 0; i < p->count; i++) {
        const cli_option *option = &p->options[i];
        if (name ? has_word(option->name, name, length) || has_word(option->aliases, name, length)
                 : !option->name && !p->given[i]) {
            p->given[i] = true;
            return option;
        }
    }
    return NULL;
}

/* Gives the number of arguments that it took. A value may follow '=', or a number its letter. */
static int take_flag(parser *p, char **argv, const char *summary) {
    const char *name = argv[0] + 1 + (argv[0][1] == '-');
    bool has_number = name == argv[0] + 1 && isdigit((unsigned char)name[1]);
    size_t length = has_number ? 1 : strcspn(name, "=");
    const char *attached = has_number ? name + 1 : name[length] ? name + length + 1 : NULL;
    char dashed[LONGEST_NAME] = ""; /* llama.cpp takes --top_k for --top-k */
    for (size_t i = 0; length < sizeof dashed && i < length; i++) {
        dashed[i] = (char)(name[i] == '_' ? '-' : name[i]);
    }
    const cli_option *option = find(p, dashed, strlen(dashed));
    if (!option && has_word("h help version", name, strlen(name))) {
        *name == 'h' ? cli_print_help(p->command, summary, p->options, p->count)
                     : cli_print_version();
        exit(CLI_OK);
    }
    if (!option || (attached && !option->value)) {
        exit(cli_usage("unknown option '%s'; see '%s --help'", argv[0], p->command));
    }
    if (option->on) {
        *option->on = true;
    }
    if (option->off) {
        *option->off = false;
    }
    if (!option->value) {
        return 1;
    }
    if (!attached && !argv[1]) {
        exit(cli_usage("option '%s' requires an argument", argv[0]));
    }
    cli_store(option, attached ? attached : argv[1]);
    return attached ? 1 : 2;
}

static void check_required(const parser *p) {
    for (size_t i = 0; i < p->count; i++) {
        const cli_option *option = &p->options[i];
        bool is_replaced = option->unless && *option->unless;
        char spelling[LONGEST_NAME];
        if (is_replaced && p->given[i]) {
            exit(cli_usage("give the model with either -m or -hf"));
        }
        if (option->required && !p->given[i] && !is_replaced) {
            exit(cli_usage("%s%s%s is required; see '%s --help'", spell(option, spelling),
                           option->name ? " " : "", option->name ? option->value : "", p->command));
        }
    }
}

void cli_parse_as(const char *program, int argc, char **argv, const char *summary,
                  const cli_option *options, size_t count) {
    parser p = {.options = options, .count = count < MAX_OPTIONS ? count : MAX_OPTIONS};
    snprintf(p.command, sizeof p.command, "%s", program);
    bool takes_flags = true;
    for (int i = 1; i < argc;) {
        if (takes_flags && argv[i][0] == '-' && argv[i][1]) {
            takes_flags = strcmp(argv[i], "--") != 0;
            i += takes_flags ? take_flag(&p, argv + i, summary) : 1;
            continue;
        }
        const cli_option *operand = find(&p, NULL, 0);
        if (!operand) {
            exit(cli_usage("unexpected argument '%s'; see '%s --help'", argv[i], p.command));
        }
        if (operand->rest) {
            *operand->rest = argv + i;
            break;
        }
        cli_store(operand, argv[i++]);
    }
    check_required(&p);
}

void cli_parse(int argc, char **argv, const char *summary, const cli_option *options,
               size_t count) {
    char command[LONGEST_NAME];
    snprintf(command, sizeof command, "tenon %s", argv[0]);
    cli_parse_as(command, argc, argv, summary, options, count);
}

cli_option cli_model_option(const char **path) {
    return (cli_option){"model", "m", "FILE", "the GGUF model", .required = true, .text = path};
}

cli_option cli_threads_option(int64_t *threads) {
    return (cli_option){"threads",
                        "t",
                        "N",
                        "CPU threads; -1 or 0 is every CPU (default: all but little cores)",
                        .integer = threads,
                        .low = -1,
                        .high = 4096,
                        .words = "0"};
}

cli_option cli_json_option(bool *json) {
    return (cli_option){"json", .help = "print JSON", .on = json};
}
