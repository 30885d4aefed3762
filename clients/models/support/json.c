#include "json.h"

#include "support/failure.h"

#include <inttypes.h>
#include <stdlib.h>

tenon_status join_path(char path[PATH_MAX], const char *folder, const char *name,
                       tenon_error *error) {
    size_t length = strlen(folder);
    const char *separator = length > 0 && folder[length - 1] == '/' ? "" : "/";
    if (snprintf(path, PATH_MAX, "%s%s%s", folder, separator, name) >= PATH_MAX) {
        return TENON_FAIL(error, TENON_INVALID, "the path of %.200s is too long", name);
    }
    return TENON_OK;
}

static tenon_status fail_limit(const char *path, uint64_t limit, const char *what,
                               tenon_error *error) {
    return TENON_FAIL(error, TENON_BAD_FILE, "%s exceeds the limit of %" PRIu64 " %s of JSON", path,
                      limit, what);
}

/* Every item but the first follows one of `[{,:`. Jansson stops where the text is not JSON, so the
 * count only has to be right up to there. */
static tenon_status measure(const uint8_t *text, uint64_t bytes, const char *path, json_size limit,
                            json_size *total, tenon_error *error) {
    if (bytes > limit.bytes - total->bytes) {
        return fail_limit(path, limit.bytes, "bytes", error);
    }
    total->bytes += bytes;
    total->items++;
    bool in_string = false;
    int64_t depth = 0;
    for (uint64_t at = 0; at < bytes; at++) {
        uint8_t byte = text[at];
        if (in_string || byte == '"') {
            in_string ^= byte == '"';
            at += byte == '\\';
            continue;
        }
        depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
        total->items += byte == '{' ? 3 : byte == '[' ? 2 : byte == ',' || byte == ':';
        if (depth > JSON_MAX_DEPTH) {
            return fail_limit(path, JSON_MAX_DEPTH, "levels", error);
        }
        if (total->items > limit.items) {
            return fail_limit(path, limit.items, "items", error);
        }
    }
    return TENON_OK;
}

static tenon_status parse(const uint8_t *text, uint64_t bytes, const char *path, size_t flags,
                          json_t **object, tenon_error *error) {
    json_error_t fault;
    errno = 0;
    json_t *parsed = json_loadb((const char *)text, bytes, flags, &fault);
    if (!parsed && errno == ENOMEM) { /* Jansson mostly calls this a fault of the text */
        return fail_memory(error, path);
    }
    if (!parsed) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s: bad JSON at line %d, column %d: %s", path,
                          fault.line, fault.column, fault.text);
    }
    if (!json_is_object(parsed) && !(flags & JSON_DECODE_ANY)) {
        json_decref(parsed);
        return TENON_FAIL(error, TENON_BAD_FILE, "%s does not hold a JSON object", path);
    }
    *object = parsed;
    return TENON_OK;
}

tenon_status measure_json_file(const mapping *file, const char *path, json_size limit,
                               json_size *total, tenon_error *error) {
    const char *kind = mapping_kind(file);
    return kind ? TENON_FAIL(error, TENON_BAD_FILE, "%s is not JSON in UTF-8 but %s", path, kind)
                : measure(file->bytes, file->size, path, limit, total, error);
}

/* Overwrites the constants that only Python writes, with text of the same length. */
static void replace_constants(char *text, size_t bytes) {
    static const char *const changes[][2] = {{"Infinity", "1e308   "}, {"NaN", "[ ]"}};
    bool in_string = false;
    for (size_t at = 0; at < bytes; at++) {
        in_string ^= text[at] == '"';
        at += text[at] == '\\';
        for (size_t i = 0; !in_string && at < bytes && i < sizeof changes / sizeof *changes; i++) {
            if (span_starts_with((span){text + at, bytes - at}, changes[i][0])) {
                memcpy(text + at, changes[i][1], strlen(changes[i][1]));
            }
        }
    }
}

tenon_status parse_json_file(const mapping *file, const char *path, size_t flags, json_t **object,
                             tenon_error *error) {
    const uint8_t *text = file->bytes + mapping_text_start(file);
    size_t bytes = file->size - mapping_text_start(file);
    tenon_error cause = TENON_INIT(tenon_error);
    tenon_status status = parse(text, bytes, path, flags | JSON_DECODE_INT_AS_REAL, object, &cause);
    if (status == TENON_BAD_FILE &&
        (memmem(text, bytes, "NaN", 3) || memmem(text, bytes, "Infinity", 8))) {
        char *copy = malloc(bytes);
        if (!copy) {
            return fail_memory(error, path);
        }
        replace_constants(memcpy(copy, text, bytes), bytes);
        status = parse((const uint8_t *)copy, bytes, path, flags | JSON_DECODE_INT_AS_REAL, object,
                       &cause);
        free(copy);
    }
    return status ? TENON_FAIL(error, status, "%s", cause.message) : TENON_OK;
}

static tenon_status load_file(const char *path, size_t flags, json_t **object, tenon_error *error) {
    mapping file;
    TRY(mapping_open(path, &file, error));
    tenon_status status = measure_json_file(&file, path, JSON_FILE_LIMIT, &(json_size){0}, error);
    status = status == TENON_OK ? parse_json_file(&file, path, flags, object, error) : status;
    mapping_close(&file);
    return status;
}

tenon_status load_json_file(const char *path, json_t **object, tenon_error *error) {
    return load_file(path, 0, object, error);
}

tenon_status load_json_list(const char *path, json_t **list, tenon_error *error) {
    TRY(load_file(path, JSON_DECODE_ANY, list, error));
    if (!json_is_array(*list)) {
        json_decref(*list);
        return TENON_FAIL(error, TENON_BAD_FILE, "%s does not hold a JSON array", path);
    }
    return TENON_OK;
}

tenon_status load_json_header(const uint8_t *text, uint64_t bytes, const char *path,
                              json_t **object, tenon_error *error) {
    TRY(measure(text, bytes, path, JSON_FILE_LIMIT, &(json_size){0}, error));
    return parse(text, bytes, path, JSON_REJECT_DUPLICATES, object, error);
}

tenon_status load_json_text(const char *text, const char *name, json_t **value,
                            tenon_error *error) {
    const uint8_t *bytes = (const uint8_t *)text;
    tenon_status status =
        measure(bytes, strlen(text), name, JSON_TOKENIZER_LIMIT, &(json_size){0}, error);
    status = status
                 ? status
                 : parse(bytes, strlen(text), name, JSON_DECODE_ANY | JSON_ALLOW_NUL, value, error);
    return status == TENON_BAD_FILE ? TENON_INVALID : status;
}
