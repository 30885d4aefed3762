#include "pages.h"

#include "system/system.h"

#include <stdlib.h>
#include <string.h>

static bool add_pages(row_pool *pool) {
    uint32_t count = pool->page_count ? 2 * pool->page_count : 16;
    page *pages = count <= INT32_MAX / PAGE_ROWS
                      ? system_resize_array(pool->pages, count, sizeof *pages)
                      : NULL;
    if (pages) {
        memset(pages + pool->page_count, 0, (count - pool->page_count) * sizeof *pages);
        pool->pages = pages;
        pool->page_count = count;
    }
    return pages != NULL;
}

static int32_t first_free_page(row_pool *pool) {
    while (pool->full_pages < pool->page_count && pool->pages[pool->full_pages].rows_in_use) {
        pool->full_pages++;
    }
    bool is_there = pool->full_pages < pool->page_count || add_pages(pool);
    return is_there ? (int32_t)pool->full_pages * PAGE_ROWS : NO_ROW;
}

int32_t pool_take(row_pool *pool, int32_t previous) {
    int32_t row = previous + 1;
    if (row % PAGE_ROWS == 0 || pool->pages[row / PAGE_ROWS].users[row % PAGE_ROWS]) {
        row = first_free_page(pool);
    }
    if (row != NO_ROW) {
        pool->pages[row / PAGE_ROWS].users[row % PAGE_ROWS] = 1;
        pool->pages[row / PAGE_ROWS].rows_in_use++;
        pool->rows_in_use++;
        pool->extent = (uint32_t)row < pool->extent ? pool->extent : (uint32_t)row + 1;
    }
    return row;
}

void pool_share(row_pool *pool, int32_t row) {
    if (row != NO_ROW) {
        pool->pages[row / PAGE_ROWS].users[row % PAGE_ROWS]++;
    }
}

void pool_release(row_pool *pool, int32_t row) {
    if (row == NO_ROW) {
        return;
    }
    uint32_t index = (uint32_t)row / PAGE_ROWS;
    page *own = &pool->pages[index];
    if (--own->users[row % PAGE_ROWS] == 0) {
        pool->rows_in_use--;
        if (--own->rows_in_use == 0 && index < pool->full_pages) {
            pool->full_pages = index;
        }
    }
}
