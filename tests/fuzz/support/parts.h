/* An input of several named parts, such as the files of a folder. Each starts with the line
 * "==> NAME", after a line break. A target asks for the names that it knows. */
#ifndef FUZZ_PARTS_H
#define FUZZ_PARTS_H

#include "fuzz/fuzz.h"

#define PART_MARK "\n==> "

bytes find_part(bytes input, const char *name);
/* The contents of the part after the first mark in `rest`, which then starts at their end. */
bytes next_part(bytes *rest);
/* A copy that ends at the first zero byte, for the caller to free; null if the part is absent. */
char *part_string(bytes input, const char *name);

/* These gather the parts of a seed, until end_seed adds it. */
void seed_part(const char *name, bytes contents);
/* In `format`, ' stands for " and ` for '. */
__attribute__((format(printf, 2, 3))) void seed_text(const char *name, const char *format, ...);
/* Adds to the last part in the same way. */
__attribute__((format(printf, 1, 2))) void seed_more(const char *format, ...);
/* The parts so far, until the next of these calls. */
bytes seed_so_far(void);
void end_seed(void);
void drop_seed(void);

#endif
