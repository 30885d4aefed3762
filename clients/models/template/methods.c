/* Attributes and items, and the methods of dicts and lists. Those that would change one are
 * undefined, as in Jinja's immutable sandbox. */
#include "builtins.h"
#include "operators.h"

static value get(const call *c) {
    const value *found = dict_find(c->job, c->self.dict, c->given[0]);
    return found ? *found : c->given[1].kind ? c->given[1] : NONE;
}

enum { KEYS, VALUES, ITEMS };

static value view(const call *c) {
    const dict *from = c->self.dict;
    return list_value(c->job, VALUE_VIEW,
                      c->variant == KEYS     ? from->keys
                      : c->variant == VALUES ? from->values
                                             : dict_items(c->job, from));
}

static value copy(const call *c) {
    return c->self;
}

static value count(const call *c) {
    int64_t found = 0;
    for (size_t i = 0; i < c->self.list->count; i++) {
        found += are_equal(c->job, c->self.list->items[i], c->given[0]);
    }
    return integer_value(found);
}

static value index_of(const call *c) {
    for (size_t i = 0; i < c->self.list->count; i++) {
        if (are_equal(c->job, c->self.list->items[i], c->given[0])) {
            return integer_value((int64_t)i);
        }
    }
    RAISE(c->job, "'index' did not find its value");
}

static const builtin dict_methods[] = {
    {"get", get, "key ?default", 0}, {"items", view, "", ITEMS}, {"keys", view, "", KEYS},
    {"values", view, "", VALUES},    {"copy", copy, "", 0},      {0}};
static const builtin list_methods[] = {
    {"count", count, "value", 0}, {"index", index_of, "value", 0}, {"copy", copy, "", 0}, {0}};
static const char *const dict_changers[] = {"clear",      "pop",    "popitem",
                                            "setdefault", "update", NULL};

/* Absent if there is none. */
static value find_attribute(job *j, value x, value name) {
    span spelling = string_span(*name.string);
    const builtin *table = x.kind == VALUE_DICT     ? dict_methods
                           : x.kind == VALUE_STRING ? string_methods
                           : is_indexed(x)          ? list_methods
                                                    : NULL;
    const builtin *method = table ? find_builtin(table, spelling) : NULL;
    if (method) {
        return bind_builtin(j, method, x);
    }
    if (x.kind == VALUE_DICT && span_is_one_of(spelling, dict_changers)) {
        return (value){VALUE_UNDEFINED, .string = name.string};
    }
    const value *found = x.kind == VALUE_NAMESPACE ? dict_find(j, x.dict, name) : NULL;
    return found ? *found : (value){0};
}

value get_attribute(job *j, value x, value name) {
    job_step(j, 2);
    value found = find_attribute(j, defined(j, x), name);
    found = found.kind ? found : find_item(j, x, name);
    return found.kind ? found : (value){VALUE_UNDEFINED, .string = name.string};
}

value get_item(job *j, value x, value key) {
    value found = find_item(j, defined(j, x), key);
    if (found.kind || key.kind != VALUE_STRING) {
        return found.kind ? found : UNDEFINED;
    }
    return get_attribute(j, x, key);
}
