#include "images.h"

#include <jansson.h>
#include <tenon/models/gguf.h>

enum { DATA_BYTES = 16 << 10, SPOILED_BYTES = 16 };

static char image[1 << 18];
static size_t image_size;

/* Cuts the image short if it is full. */
static void put(const void *data, size_t size) {
    size = size < sizeof image - image_size ? size : sizeof image - image_size;
    memcpy(image + image_size, data, size);
    image_size += size;
}

static void put_data(size_t size) {
    static uint8_t data[DATA_BYTES];
    for (size_t i = data[0] ? DATA_BYTES : 0; i < DATA_BYTES; i++) {
        data[i] = i < DATA_BYTES - SPOILED_BYTES ? 0x30 + i * 7 % 13 : 0x7f + i / 4 % 2 * 0x80;
    }
    put(data, size < DATA_BYTES ? size : DATA_BYTES);
}

bytes safetensors_image(bytes header) {
    image_size = 0;
    for (int shift = 0; shift < 64; shift += 8) {
        put(&(uint8_t){(uint64_t)header.size >> shift}, 1);
    }
    put(header.data, header.size);
    put_data(DATA_BYTES);
    return (bytes){image, image_size};
}

static void put_integer(uint64_t number, size_t width) {
    put((char *)&number + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 8 - width : 0), width);
}

static void put_string(const char *text, size_t length) {
    put_integer(length, 8);
    put(length ? text : "", length);
}

static json_t *unwrapped(json_t *value) {
    return json_is_object(value) ? json_object_iter_value(json_object_iter(value)) : value;
}

static uint32_t type_of(json_t *value) {
    const char *wrapper = json_object_iter_key(json_object_iter(value));
    for (uint32_t type = 0; wrapper && tenon_gguf_type_name(type); type++) {
        if (strcmp(wrapper, tenon_gguf_type_name(type)) == 0) {
            return type;
        }
    }
    return json_is_array(value)                                ? TENON_GGUF_ARRAY
           : json_is_boolean(value)                            ? TENON_GGUF_BOOL
           : json_is_real(value)                               ? TENON_GGUF_F32
           : !json_is_integer(value)                           ? TENON_GGUF_STRING
           : (uint64_t)json_integer_value(value) <= UINT32_MAX ? TENON_GGUF_U32
                                                               : TENON_GGUF_I64;
}

static void put_value(uint32_t type, json_t *wrapped) {
    json_t *value = unwrapped(wrapped);
    if (type == TENON_GGUF_ARRAY) {
        uint32_t element_type = type_of(json_array_get(value, 0));
        put_integer(element_type, 4);
        put_integer(json_array_size(value), 8);
        for (size_t i = 0; i < json_array_size(value); i++) {
            put_value(element_type, json_array_get(value, i));
        }
    } else if (type == TENON_GGUF_STRING) {
        put_string(json_string_value(value), json_string_length(value));
    } else if (type == TENON_GGUF_F32) {
        put(&(float){(float)json_number_value(value)}, 4);
    } else if (type == TENON_GGUF_F64) {
        put(&(double){json_number_value(value)}, 8);
    } else if (type == TENON_GGUF_BOOL) {
        put_integer(json_is_true(value), 1);
    } else {
        put_integer(json_integer_value(value), type < TENON_GGUF_U64 ? 1 << type / 2 : 8);
    }
}

static void put_tensor(const json_t *numbers) {
    size_t count = json_array_size(numbers);
    put_integer(count > 2 ? count - 2 : 0, 4);
    for (size_t i = 2; i < count; i++) {
        put_integer(json_integer_value(json_array_get(numbers, i)), 8);
    }
    put_integer(json_integer_value(json_array_get(numbers, 0)), 4);
    put_integer(json_integer_value(json_array_get(numbers, 1)), 8);
}

bytes gguf_image(bytes description) {
    json_t *keys = json_loadb(description.data, description.size, JSON_ALLOW_NUL, NULL);
    if (!keys) {
        return description;
    }
    json_t *tensors = json_incref(json_object_get(keys, "tensors"));
    size_t data_bytes = json_integer_value(json_object_get(keys, "data"));
    json_object_del(keys, "tensors");
    json_object_del(keys, "data");
    image_size = 0;
    put("GGUF", 4);
    put_integer(3, 4);
    put_integer(json_object_size(tensors), 8);
    put_integer(json_object_size(keys), 8);
    const char *name;
    json_t *value;
    json_object_foreach(keys, name, value) {
        put_string(name, strlen(name));
        put_integer(type_of(value), 4);
        put_value(type_of(value), value);
    }
    json_object_foreach(tensors, name, value) {
        put_string(name, strlen(name));
        put_tensor(value);
    }
    put_data(-image_size % 32);
    put_data(data_bytes);
    json_decref(tensors);
    json_decref(keys);
    return (bytes){image, image_size};
}
