#include "value.h"

enum { FEW_KEYS = 8 };

value string_value(job *j, string text) {
    string *kept = JOB_NEW(j, string, 1);
    *kept = text;
    return (value){VALUE_STRING, .string = kept};
}

value list_value(job *j, value_kind kind, list items) {
    list *kept = JOB_NEW(j, list, 1);
    *kept = items;
    return (value){kind, .list = kept};
}

value pair_value(job *j, value first, value second) {
    list pair = {JOB_NEW(j, value, 2), .count = 2};
    pair.items[0] = first;
    pair.items[1] = second;
    return list_value(j, VALUE_TUPLE, pair);
}

value dict_value(job *j, value_kind kind) {
    dict *made = JOB_NEW(j, dict, 1);
    *made = (dict){0};
    return (value){kind, .dict = made};
}

const char *type_name(value x) {
    static const char *const names[] = {
        [VALUE_ABSENT] = "nothing",   [VALUE_UNDEFINED] = "undefined",
        [VALUE_NONE] = "none",        [VALUE_BOOLEAN] = "bool",
        [VALUE_INTEGER] = "int",      [VALUE_REAL] = "float",
        [VALUE_STRING] = "str",       [VALUE_LIST] = "list",
        [VALUE_TUPLE] = "tuple",      [VALUE_RANGE] = "range",
        [VALUE_VIEW] = "dict view",   [VALUE_GENERATOR] = "generator",
        [VALUE_DICT] = "dict",        [VALUE_NAMESPACE] = "namespace",
        [VALUE_LOOP] = "loop",        [VALUE_MACRO] = "macro",
        [VALUE_FUNCTION] = "function"};
    return names[x.kind];
}

value defined(job *j, value x) {
    if (x.kind == VALUE_UNDEFINED && x.string) {
        printable name = printable_of(string_span(*x.string));
        RAISE(j, "'%s' is undefined", name.text);
    }
    if (x.kind == VALUE_UNDEFINED) {
        RAISE(j, "a value is undefined");
    }
    return x;
}

static void expect(job *j, value x, bool fits, const char *wanted) {
    if (!fits) {
        RAISE(j, "expected %s, not %s", wanted, type_name(defined(j, x)));
    }
}

int64_t as_integer(job *j, value x) {
    expect(j, x, is_whole(x), "an integer");
    return x.integer;
}

double as_real(job *j, value x) {
    expect(j, x, is_number(x), "a number");
    return x.kind == VALUE_REAL ? x.real : (double)x.integer;
}

string as_string(job *j, value x) {
    expect(j, x, x.kind == VALUE_STRING, "a string");
    return *x.string;
}

bool is_true(value x) {
    if (is_number(x)) {
        return is_whole(x) ? x.integer != 0 : x.real != 0;
    }
    if (has_list(x)) {
        return x.kind == VALUE_GENERATOR || x.list->count > 0;
    }
    return x.kind == VALUE_STRING ? x.string->length > 0
           : x.kind == VALUE_DICT ? x.dict->keys.count > 0
                                  : x.kind > VALUE_DICT;
}

/* The first place at which they differ. */
static size_t common_length(job *j, const list *a, const list *b) {
    size_t i = 0;
    job_enter(j);
    while (i < a->count && i < b->count && are_equal(j, a->items[i], b->items[i])) {
        i++;
    }
    job_leave(j);
    return i;
}

static bool are_equal_dicts(job *j, const dict *a, const dict *b) {
    bool is_equal = a->keys.count == b->keys.count;
    job_enter(j);
    for (size_t i = 0; is_equal && i < a->keys.count; i++) {
        const value *other = dict_find(j, b, a->keys.items[i]);
        is_equal = other && are_equal(j, a->values.items[i], *other);
    }
    job_leave(j);
    return is_equal;
}

bool are_equal(job *j, value a, value b) {
    job_step(j, 1);
    if (is_number(a) && is_number(b)) {
        return is_whole(a) && is_whole(b) ? a.integer == b.integer : as_real(j, a) == as_real(j, b);
    }
    if (a.kind != b.kind || a.kind <= VALUE_NONE) {
        return a.kind == b.kind;
    }
    if (a.kind == VALUE_STRING) {
        job_step(j, a.string->length == b.string->length ? a.string->length / 8 : 0);
        return span_equals(string_span(*a.string), string_span(*b.string));
    }
    if (has_list(a) && a.kind != VALUE_GENERATOR) {
        return a.list->count == b.list->count && common_length(j, a.list, b.list) == a.list->count;
    }
    return a.kind == VALUE_DICT ? are_equal_dicts(j, a.dict, b.dict) : a.object == b.object;
}

bool is_less(job *j, value a, value b) {
    while (a.kind == b.kind && (a.kind == VALUE_LIST || a.kind == VALUE_TUPLE)) {
        size_t at = common_length(j, a.list, b.list);
        if (at == a.list->count || at == b.list->count) {
            return at < b.list->count;
        }
        a = a.list->items[at];
        b = b.list->items[at];
    }
    if (is_number(a) && is_number(b)) {
        return is_whole(a) && is_whole(b) ? a.integer < b.integer : as_real(j, a) < as_real(j, b);
    }
    if (a.kind != VALUE_STRING || b.kind != VALUE_STRING) {
        RAISE(j, "%s and %s have no order", type_name(defined(j, a)), type_name(defined(j, b)));
    }
    size_t shared = a.string->length < b.string->length ? a.string->length : b.string->length;
    job_scan(j, shared);
    int order = memcmp(a.string->data, b.string->data, shared);
    return order < 0 || (order == 0 && shared < b.string->length);
}

