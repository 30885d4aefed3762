#include "values.h"

#include "byte_order.h"
#include "support/failure.h"

static const struct {
    const char *name;
    uint8_t bytes;
    bool is_signed;
} types[] = {
    [TENON_GGUF_U8] = {"u8", 1, false},       [TENON_GGUF_I8] = {"i8", 1, true},
    [TENON_GGUF_U16] = {"u16", 2, false},     [TENON_GGUF_I16] = {"i16", 2, true},
    [TENON_GGUF_U32] = {"u32", 4, false},     [TENON_GGUF_I32] = {"i32", 4, true},
    [TENON_GGUF_U64] = {"u64", 8, false},     [TENON_GGUF_I64] = {"i64", 8, true},
    [TENON_GGUF_F32] = {"f32", 4, true},      [TENON_GGUF_F64] = {"f64", 8, true},
    [TENON_GGUF_BOOL] = {"bool", 1, false},   [TENON_GGUF_STRING] = {"string", 0, false},
    [TENON_GGUF_ARRAY] = {"array", 0, false},
};

const char *tenon_gguf_type_name(uint32_t type) {
    return type < sizeof types / sizeof *types ? types[type].name : NULL;
}

uint32_t gguf_number_bytes(uint32_t type) {
    return tenon_gguf_type_name(type) ? types[type].bytes : 0;
}

bool gguf_is_float(uint32_t type) {
    return type == TENON_GGUF_F32 || type == TENON_GGUF_F64;
}

bool gguf_is_integer(uint32_t type) {
    return gguf_number_bytes(type) && !gguf_is_float(type) && type != TENON_GGUF_BOOL;
}

bool gguf_is_u32(const tenon_gguf_value *value) {
    return gguf_is_integer(value->type) && (uint64_t)value->integer <= UINT32_MAX;
}

void gguf_decode_number(tenon_gguf_value *value, const uint8_t *bytes) {
    if (value->type == TENON_GGUF_F32) {
        float single;
        memcpy(&single, bytes, sizeof single);
        value->real = single;
    } else if (value->type == TENON_GGUF_F64) {
        memcpy(&value->real, bytes, sizeof value->real);
    } else {
        uint32_t width = types[value->type].bytes;
        uint8_t top = bytes[MACHINE_IS_BIG_ENDIAN ? 0 : width - 1];
        bool negative = types[value->type].is_signed && top >= 0x80;
        value->integer = negative ? -1 : 0;
        memcpy((uint8_t *)&value->integer + low_bytes_offset(width), bytes, width);
        value->real = negative ? (double)value->integer : (double)(uint64_t)value->integer;
    }
}

void gguf_encode_number(const tenon_gguf_value *value, uint8_t *bytes) {
    if (value->type == TENON_GGUF_F32) {
        float single = (float)value->real;
        memcpy(bytes, &single, sizeof single);
    } else if (value->type == TENON_GGUF_F64) {
        memcpy(bytes, &value->real, sizeof value->real);
    } else {
        uint32_t width = types[value->type].bytes;
        memcpy(bytes, (const uint8_t *)&value->integer + low_bytes_offset(width), width);
    }
}

tenon_status tenon_gguf_element(const tenon_gguf_value *array, uint64_t index,
                                tenon_gguf_value *element) {
    TRY(tenon_check_sized(element, "tenon_gguf_value", NULL));
    if (array->type != TENON_GGUF_ARRAY || index >= array->count) {
        return TENON_OUT_OF_RANGE;
    }
    tenon_gguf_value found = {.size = sizeof found, .type = array->element_type, .key = array->key};
    if (found.type == TENON_GGUF_ARRAY) {
        found = ((const tenon_gguf_value *)array->elements)[index];
    } else if (found.type == TENON_GGUF_STRING) {
        const char *start = ((const char *const *)array->elements)[index];
        memcpy(&found.count, start, sizeof found.count);
        found.text = start + sizeof found.count;
    } else {
        const uint8_t *numbers = array->elements;
        gguf_decode_number(&found, numbers + index * types[found.type].bytes);
    }
    tenon_write_sized(element, &found);
    return TENON_OK;
}
