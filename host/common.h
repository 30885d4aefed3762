/* Small things that every part of the host uses. */
#ifndef HOST_COMMON_H
#define HOST_COMMON_H

#include "system/idioms.h"
#include "system/system.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <tenon/base.h>
#include <tenon/types.h>
#include <time.h>

/* The installed headers have these two inline. A copy in every file, with the table of types, would
 * take the library past its limit of size. */
__attribute__((format(printf, 2, 3))) void format_error(tenon_error *error, const char *format,
                                                        ...);
__attribute__((const)) const tenon_type_info *find_type(uint32_t type);
#define tenon_error_format format_error
#define tenon_type find_type

#define OUT_OF_MEMORY(error) TENON_FAIL((error), TENON_NO_MEMORY, "out of host memory")

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t add_saturating(uint64_t a, uint64_t b) {
    return a + b < a ? UINT64_MAX : a + b;
}

/* Gives the new value. */
static inline uint64_t raise_atomically(_Atomic uint64_t *value, uint64_t least) {
    uint64_t old = *value;
    while (old < least && !atomic_compare_exchange_weak(value, &old, least)) {
    }
    return max_u64(old, least);
}

static inline uint64_t round_up(uint64_t value, uint64_t power_of_two) {
    return add_saturating(value, power_of_two - 1) & ~(power_of_two - 1);
}

static inline bool ranges_meet(uint64_t a, uint64_t a_bytes, uint64_t b, uint64_t b_bytes) {
    return a_bytes && b_bytes && a < b + b_bytes && b < a + a_bytes;
}

/* A member of a list that it can leave at once. */
struct link {
    struct link *next, **from;
};

static inline void link_insert(struct link **list, struct link *link) {
    *link = (struct link){*list, list};
    if (link->next) {
        link->next->from = &link->next;
    }
    *list = link;
}

static inline void link_remove(const struct link *link) {
    *link->from = link->next;
    if (link->next) {
        link->next->from = link->from;
    }
}

/* Monotonic. */
static inline uint64_t now_nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

#endif