void list_append(job *j, list *to, value item) {
    job_step(j, 1);
    if (!to->items || to->count >= to->capacity) {
        to->capacity = 2 * to->count + 2;
        value *items = JOB_NEW(j, value, to->capacity);
        to->items = to->items ? memcpy(items, to->items, to->count * sizeof item) : items;
    }
    to->items[to->count++] = item;
}

list items_of(job *j, value x) {
    list items = {0};
    if (has_list(x) || x.kind == VALUE_DICT) {
        const list *source = has_list(x) ? x.list : &x.dict->keys;
        items = (list){source->items, .count = source->count};
        if (x.kind == VALUE_GENERATOR) {
            x.list->count = 0;
        }
    } else if (x.kind == VALUE_STRING) {
        items.capacity = count_characters(j, *x.string);
        items.items = JOB_NEW(j, value, items.capacity);
        for (size_t at = 0, next = 0; at < x.string->length; at = next) {
            next_character(*x.string, &next);
            list_append(j, &items, string_value(j, substring(*x.string, at, next)));
        }
    } else if (x.kind != VALUE_UNDEFINED && !x.is_empty) {
        RAISE(j, "%s is not iterable", type_name(x));
    }
    return items;
}

size_t length_of(job *j, value x) {
    if (x.kind == VALUE_STRING) {
        return count_characters(j, *x.string);
    }
    if (x.kind == VALUE_GENERATOR ||
        (!has_list(x) && x.kind != VALUE_DICT && x.kind != VALUE_UNDEFINED)) {
        RAISE(j, "%s has no length", type_name(x));
    }
    return items_of(j, x).count;
}

/* Merges two neighbouring runs of indices. */
static void merge(job *j, const value *keys, bool reverse, const size_t *from, size_t middle,
                  size_t end, size_t *to) {
    for (size_t left = 0, right = middle; left < middle || right < end;) {
        job_step(j, 1);
        bool takes_right =
            left == middle ||
            (right < end && (reverse ? is_less(j, keys[from[left]], keys[from[right]])
                                     : is_less(j, keys[from[right]], keys[from[left]])));
        *to++ = from[takes_right ? right++ : left++];
    }
}

list sorted_by(job *j, list items, list keys, bool reverse) {
    size_t count = items.count;
    size_t *order = JOB_NEW(j, size_t, count), *merged = JOB_NEW(j, size_t, count);
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
    }
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t at = 0; at < count; at += 2 * run) {
            size_t rest = count - at;
            merge(j, keys.items, reverse, order + at, run < rest ? run : rest,
                  2 * run < rest ? 2 * run : rest, merged + at);
        }
        memcpy(order, merged, count * sizeof *order);
    }
    list result = {0};
    for (size_t i = 0; i < count; i++) {
        list_append(j, &result, items.items[order[i]]);
    }
    return result;
}

/* Equal values hash alike. Collisions cost steps, so planning them gains a template nothing. */
static uint64_t hash(job *j, value key) {
    uint64_t sum = 0;
    if (key.kind == VALUE_STRING) {
        job_scan(j, key.string->length);
        for (size_t i = 0; i < key.string->length; i++) {
            sum = (sum ^ (uint8_t)key.string->data[i]) * 0x100000001b3u;
        }
    } else if (is_number(key)) {
        double number = as_real(j, key) + 0.0; /* -0 becomes 0 */
        memcpy(&sum, &number, sizeof sum);
    }
    return (sum ^ sum >> 32) * 0x9e3779b97f4a7c15u >> 32;
}

static uint32_t *find_slot(job *j, const dict *in, value key) {
    for (uint64_t at = hash(j, key);; at++) {
        uint32_t *slot = &in->slots[at & in->slot_mask];
        if (*slot == 0 || are_equal(j, in->keys.items[*slot - 1], key)) {
            return slot;
        }
    }
}

value *dict_find(job *j, const dict *from, value key) {
    if (from->slots) {
        uint32_t index = *find_slot(j, from, key);
        return index ? &from->values.items[index - 1] : NULL;
    }
    for (size_t i = 0; i < from->keys.count; i++) {
        if (are_equal(j, from->keys.items[i], key)) {
            return &from->values.items[i];
        }
    }
    return NULL;
}

void dict_set(job *j, dict *to, value key, value item) {
    if (key.kind == VALUE_LIST || key.kind == VALUE_DICT) {
        RAISE(j, "a %s cannot be a key", type_name(key));
    }
    value *found = dict_find(j, to, key);
    if (found) {
        *found = item;
        return;
    }
    list_append(j, &to->keys, key);
    list_append(j, &to->values, item);
    size_t count = to->keys.count, indexed = count - 1;
    if (count > FEW_KEYS && 2 * count > to->slot_mask) {
        size_t slots = to->slots ? 2 * (to->slot_mask + 1) : (size_t)4 * FEW_KEYS;
        to->slots = memset(JOB_NEW(j, uint32_t, slots), 0, slots * sizeof *to->slots);
        to->slot_mask = slots - 1;
        indexed = 0;
    }
    for (; to->slots && indexed < count; indexed++) {
        *find_slot(j, to, to->keys.items[indexed]) = (uint32_t)indexed + 1;
    }
}

list dict_items(job *j, const dict *from) {
    list pairs = {0};
    for (size_t i = 0; i < from->keys.count; i++) {
        list_append(j, &pairs, pair_value(j, from->keys.items[i], from->values.items[i]));
    }
    return pairs;
}
