/* Which rows of a cache are in use. Sequences share rows one by one, so a fork copies nothing. A
 * sequence takes a page at a time, which keeps its rows together. */
#ifndef STATE_PAGES_H
#define STATE_PAGES_H

#include <stdbool.h>
#include <stdint.h>

enum { PAGE_ROWS = 32, NO_ROW = -1 };

typedef struct page {
    uint32_t users[PAGE_ROWS];
    uint32_t rows_in_use;
} page;

/* Zeroed, it is empty. */
typedef struct row_pool {
    page *pages;
    uint32_t page_count;
    uint32_t full_pages; /* none before this is wholly free */
    uint32_t extent;     /* one more than the highest row ever taken */
    uint32_t rows_in_use;
} row_pool;

/* The row after `previous` if that is free and on its page, or else the start of the first free
 * page. `previous` may be NO_ROW, which is also the result when memory is short. */
int32_t pool_take(row_pool *pool, int32_t previous);
/* Both ignore NO_ROW. */
void pool_share(row_pool *pool, int32_t row);
void pool_release(row_pool *pool, int32_t row);

#endif
