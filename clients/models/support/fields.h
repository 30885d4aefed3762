/* Takes checked values out of a JSON object of settings. Taking one removes it, so that what is
 * left went unused. A null value counts as absent. The first failure is kept; after it the results
 * are still in range, but mean nothing. */
#ifndef MODELS_SUPPORT_FIELDS_H
#define MODELS_SUPPORT_FIELDS_H

#include <jansson.h>
#include <stdbool.h>
#include <tenon/base.h>

typedef struct fields {
    json_t *object;
    const char *path;  /* of the file, for messages */
    const char *scope; /* goes before each key in messages */
    tenon_status status;
    tenon_error *error;
} fields;

/* As a fallback: the setting must be there. */
#define NO_DEFAULT 0

/* Borrowed, and left in the object; null if it is absent. */
json_t *peek_field(const fields *from, const char *key);
/* A whole number from 1 to `most`; for a count, to the most that a model may have. */
uint32_t take_up_to(fields *from, const char *key, uint32_t fallback, uint32_t most);
uint32_t take_count(fields *from, const char *key, uint32_t fallback);
/* Above 0, and finite as an f32. */
double take_positive(fields *from, const char *key, double fallback);
bool take_flag(fields *from, const char *key, bool fallback);
/* Fails unless the setting is absent or is in `allowed`, a JSON array. */
void take_fixed(fields *from, const char *key, const char *allowed);

/* Fails with "PATH: KEY is VALUE, REASON". */
void refuse_field(fields *from, tenon_status status, const char *key, const char *reason);

#endif
