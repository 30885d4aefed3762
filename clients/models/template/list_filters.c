/* Jinja's filters of sequences and dicts. */
#include "builtins.h"
#include "operators.h"
#include "print.h"

#include <ctype.h>

/* Follows a path such as "function.name" or "0". A given `otherwise` stands for an undefined step.
 */
static value follow(job *j, value x, value path, value otherwise) {
    if (path.kind != VALUE_STRING) {
        return is_given(path) ? get_item(j, x, path) : x;
    }
    string text = *path.string;
    for (size_t at = 0, end = 0; end < text.length || at == 0; at = end + 1) {
        end = find_first(j, text, string_of(span_of(".")), at);
        end = end == NOT_FOUND ? text.length : end;
        int64_t index = end > at && end - at < 10 ? 0 : -1;
        for (size_t i = at; i < end && index >= 0; i++) {
            index = isdigit((unsigned char)text.data[i]) ? 10 * index + text.data[i] - '0' : -1;
        }
        value whole_or_part =
            end - at == text.length ? path : string_value(j, substring(text, at, end));
        x = get_item(j, x, index >= 0 ? integer_value(index) : whole_or_part);
        x = x.kind == VALUE_UNDEFINED && is_given(otherwise) ? otherwise : x;
    }
    return x;
}

/* What each item is compared by. */
static list keys_of(job *j, list items, value path, value is_case_sensitive) {
    if (path.kind == VALUE_STRING && memchr(path.string->data, ',', path.string->length)) {
        UNSUPPORTED(j, "comparing by %s attributes", "several");
    }
    list keys = {0};
    for (size_t i = 0; i < items.count; i++) {
        value key = follow(j, items.items[i], path, NONE);
        bool is_folded = key.kind == VALUE_STRING && !is_true(is_case_sensitive);
        list_append(j, &keys,
                    is_folded ? string_value(j, change_case(j, *key.string, CASE_LOWER)) : key);
    }
    return keys;
}

static value to_list(const call *c) {
    return list_value(c->job, VALUE_LIST, items_of(c->job, c->self));
}

static value first_or_last(const call *c) {
    if (c->self.kind == VALUE_STRING) {
        return get_item(c->job, c->self, integer_value(-c->variant));
    }
    list items = items_of(c->job, c->self);
    if (items.count > 0 && c->self.kind == VALUE_GENERATOR) {
        *c->self.list = (list){items.items + 1, .count = items.count - 1};
    }
    return items.count ? items.items[c->variant ? items.count - 1 : 0] : UNDEFINED;
}

static value reversed(const call *c) {
    value result = slice_of(c->job, c->self.kind == VALUE_STRING ? c->self : to_list(c), NONE, NONE,
                            integer_value(-1));
    if (result.kind == VALUE_LIST && c->self.kind != VALUE_GENERATOR) {
        result.kind = VALUE_GENERATOR;
    }
    return result;
}

static value joined(const call *c) {
    list items = items_of(c->job, c->self);
    builder text = {0};
    for (size_t i = 0; i < items.count; i++) {
        job_step(c->job, 1);
        append_value(c->job, &text, i && c->given[0].kind ? c->given[0] : UNDEFINED);
        append_value(c->job, &text, follow(c->job, items.items[i], c->given[1], NONE));
    }
    return string_value(c->job, built(&text));
}

static list pairs_of(const call *c) {
    if (c->self.kind != VALUE_DICT) {
        RAISE(c->job, "expected a dict, not %s", type_name(defined(c->job, c->self)));
    }
    return dict_items(c->job, c->self.dict);
}

static value pairs(const call *c) {
    return list_value(c->job, VALUE_GENERATOR,
                      c->self.kind == VALUE_UNDEFINED ? (list){0} : pairs_of(c));
}

static value sorted_pairs(const call *c) {
    list items = pairs_of(c);
    list keys = keys_of(c->job, items, integer_value(is_text(c->given[1], "value")), c->given[0]);
    return list_value(c->job, VALUE_LIST, sorted_by(c->job, items, keys, is_true(c->given[2])));
}

static value sorted(const call *c) {
    list items = items_of(c->job, c->self), keys = keys_of(c->job, items, c->given[2], c->given[1]);
    return list_value(c->job, VALUE_LIST, sorted_by(c->job, items, keys, is_true(c->given[0])));
}

static value extreme(const call *c) {
    list items = items_of(c->job, c->self), keys = keys_of(c->job, items, c->given[1], c->given[0]);
    size_t best = 0;
    for (size_t i = 1; i < keys.count; i++) {
        best = is_true(operate(c->job, (operator_kind)c->variant, keys.items[i], keys.items[best]))
                   ? i
                   : best;
    }
    return items.count ? items.items[best] : UNDEFINED;
}

