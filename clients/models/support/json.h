/* JSON from files and from callers, read within limits. */
#ifndef MODELS_SUPPORT_JSON_H
#define MODELS_SUPPORT_JSON_H

#include "gguf/mapping.h"
#include "text/span.h"

#include <jansson.h>
#include <limits.h>
#include <tenon/base.h>

/* Jansson has no limit on memory, so text is measured before it is parsed. A key or a value is one
 * item, an array two and an object three; each item then takes about 80 bytes. */
typedef struct json_size {
    uint64_t bytes;
    uint64_t items;
} json_size;

/* For one file of settings, index or header; and for all of a tokenizer's files together. */
#define JSON_FILE_LIMIT ((json_size){16u << 20, 1u << 20})
#define JSON_TOKENIZER_LIMIT ((json_size){128u << 20, 4u << 20})
#define JSON_MAX_DEPTH 64u

/* Writes FOLDER/NAME. */
tenon_status join_path(char path[PATH_MAX], const char *folder, const char *name,
                       tenon_error *error);

/* Below, messages name `path`, and the caller releases `object`. */

/* Refuses a file of another kind, or one that takes `total` past `limit`. */
tenon_status measure_json_file(const mapping *file, const char *path, json_size limit,
                               json_size *total, tenon_error *error);
/* Parses a measured file, with Jansson's `flags`. Every number is a real, so none is too large.
 * Python's Infinity becomes 1e308, and its NaN an empty array, which no setting takes. */
tenon_status parse_json_file(const mapping *file, const char *path, size_t flags, json_t **object,
                             tenon_error *error);

/* These three measure against JSON_FILE_LIMIT and then parse. Only a header keeps its integers. */
tenon_status load_json_file(const char *path, json_t **object, tenon_error *error);
tenon_status load_json_list(const char *path, json_t **list, tenon_error *error);
tenon_status load_json_header(const uint8_t *text, uint64_t bytes, const char *path,
                              json_t **object, tenon_error *error);
/* Any value, within JSON_TOKENIZER_LIMIT. A fault in it is TENON_INVALID. */
tenon_status load_json_text(const char *text, const char *name, json_t **value, tenon_error *error);

/* Empty for anything but a string. */
static inline span json_span(const json_t *value) {
    return json_is_string(value) ? (span){json_string_value(value), json_string_length(value)}
                                 : span_of("");
}

static inline bool json_field_is(const json_t *object, const char *key, const char *text) {
    return span_equals(json_span(json_object_get(object, key)), span_of(text));
}

static inline bool json_flag(const json_t *object, const char *key, bool otherwise) {
    const json_t *value = json_object_get(object, key);
    return json_is_boolean(value) ? json_is_true(value) : otherwise;
}

/* A whole number below `count`, or else -1. */
static inline int64_t json_id(const json_t *value, uint32_t count) {
    double id = json_is_number(value) ? json_number_value(value) : -1;
    return id >= 0 && id < count && id == (uint32_t)id ? (int64_t)id : -1;
}

#endif
