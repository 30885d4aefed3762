#include "json.h"

#include "gguf/failure.h"
#include "gguf/mapping.h"

tenon_status join_path(char path[PATH_MAX], const char *folder, const char *name,
                       tenon_error *error) {
    size_t length = strlen(folder);
    const char *separator = length > 0 && folder[length - 1] == '/' ? "" : "/";
    if (snprintf(path, PATH_MAX, "%s%s%s", folder, separator, name) >= PATH_MAX) {
        return TENON_FAIL(error, TENON_INVALID, "the path of %.200s is too long", name);
    }
    return TENON_OK;
}

tenon_status parse_object(const uint8_t *text, uint64_t bytes, size_t flags, const char *path,
                          json_t **object, tenon_error *error) {
    if (bytes > JSON_MAX_BYTES) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s exceeds the limit of %u bytes of JSON", path,
                          JSON_MAX_BYTES);
    }
    json_error_t fault;
    json_t *parsed = json_loadb((const char *)text, bytes, flags, &fault);
    if (!parsed) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s: bad JSON at line %d, column %d: %s", path,
                          fault.line, fault.column, fault.text);
    }
    if (!json_is_object(parsed)) {
        json_decref(parsed);
        return TENON_FAIL(error, TENON_BAD_FILE, "%s does not hold a JSON object", path);
    }
    *object = parsed;
    return TENON_OK;
}

tenon_status load_object(const char *path, json_t **object, tenon_error *error) {
    mapping file;
    TRY(mapping_open(path, &file, error));
    uint64_t start = mapping_text_start(&file);
    const char *kind = mapping_kind(&file);
    tenon_status status =
        kind ? TENON_FAIL(error, TENON_BAD_FILE, "%s is not JSON in UTF-8 but %s", path, kind)
             : parse_object(file.bytes + start, file.size - start, JSON_DECODE_INT_AS_REAL, path,
                            object, error);
    mapping_close(&file);
    return status;
}
