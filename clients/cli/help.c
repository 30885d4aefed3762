/* --help, from a table of options. The manual pages and the bash completion are made from it. */
#include "cli.h"

enum { WIDTH = 79, TEXT_COLUMN = 29 };

/* From `column`, where the line has got to. */
static void print_wrapped(const char *text, int column, int indent) {
    for (int length; (length = (int)strcspn(text += strspn(text, " "), " ")); text += length) {
        if (column > indent && column + 1 + length > WIDTH) {
            column = printf("\n") - 1;
        }
        column += printf("%*s%.*s", column > indent ? 1 : indent - column, "", length, text);
    }
    putchar('\n');
}

static int print_flag(const char *name, int length, const char *value) {
    return printf("--%.*s%s%s", length, name, value ? "=" : "", value ? value : "");
}

/* Gives their width. */
static int print_flags(const cli_option *option) {
    const char *aliases = option->aliases ? option->aliases : "";
    char letter[sizeof "-x,"] = "";
    for (const char *at = aliases; *at; at += strcspn(at, " "), at += strspn(at, " ")) {
        if (strcspn(at, " ") == 1) {
            snprintf(letter, sizeof letter, "-%c,", *at);
        }
    }
    int width = printf("  %-4s", letter);
    width += print_flag(option->name, (int)strlen(option->name), option->value);
    for (const char *at = aliases; *at; at += strcspn(at, " "), at += strspn(at, " ")) {
        if (strcspn(at, " ") > 1) {
            width += printf(", ");
            width += print_flag(at, (int)strcspn(at, " "), option->value);
        }
    }
    return width;
}

static void print_row(const cli_option *option) {
    int width = option->name ? print_flags(option) : printf("  %s", option->value);
    if (width + 2 > TEXT_COLUMN) {
        width = printf("\n") - 1;
    }
    print_wrapped(option->help, width, TEXT_COLUMN);
}

void cli_print_help(const char *command, const char *summary, const cli_option *options,
                    size_t count) {
    printf("Usage: %s [OPTION...]", command);
    for (size_t i = 0; i < count; i++) {
        if (!options[i].name) {
            printf(options[i].required ? " %s" : " [%s]", options[i].value);
        }
    }
    putchar('\n');
    print_wrapped(summary, 0, 0);
    putchar('\n');
    for (size_t i = 0; i < 2 * count; i++) { /* the operands come first */
        if (!options[i % count].name == (i < count)) {
            print_row(&options[i % count]);
        }
    }
    print_row(&(cli_option){.name = "help", .aliases = "h", .help = "show this help"});
    print_row(&(cli_option){.name = "version", .help = "show the release"});
}
