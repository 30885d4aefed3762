/* The pieces of which settings, manifests and verdicts are parsed. */
#ifndef HOST_TEXT_H
#define HOST_TEXT_H

#include "arena.h"

#include <stdbool.h>
#include <stdint.h>

/* In place. */
char *text_trim(char *text);
/* Splits "left SEPARATOR right" in place, trims both, and returns the right part or null. */
char *text_split(char **left, const char *separator);
bool text_number(const char *text, uint32_t least, uint32_t most, uint32_t *number);
/* A whole regular file. Null with errno set; EILSEQ if it holds a zero byte. */
char *text_read(const char *path, size_t most_bytes, struct arena *arena);

#endif
