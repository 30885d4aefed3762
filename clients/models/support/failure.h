/* The failures that every reader and writer of files reports. */
#ifndef MODELS_SUPPORT_FAILURE_H
#define MODELS_SUPPORT_FAILURE_H

#include "system/idioms.h"

#include <errno.h>
#include <tenon/base.h>

/* Reports errno as "cannot VERB PATH: reason". */
static inline tenon_status fail_system(tenon_error *error, const char *verb, const char *path) {
    int cause = errno;
    tenon_error_format(error, "cannot %s %s: %s", verb, path, strerror(cause));
    return cause == ENOENT ? TENON_NOT_FOUND : cause == ENOMEM ? TENON_NO_MEMORY : TENON_IO_FAILED;
}

static inline tenon_status fail_memory(tenon_error *error, const char *path) {
    return TENON_FAIL(error, TENON_NO_MEMORY, "%s: out of memory", path);
}

/* Keeps a failure's message on one line, whatever names from a file it quotes. */
static inline tenon_status on_one_line(tenon_status status, tenon_error *error) {
    if (status != TENON_OK && error) {
        for (char *at = error->message; *at; at++) {
            if ((uint8_t)*at < ' ' || *at == 0x7f) {
                *at = '?';
            }
        }
    }
    return status;
}

#endif
