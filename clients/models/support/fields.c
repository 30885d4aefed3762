#include "fields.h"

#include "support/failure.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <tenon/models/model.h>

json_t *peek_field(const fields *from, const char *key) {
    json_t *value = json_object_get(from->object, key);
    return json_is_null(value) ? NULL : value;
}

void refuse_field(fields *from, tenon_status status, const char *key, const char *reason) {
    if (from->status != TENON_OK) {
        return;
    }
    const json_t *value = peek_field(from, key);
    char *text = value ? json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12)) : NULL;
    if (text && json_is_real(value) && strcmp(text + strlen(text) - 2, ".0") == 0) {
        text[strlen(text) - 2] = '\0'; /* integers were read as reals */
    }
    enum { SHOWN = 100 };
    from->status = TENON_FAIL(from->error, status, "%s: %s%s is %.*s%s, %s", from->path,
                              from->scope, key, SHOWN, text ? text : "missing",
                              text && strlen(text) > SHOWN ? "..." : "", reason);
    free(text);
}

static double number_or(const fields *from, const char *key, double fallback) {
    const json_t *value = peek_field(from, key);
    return value ? json_number_value(value) : fallback;
}

uint32_t take_up_to(fields *from, const char *key, uint32_t fallback, uint32_t most) {
    double number = number_or(from, key, fallback);
    if (number < 1 || number > most || number != floor(number)) {
        char reason[64];
        snprintf(reason, sizeof reason, "but must be a whole number from 1 to %u", most);
        refuse_field(from, TENON_BAD_FILE, key, reason);
        number = 1;
    }
    json_object_del(from->object, key);
    return (uint32_t)number;
}

uint32_t take_count(fields *from, const char *key, uint32_t fallback) {
    return take_up_to(from, key, fallback, TENON_MODEL_MAX_DIMENSION);
}

double take_positive(fields *from, const char *key, double fallback) {
    double number = number_or(from, key, fallback);
    if (number < FLT_MIN || number > FLT_MAX) {
        refuse_field(from, TENON_BAD_FILE, key, "but must be a positive number");
        number = 1;
    }
    json_object_del(from->object, key);
    return number;
}

bool take_flag(fields *from, const char *key, bool fallback) {
    const json_t *value = peek_field(from, key);
    if (value && !json_is_boolean(value)) {
        refuse_field(from, TENON_BAD_FILE, key, "but must be true or false");
    }
    bool flag = value ? json_is_true(value) : fallback;
    json_object_del(from->object, key);
    return flag;
}

void take_fixed(fields *from, const char *key, const char *allowed) {
    const json_t *value = peek_field(from, key);
    json_t *choices = json_loads(allowed, JSON_DECODE_INT_AS_REAL, NULL);
    if (!choices && from->status == TENON_OK) {
        from->status = fail_memory(from->error, from->path);
    }
    bool found = !value;
    for (size_t i = 0; i < json_array_size(choices); i++) {
        found |= json_equal(value, json_array_get(choices, i));
    }
    json_decref(choices);
    if (!found) {
        char reason[128];
        snprintf(reason, sizeof reason, "but only %.*s can be converted", (int)strlen(allowed) - 2,
                 allowed + 1);
        refuse_field(from, TENON_UNSUPPORTED, key, reason);
    }
    json_object_del(from->object, key);
}
