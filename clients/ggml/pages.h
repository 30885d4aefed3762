/* Giving back pages of the caller's memory, once Tenon has a copy of them. */
#ifndef GGML_ADAPTER_PAGES_H
#define GGML_ADAPTER_PAGES_H

#include <stdbool.h>
#include <stdint.h>

/* Whether all of the range is in shared mappings, whose bytes do not depend on their pages. */
bool pages_can_be_dropped(const void *memory, uint64_t bytes);

/* Drops the whole pages in such a range. It has the form of a buffer's `copied`. */
void pages_drop(void *user, const void *memory, uint64_t bytes);

#endif
