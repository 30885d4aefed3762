/* A flag that takes several values, as llama-bench's do: repeated, between commas, or for numbers
 * as a range FIRST-LAST, FIRST-LAST+STEP or FIRST-LAST*FACTOR. */
#ifndef TENON_BENCH_LISTS_H
#define TENON_BENCH_LISTS_H

#include "../cli.h"

typedef struct bench_list {
    cli_option single; /* sets one value */
    cli_list given;
    char **values;
    size_t count, chosen;
} bench_list;

/* Makes the option collect its values in the list. */
void bench_list_attach(bench_list *list, cli_option *option);
/* After parsing. Exits for a wrong value. A flag that was not given has its default as its one. */
void bench_list_expand(bench_list *list);
size_t bench_list_length(const bench_list *list);
void bench_list_choose(bench_list *list, size_t index);
void bench_list_free(bench_list *list);

#endif
