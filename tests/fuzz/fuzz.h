/* What a fuzz target provides, and what it gets from the engine that drives it: libFuzzer in
 * scripts/fuzz, or the replay of its seeds in `make check`. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "system/idioms.h"

#include <stdbool.h>
#include <stdlib.h>
#include <tenon/tenon.h>

typedef struct bytes {
    const char *data; /* null if absent */
    size_t size;
} bytes;

/* The target. It aborts if the product breaks a promise, and returns whether the product accepted
 * the input to the last stage, as it must every seed. */
bool fuzz_run(bytes input);
/* Calls fuzz_add_seed for each of its seeds. */
void fuzz_make_seeds(void);

/* The engine. */
void fuzz_add_seed(bytes input);
/* Runs on the reference plugin with one thread, and lasts as long as the process. */
tenon_context *fuzz_context(void);

/* support/promises.c */

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_abort(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_abort(const char *condition, const char *file, int line);

extern tenon_error fuzz_error;
/* Whether a call that was given `fuzz_error` succeeded. A failure must leave one line there. */
bool succeeded(tenon_status status);
const char *last_message(void);

#endif
