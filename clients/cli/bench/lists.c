#include "lists.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_VALUES = 4096 };

void bench_list_attach(bench_list *list, cli_option *option) {
    *list = (bench_list){.single = *option};
    *option = (cli_option){option->name, option->aliases, option->value, option->help,
                           .list = &list->given};
}

static void add(bench_list *list, const char *text, size_t length) {
    if (list->count == MOST_VALUES) {
        exit(cli_usage("--%s has more than %d values", list->single.name, MOST_VALUES));
    }
    list->values = list->values ? list->values : calloc(MOST_VALUES, sizeof *list->values);
    if (!list->values || !(list->values[list->count] = strndup(text, length))) {
        exit(cli_fail("out of memory"));
    }
    cli_store(&list->single, list->values[list->count++]);
}

/* False if the text is no range. */
static bool add_range(bench_list *list, const char *text, size_t length) {
    char *end, operation = '+';
    long long number = strtoll(text, &end, 10), step = 1;
    if (!list->single.integer || !isdigit((unsigned char)*text) || *end != '-') {
        return false;
    }
    long long last = strtoll(end + 1, &end, 10);
    if (*end == '+' || *end == '*') {
        operation = *end;
        step = strtoll(end + 1, &end, 10);
    }
    if (end != text + length || number > last || last > INT32_MAX || step > INT32_MAX ||
        (operation == '+' ? step < 1 : step < 2 || number < 1)) {
        return false;
    }
    for (; number <= last; number = operation == '+' ? number + step : number * step) {
        char digits[24];
        add(list, digits, (size_t)snprintf(digits, sizeof digits, "%lld", number));
    }
    return true;
}

void bench_list_expand(bench_list *list) {
    for (size_t i = 0; i < list->given.count; i++) {
        const char *text = list->given.items[i];
        bool is_file = list->single.text && access(text, F_OK) == 0; /* its name may have a comma */
        for (size_t length; text; text = text[length] ? text + length + 1 : NULL) {
            length = strcspn(text, is_file ? "" : ",");
            if (!add_range(list, text, length)) {
                add(list, text, length);
            }
        }
    }
}

size_t bench_list_length(const bench_list *list) {
    return list->count ? list->count : 1;
}

void bench_list_choose(bench_list *list, size_t index) {
    list->chosen = index;
    if (list->count) {
        cli_store(&list->single, list->values[index]);
    }
}

void bench_list_free(bench_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->values[i]);
    }
    free(list->values);
    free(list->given.items);
}
