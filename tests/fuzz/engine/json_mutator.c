#include "json_mutator.h"

#include "libfuzzer.h"

#include <jansson.h>

static const char EDGES[] =
    "[null, true, false, 0, 1, -1, 2, 3, 4, 32, 255, 256, 65536, 16777216, 2147483647, 2147483648,"
    " 4294967295, 4294967296, 4611686018427387904, 9223372036854775807, -9223372036854775808,"
    " 0.0, 0.5, 1e-45, 1e-300, 3e38, 1e300, -1e300, \"\", \" \", \"\\u0000\", \"\\n\", [], {}]";

/* Where a value is: under a key of an object, or else at an index of an array. */
typedef struct place {
    json_t *parent;
    const char *key;
    size_t index;
    json_t *value;
} place;

typedef struct places {
    place items[1 << 13];
    size_t count;
} places;

static places learned;

static void collect(places *list, place at) {
    if (at.parent && list->count < COUNT(list->items)) {
        list->items[list->count++] = at;
    }
    place inner = {.parent = at.value};
    json_object_foreach(at.value, inner.key, inner.value) {
        collect(list, inner);
    }
    json_array_foreach(at.value, inner.index, inner.value) {
        collect(list, inner);
    }
}

static json_t *parse(bytes text) {
    bool may_be_object = text.size > 0 && text.data[0] == '{';
    return may_be_object ? json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL) : NULL;
}

void json_mutator_learn(bytes text) {
    static json_t *kept;
    kept = kept ? kept : json_array();
    json_t *root = parse(text);
    json_array_append_new(kept, root);
    collect(&learned, (place){.value = root});
}

static place pick(const places *list) {
    return list->items[random() % list->count];
}

/* Null if the result is not UTF-8. */
static json_t *mutated_string(const char *text, size_t length) {
    char changed[512];
    length = length < sizeof changed ? length : sizeof changed;
    memcpy(changed, text, length);
    size_t room = length + 40 < sizeof changed ? length + 40 : sizeof changed;
    return json_stringn(changed, LLVMFuzzerMutate((uint8_t *)changed, length, room));
}

static json_t *mutated(const json_t *value) {
    static json_t *edges;
    edges = edges ? edges : json_loads(EDGES, JSON_ALLOW_NUL, NULL);
    if (json_is_string(value) && random() % 4) {
        return mutated_string(json_string_value(value), json_string_length(value));
    }
    if (json_is_integer(value) && random() % 2) {
        uint64_t number = json_integer_value(value);
        return json_integer((json_int_t)(random() % 3 ? number + random() % 9 - 4 : number * 2));
    }
    return json_deep_copy(json_array_get(edges, random() % json_array_size(edges)));
}

/* Takes over `value`. Null removes what is there. */
static void replace(place at, json_t *value) {
    if (at.key && value) {
        json_object_set_new(at.parent, at.key, value);
    } else if (at.key) {
        json_object_del(at.parent, at.key);
    } else if (value) {
        json_array_set_new(at.parent, at.index, value);
    } else {
        json_array_remove(at.parent, at.index);
    }
}

static void add_beside(place at, const char *key, const json_t *value) {
    if (at.key) {
        json_object_set_new(at.parent, key, json_deep_copy(value));
    } else {
        json_array_insert_new(at.parent, at.index, json_deep_copy(value));
    }
}

static void change(json_t *root, const places *own) {
    place at = pick(own);
    place donor = pick(random() % 2 && learned.count ? &learned : own);
    switch (random() % 8) {
    case 0:
        replace(at, NULL);
        break;
    case 1:
        replace(at, json_deep_copy(donor.value));
        break;
    case 2:
        add_beside(at, donor.key, donor.value);
        break;
    case 3:
        json_object_set_new(root, donor.key, json_deep_copy(donor.value));
        break;
    case 4: {
        json_t *key = at.key ? mutated_string(at.key, strlen(at.key)) : NULL;
        add_beside(at, json_string_value(key), at.value);
        json_decref(key);
        break;
    }
    default:
        replace(at, mutated(at.value));
    }
}

size_t json_mutate(char *text, size_t size, size_t room) {
    static places own;
    json_t *root = parse((bytes){text, size});
    own.count = 0;
    collect(&own, (place){.value = root});
    static char changed[1 << 16];
    size_t length = 0;
    if (own.count > 0) {
        change(root, &own);
        length = json_dumpb(root, changed, sizeof changed, JSON_COMPACT);
    }
    length = length <= room && length <= sizeof changed ? length : 0;
    memcpy(text, changed, length);
    json_decref(root);
    return length;
}
