/* Versions, statuses and the conventions that every other header follows.
 *
 * Sized structs start with `size`, which whoever allocates one sets to its sizeof; left unset, it
 * is TENON_INVALID. They only grow at their end, and zero in a newer field means the older
 * behaviour. A struct without `size` never changes. Names that start with tenon_, TENON_ or
 * "tenon." are reserved.
 *
 * Unless a declaration says otherwise: pointers are not null and are borrowed for the call only,
 * `error` may be null, and an out-parameter is written only on success. */
#ifndef TENON_BASE_H
#define TENON_BASE_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <tenon/export.h>

#ifdef __cplusplus
#define TENON_API extern "C" TENON_EXPORTED
#else
#define TENON_API extern TENON_EXPORTED
#endif

#define TENON_ABI_MAJOR 1u
#define TENON_ABI_MINOR 1u
#define TENON_ABI_VERSION (TENON_ABI_MAJOR << 16 | TENON_ABI_MINOR)
#define TENON_ABI_MAJOR_OF(version) ((version) >> 16)
#define TENON_ABI_MINOR_OF(version) (0xffffu & (version))

typedef int32_t tenon_status;
enum {
    TENON_OK = 0,
    TENON_INVALID = 1,      /* an argument, setting or graph is wrong */
    TENON_UNSUPPORTED = 2,  /* well formed, but nothing here can do it */
    TENON_NO_MEMORY = 3,    /* on the host or on a device */
    TENON_NOT_FOUND = 4,    /* a file, driver, device or key is absent */
    TENON_IO_FAILED = 5,    /* the system refused a read or a write */
    TENON_BAD_FILE = 6,     /* a file is damaged or of another kind */
    TENON_OUT_OF_RANGE = 7, /* an index or a length exceeds what holds it */
    TENON_CANCELLED = 8,    /* a callback asked to stop */
    TENON_DEVICE_FAILED = 9,
    TENON_NOT_FINITE = 10 /* NaN or infinity where a number is required */
};

/* Receives one line, without a newline, when a call fails; untouched when it succeeds. It quotes
 * names as they were given, so escape it for a terminal. */
typedef struct tenon_error {
    uint32_t size;
    char message[1020];
} tenon_error;

/* A zeroed sized struct, as in `tenon_error error = TENON_INIT(tenon_error);`. */
#ifdef __cplusplus
extern "C++" template <typename Sized> inline Sized tenon_init() {
    Sized value = Sized();
    value.size = sizeof value;
    return value;
}
#define TENON_INIT(type) (tenon_init<type>())
#else
#define TENON_INIT(type) ((type){.size = sizeof(type)})
#endif

__attribute__((format(printf, 2, 3))) static inline void
tenon_error_format(tenon_error *error, const char *format, ...) {
    if (error) {
        char message[sizeof error->message]; /* an argument may be the previous message */
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        memcpy(error->message, message, strlen(message) + 1);
    }
}

/* Sets the message and evaluates to `status`. */
#define TENON_FAIL(error, status, ...) (tenon_error_format((error), __VA_ARGS__), (status))

/* TENON_INVALID if the size of a struct, which may be null, is not set. */
static inline tenon_status tenon_check_sized(const void *sized, const char *type,
                                             tenon_error *error) {
    if (sized && *(const uint32_t *)sized < sizeof(uint32_t)) {
        return TENON_FAIL(error, TENON_INVALID, "the size of a %s is not set", type);
    }
    return TENON_OK;
}

/* Copies a sized struct of any version into a local one of `to_size` bytes; fields that `from`
 * lacks become zero. A null `from` gives all zeros. */
static inline void tenon_read_sized(void *to, uint32_t to_size, const void *from) {
    memset(to, 0, to_size);
    if (from) {
        uint32_t from_size = *(const uint32_t *)from;
        memcpy(to, from, from_size < to_size ? from_size : to_size);
    }
    *(uint32_t *)to = to_size;
}

/* Fills as much of the caller's sized struct `to` as both versions have, keeping its size. */
static inline void tenon_write_sized(void *to, const void *from) {
    uint32_t to_size = *(uint32_t *)to;
    uint32_t from_size = *(const uint32_t *)from;
    memcpy(to, from, from_size < to_size ? from_size : to_size);
    *(uint32_t *)to = to_size;
}

enum { TENON_LOG_ERROR = 1, TENON_LOG_WARNING = 2, TENON_LOG_INFO = 3, TENON_LOG_DEBUG = 4 };

#endif
