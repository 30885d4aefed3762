/* Changes JSON as a tree. Jansson gives libFuzzer no coverage to follow, and most changes to the
 * bytes of JSON only make a syntax error. */
#ifndef FUZZ_JSON_MUTATOR_H
#define FUZZ_JSON_MUTATOR_H

#include "fuzz/fuzz.h"

/* If the text is JSON, keeps its members to graft into others. */
void json_mutator_learn(bytes text);
/* Draws on random(). Gives the new size, or 0 with the text unchanged if it cannot. */
size_t json_mutate(char *text, size_t size, size_t room);

#endif