static value unique(const call *c) {
    list items = items_of(c->job, c->self), keys = keys_of(c->job, items, c->given[1], c->given[0]);
    dict seen = {0};
    for (size_t i = 0; i < keys.count; i++) {
        if (!dict_find(c->job, &seen, keys.items[i])) {
            dict_set(c->job, &seen, keys.items[i], items.items[i]);
        }
    }
    return list_value(c->job, VALUE_GENERATOR, seen.values);
}

static value sum(const call *c) {
    list items = items_of(c->job, c->self);
    value total = c->given[1].kind ? c->given[1] : integer_value(0);
    for (size_t i = 0; i < items.count; i++) {
        job_step(c->job, 1);
        total = operate(c->job, OP_ADD, total, follow(c->job, items.items[i], c->given[0], NONE));
    }
    return total;
}

/* These filters take any false value as empty. */
static list items_if_any(const call *c) {
    return is_true(c->self) ? items_of(c->job, c->self) : (list){0};
}

/* The arguments after the first `count`. */
static arguments rest_of(const call *c, size_t count) {
    list given = c->all.positional;
    return (arguments){{given.items + count, .count = given.count - count}, c->all.keywords};
}

static value mapped_to_attributes(const call *c) {
    list items = items_if_any(c), results = {0};
    for (size_t i = 0; i < items.count; i++) {
        list_append(c->job, &results, follow(c->job, items.items[i], c->given[0], c->given[1]));
    }
    return list_value(c->job, VALUE_GENERATOR, results);
}

static value mapped(const call *c) {
    static const builtin by_attribute = {"map", mapped_to_attributes, "attribute ?default", 0};
    if (c->all.positional.count == 0) {
        return call_builtin(c->job, &by_attribute, c->self, c->all);
    }
    string name = as_string(c->job, c->all.positional.items[0]);
    list items = items_if_any(c), results = {0};
    job_enter(c->job);
    for (size_t i = 0; i < items.count; i++) {
        list_append(c->job, &results, apply_filter(c->job, name, items.items[i], rest_of(c, 1)));
    }
    job_leave(c->job);
    return list_value(c->job, VALUE_GENERATOR, results);
}

enum { BY_ATTRIBUTE = 1, REJECTS = 2 };

static value selected(const call *c) {
    job *j = c->job;
    size_t skipped = c->variant & BY_ATTRIBUTE;
    list given = c->all.positional, items = items_if_any(c), results = {0};
    if (given.count < skipped) {
        RAISE(j, "a filter lacks its attribute");
    }
    for (size_t i = 0; i < items.count; i++) {
        job_step(j, 1);
        value x = skipped ? follow(j, items.items[i], given.items[0], NONE) : items.items[i];
        if (given.count > skipped) {
            x = call_by_name(j, predicates, "test", as_string(j, given.items[skipped]), x,
                             rest_of(c, skipped + 1));
        }
        if (is_true(x) == !(c->variant & REJECTS)) {
            list_append(j, &results, items.items[i]);
        }
    }
    return list_value(j, VALUE_GENERATOR, results);
}

static const builtin list_filters[] = {
    {"dictsort", sorted_pairs, "?case_sensitive ?by ?reverse", 0},
    {"first", first_or_last, "", 0},
    {"items", pairs, "", 0},
    {"join", joined, "?d ?attribute", 0},
    {"last", first_or_last, "", 1},
    {"list", to_list, "", 0},
    {"map", mapped, "*", 0},
    {"max", extreme, "?case_sensitive ?attribute", OP_GREATER},
    {"min", extreme, "?case_sensitive ?attribute", OP_LESS},
    {"reject", selected, "*", REJECTS},
    {"rejectattr", selected, "*", REJECTS | BY_ATTRIBUTE},
    {"reverse", reversed, "", 0},
    {"select", selected, "*", 0},
    {"selectattr", selected, "*", BY_ATTRIBUTE},
    {"sort", sorted, "?reverse ?case_sensitive ?attribute", 0},
    {"sum", sum, "?attribute ?start", 0},
    {"unique", unique, "?case_sensitive ?attribute", 0},
    {0},
};

value apply_filter(job *j, string name, value self, arguments all) {
    const builtin *found = find_builtin(list_filters, string_span(name));
    return found ? call_builtin(j, found, self, all)
                 : call_by_name(j, value_filters, "filter", name, self, all);
}
