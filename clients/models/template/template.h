/* The Jinja that chat templates use, as transformers sets it up: with trim_blocks, lstrip_blocks
 * and loop controls, in an immutable sandbox. A template reaches nothing but its variables and the
 * clock. It never changes once compiled, so any number of threads may render it. */
#ifndef MODELS_TEMPLATE_H
#define MODELS_TEMPLATE_H

#include "text/span.h"

#include <jansson.h>
#include <tenon/base.h>

typedef struct template_program template_program;

/* `name` starts each message, and is copied. Bad syntax is TENON_BAD_FILE, and a construct that is
 * not implemented is TENON_UNSUPPORTED; both give the line. */
tenon_status template_compile(span source, const char *name, template_program **program,
                              tenon_error *error);
/* Accepts null. */
void template_destroy(template_program *program);

typedef struct template_output {
    span text;
    /* Non-zero for each byte that is quoted: it came from a quoted string, by whatever steps. */
    const uint8_t *is_quoted;
} template_output;

typedef struct template_rendering {
    const json_t *variables; /* an object */
    /* Whether a string is quoted. It is in `variable`, under `key`, which is null for a key itself
     * and for an element of an array. */
    bool (*quotes)(const char *variable, const char *key, span text);
    /* Receives the output, which lasts only for this call. */
    tenon_status (*take)(void *user, const template_output *output, tenon_error *error);
    void *user;
} template_rendering;

/* An exception, raised or met, is TENON_INVALID; a limit of chat.h is TENON_OUT_OF_RANGE. */
tenon_status template_render(const template_program *program, const template_rendering *rendering,
                             tenon_error *error);

#endif
