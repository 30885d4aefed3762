/* The lookups that check a value's type. */
#include "support/failure.h"
#include "values.h"

static tenon_status require(const tenon_gguf *gguf, const char *key, const tenon_gguf_value **value,
                            tenon_error *error) {
    *value = tenon_gguf_find(gguf, key);
    if (!*value) {
        tenon_error_format(error, "%s lacks the key %s", tenon_gguf_describe(gguf)->path, key);
        on_one_line(TENON_NOT_FOUND, error);
        return TENON_NOT_FOUND;
    }
    return TENON_OK;
}

static tenon_status mismatch(const tenon_gguf *gguf, const tenon_gguf_value *found,
                             const char *wanted, tenon_error *error) {
    char actual[64] = "";
    if (found->type == TENON_GGUF_ARRAY) {
        snprintf(actual, sizeof actual, " of %s", tenon_gguf_type_name(found->element_type));
    } else if (found->type != TENON_GGUF_STRING) {
        snprintf(actual, sizeof actual, " %.15g", found->real);
    }
    tenon_error_format(error, "%s: key %s should be %s (found %s%s)",
                       tenon_gguf_describe(gguf)->path, found->key, wanted,
                       tenon_gguf_type_name(found->type), actual);
    return on_one_line(TENON_BAD_FILE, error);
}

tenon_status tenon_gguf_get_u32(const tenon_gguf *gguf, const char *key, uint32_t *value,
                                tenon_error *error) {
    const tenon_gguf_value *found;
    TRY(require(gguf, key, &found, error));
    if (!gguf_is_u32(found)) {
        return mismatch(gguf, found, "an integer from 0 to 4294967295", error);
    }
    *value = found->integer;
    return TENON_OK;
}

tenon_status tenon_gguf_get_f32(const tenon_gguf *gguf, const char *key, float *value,
                                tenon_error *error) {
    const tenon_gguf_value *found;
    TRY(require(gguf, key, &found, error));
    if (!gguf_is_float(found->type) && !gguf_is_integer(found->type)) {
        return mismatch(gguf, found, "a number", error);
    }
    *value = (float)found->real;
    return TENON_OK;
}

tenon_status tenon_gguf_get_bool(const tenon_gguf *gguf, const char *key, int32_t *value,
                                 tenon_error *error) {
    const tenon_gguf_value *found;
    TRY(require(gguf, key, &found, error));
    if (found->type != TENON_GGUF_BOOL) {
        return mismatch(gguf, found, "a bool", error);
    }
    *value = found->integer != 0;
    return TENON_OK;
}

tenon_status tenon_gguf_get_string(const tenon_gguf *gguf, const char *key, const char **value,
                                   tenon_error *error) {
    const tenon_gguf_value *found;
    TRY(require(gguf, key, &found, error));
    if (found->type != TENON_GGUF_STRING) {
        return mismatch(gguf, found, "a string", error);
    }
    if (strlen(found->text) != found->count) {
        return mismatch(gguf, found, "free of zero bytes", error);
    }
    *value = found->text;
    return TENON_OK;
}

static bool serves_for(uint32_t type, uint32_t wanted) {
    return type == wanted || (gguf_is_integer(type) && gguf_is_integer(wanted)) ||
           (gguf_is_float(type) && gguf_is_float(wanted));
}

tenon_status tenon_gguf_get_array(const tenon_gguf *gguf, const char *key, uint32_t element_type,
                                  const tenon_gguf_value **value, tenon_error *error) {
    const char *type_name = tenon_gguf_type_name(element_type);
    if (!type_name) {
        return TENON_FAIL(error, TENON_INVALID, "%u is not a type of metadata", element_type);
    }
    const tenon_gguf_value *found;
    TRY(require(gguf, key, &found, error));
    if (found->type != TENON_GGUF_ARRAY || !serves_for(found->element_type, element_type)) {
        char wanted[32];
        snprintf(wanted, sizeof wanted, "an array of %s", type_name);
        return mismatch(gguf, found, wanted, error);
    }
    *value = found;
    return TENON_OK;
}
