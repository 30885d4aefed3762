/* What the libraries need of an operating system, beyond the calls of POSIX that Linux, Android and
 * macOS share. On Windows, windows/posix.h supplies those. Paths are UTF-8 there. */
#ifndef SYSTEM_SYSTEM_H
#define SYSTEM_SYSTEM_H

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* SYSTEM_OWN_PLUGINS follows the host's folder, and is where its plugins are. SYSTEM_EMBED makes a
 * file's bytes the array `name`. */
#ifdef _WIN32
#define SYSTEM_LIBRARY_SUFFIX ".dll"
#define SYSTEM_OWN_PLUGINS ""
#define SYSTEM_LIST_SEPARATOR ";"
#define SYSTEM_PATH_SEPARATORS "/\\:"
#define SYSTEM_EMBEDDED(label, bytes)                                                              \
    ".section .rdata,\"dr\"\n.balign 16\n" label ":" bytes "\n.text"
#else
#define SYSTEM_LIBRARY_SUFFIX ".so"
#define SYSTEM_OWN_PLUGINS "/tenon-1"
#define SYSTEM_LIST_SEPARATOR ":"
#define SYSTEM_PATH_SEPARATORS "/"
#ifdef __APPLE__
#define SYSTEM_EMBEDDED(label, bytes) ".const\n.balign 16\n_" label ":" bytes "\n.text"
#define st_mtim st_mtimespec
#else
#define SYSTEM_EMBEDDED(label, bytes)                                                              \
    ".pushsection .rodata\n.balign 16\n.hidden " label "\n" label ":" bytes "\n.popsection"
#endif
#endif
#define SYSTEM_EMBED(name, path)                                                                   \
    extern const char(name)[];                                                                     \
    __asm__(SYSTEM_EMBEDDED(#name, ".incbin \"" path "\""))

/* Paths and files. A function that fails sets errno. */

/* The part after the last folder. */
static inline const char *system_file_name(const char *path) {
    for (const char *end; (end = strpbrk(path, SYSTEM_PATH_SEPARATORS));) {
        path = end + 1;
    }
    return path;
}

bool system_is_absolute(const char *path);
/* The user's folder for caches is the result followed by `*ending`. Null if there is none. */
const char *system_cache_root(const char **ending);
/* The descriptor that a path such as /dev/fd/1 names, or -1. It need not be open. */
int system_descriptor_named(const char *path);
int system_duplicate(int descriptor);
bool system_may_write(const char *path);
/* Gives a new file the owner and the permissions of another, as far as it may, less `withheld`. */
void system_inherit_rights(int descriptor, const struct stat *other, mode_t withheld);
/* A hint that a part of a file is finished, so that the disk can start on it. */
void system_start_writing(int descriptor, uint64_t offset, uint64_t bytes);

/* Libraries. */

/* Of the shared library that calls it, while that is being loaded. False in a program. */
bool system_own_folder(char folder[PATH_MAX]);
/* Whether a library has been cut short, so that loading it would end the process. */
bool system_is_truncated(const char *path, uint64_t file_bytes);
/* Whether the process has rights that its user lacks, and so must not trust its environment. */
bool system_is_privileged(void);

/* Memory. */

enum { SYSTEM_HUGE_PAGE = 2 << 20 };

size_t system_page_bytes(void);
uint64_t system_memory_bytes(void);
/* Zeroed pages that take no physical memory until they are touched, and are huge if they can be; or
 * null. */
void *system_map_pages(size_t bytes);
void system_keep_pages_small(void *memory, size_t bytes);
void system_unmap_pages(void *memory, size_t bytes);
/* For reading; null on failure. The descriptor may then be closed. */
const void *system_map_file(int descriptor, size_t bytes);
/* Gives back whole pages of a mapped file, which are read again if they are used. */
void system_drop_file_pages(const void *memory, size_t bytes);
void system_unmap_file(const void *memory, size_t bytes);
void *system_allocate_aligned(size_t alignment, size_t bytes);
void system_free_aligned(void *memory);

/* reallocarray, which macOS and Windows lack. */
static inline void *system_resize_array(void *items, size_t count, size_t item_bytes) {
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes)) {
        errno = ENOMEM;
        return NULL;
    }
    return realloc(items, bytes);
}

/* Processors and threads. */

/* Linux refuses a mask narrower than its own. */
enum { SYSTEM_MOST_CPUS = 8192, SYSTEM_MOST_NODES = 1024 };
enum { SYSTEM_WORD_BITS = CHAR_BIT * sizeof(unsigned long) };

struct cpu_mask {
    unsigned long words[SYSTEM_MOST_CPUS / SYSTEM_WORD_BITS];
};

static inline bool cpu_mask_has(const struct cpu_mask *mask, size_t cpu) {
    return mask->words[cpu / SYSTEM_WORD_BITS] >> cpu % SYSTEM_WORD_BITS & 1;
}

static inline void cpu_mask_add(struct cpu_mask *mask, size_t cpu) {
    mask->words[cpu / SYSTEM_WORD_BITS] |= 1UL << cpu % SYSTEM_WORD_BITS;
}

static inline void cpu_mask_remove(struct cpu_mask *mask, size_t cpu) {
    mask->words[cpu / SYSTEM_WORD_BITS] &= ~(1UL << cpu % SYSTEM_WORD_BITS);
}

static inline uint32_t cpu_mask_count(const struct cpu_mask *mask) {
    uint32_t count = 0;
    for (size_t i = 0; i < SYSTEM_MOST_CPUS / SYSTEM_WORD_BITS; i++) {
        count += (uint32_t)__builtin_popcountl(mask->words[i]);
    }
    return count;
}

/* Of the calling thread. Where threads are not pinned, the mask is empty and the result false. */
bool system_get_cpus(struct cpu_mask *mask);
bool system_set_cpus(const struct cpu_mask *mask);
/* For a system that gives no mask: all that the process may use, and at least 1. */
uint32_t system_cpu_count(void);
/* Of the last level; 0 if unknown. */
uint64_t system_cache_bytes(void);
/* Asks for unwritten pages to be on a NUMA node, unless the program has a policy of its own. */
void system_prefer_node(void *memory, size_t bytes, uint32_t node);
/* A thread that takes no signal but for its own faults. */
bool system_start_worker(pthread_t *thread, void *(*work)(void *), void *argument);
void system_after_fork(void (*in_child)(void));
/* Runs the function in the C locale, in this thread alone. False if out of memory. */
bool system_in_c_locale(void (*function)(void *), void *argument);

#endif
