#include "operators.h"

#include "print.h"

#include <math.h>

const char *const operator_spellings[OP_COUNT] = {"==", "!=", "<", "<=", ">", ">=", "in", "not in",
                                                  "+",  "-",  "~", "*",  "/", "//", "%",  "**"};

static bool contains(job *j, value container, value item) {
    if (container.kind == VALUE_STRING) {
        return find_first(j, *container.string, as_string(j, item), 0) != NOT_FOUND;
    }
    if (container.kind == VALUE_DICT) {
        return dict_find(j, container.dict, item);
    }
    list items = items_of(j, container);
    for (size_t i = 0; i < items.count; i++) {
        if (are_equal(j, items.items[i], item)) {
            if (container.kind == VALUE_GENERATOR) {
                *container.list = (list){items.items + i + 1, .count = items.count - i - 1};
            }
            return true;
        }
    }
    return false;
}

static bool compare(job *j, operator_kind op, value a, value b) {
    switch (op) {
    case OP_LESS:
    case OP_AT_MOST:
        return is_less(j, a, b) || (op == OP_AT_MOST && are_equal(j, a, b));
    case OP_GREATER:
    case OP_AT_LEAST:
        return is_less(j, b, a) || (op == OP_AT_LEAST && are_equal(j, a, b));
    case OP_IN:
    case OP_NOT_IN:
        return contains(j, b, a) == (op == OP_IN);
    default:
        return are_equal(j, a, b) == (op == OP_EQUAL);
    }
}

static bool power_overflows(int64_t base, int64_t exponent, int64_t *result) {
    for (*result = 1; exponent > 0; exponent /= 2) {
        if ((exponent % 2 && __builtin_mul_overflow(*result, base, result)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base))) {
            return true;
        }
    }
    return false;
}

static bool overflows(operator_kind op, int64_t a, int64_t b, int64_t *result) {
    switch (op) {
    case OP_ADD:
        return __builtin_add_overflow(a, b, result);
    case OP_SUBTRACT:
        return __builtin_sub_overflow(a, b, result);
    case OP_MULTIPLY:
        return __builtin_mul_overflow(a, b, result);
    case OP_POWER:
        return power_overflows(a, b, result);
    default:
        if (b == -1) {
            return __builtin_mul_overflow(a, op == OP_REMAINDER ? 0 : -1, result);
        }
        bool was_rounded_up = a % b != 0 && (a < 0) != (b < 0);
        *result = op == OP_REMAINDER ? a % b + (was_rounded_up ? b : 0) : a / b - was_rounded_up;
        return false;
    }
}

static double real_result(operator_kind op, double a, double b) {
    switch (op) {
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_DIVIDE:
        return a / b;
    case OP_POWER:
        return pow(a, b);
    default: {
        double rest = fmod(a, b);
        bool was_rounded_up = rest != 0 && (rest < 0) != (b < 0);
        return op == OP_REMAINDER ? copysign(rest + (was_rounded_up ? b : 0), b)
                                  : copysign(round((a - rest) / b) - was_rounded_up, a / b);
    }
    }
}

static value calculate(job *j, operator_kind op, value a, value b) {
    if (op >= OP_DIVIDE && op <= OP_REMAINDER && !is_true(b)) {
        RAISE(j, "division by zero");
    }
    if (!is_whole(a) || !is_whole(b) || op == OP_DIVIDE || (op == OP_POWER && b.integer < 0)) {
        job_step(j, op >= OP_FLOOR_DIVIDE ? 20 : 0);
        return real_value(real_result(op, as_real(j, a), as_real(j, b)));
    }
    int64_t result;
    if (overflows(op, a.integer, b.integer, &result)) {
        UNSUPPORTED(j, "an integer of over %d bits", 64);
    }
    return integer_value(result);
}

static string escaped(job *j, value x) {
    if (x.is_markup) {
        return *x.string;
    }
    builder text = {0};
    append_escaped(j, &text, *x.string);
    return built(&text);
}

static value add_strings(job *j, value a, value b) {
    bool is_markup = a.is_markup || b.is_markup;
    value sum = string_value(j, is_markup ? concatenate(j, escaped(j, a), escaped(j, b))
                                          : concatenate(j, *a.string, *b.string));
    sum.is_markup = is_markup;
    return sum;
}

static void append_all(job *j, list *to, const list *items) {
    for (size_t i = 0; i < items->count; i++) {
        list_append(j, to, items->items[i]);
    }
}

static value add_lists(job *j, value a, value b) {
    list *maker = a.list->maker;
    if (!maker || maker->count != a.list->count) {
        size_t count = a.list->count + b.list->count;
        maker = JOB_NEW(j, list, 1);
        *maker = (list){JOB_NEW(j, value, count), .capacity = count};
        append_all(j, maker, a.list);
    }
    append_all(j, maker, b.list);
    return list_value(j, a.kind, (list){maker->items, maker->count, .maker = maker});
}

static value repeat(job *j, value x, int64_t times) {
    builder text = {0};
    list items = {0};
    for (int64_t i = 0; i < times && is_true(x); i++) {
        if (x.kind == VALUE_STRING) {
            append_string(j, &text, *x.string);
        } else {
            append_all(j, &items, x.list);
        }
    }
    return x.kind == VALUE_STRING ? string_value(j, built(&text)) : list_value(j, x.kind, items);
}

static bool is_repeatable(value x) {
    return x.kind == VALUE_STRING || x.kind == VALUE_LIST || x.kind == VALUE_TUPLE;
}

value operate(job *j, operator_kind op, value a, value b) {
    if (op <= OP_NOT_IN) {
        return boolean_value(compare(j, op, a, b));
    }
    if (op == OP_JOIN) {
        return string_value(j, concatenate(j, to_string(j, a), to_string(j, b)));
    }
    if (is_number(a) && is_number(b)) {
        return calculate(j, op, a, b);
    }
    if (op == OP_ADD && a.kind == b.kind && is_repeatable(a)) {
        return a.kind == VALUE_STRING ? add_strings(j, a, b) : add_lists(j, a, b);
    }
    if (op == OP_MULTIPLY &&
        ((is_repeatable(a) && is_whole(b)) || (is_whole(a) && is_repeatable(b)))) {
        return is_whole(b) ? repeat(j, a, b.integer) : repeat(j, b, a.integer);
    }
    if (op == OP_REMAINDER && a.kind == VALUE_STRING) {
        if (a.is_markup) {
            UNSUPPORTED(j, "filling in a %s string", "safe");
        }
        return string_value(j, percent_format(j, *a.string, b));
    }
    RAISE(j, "'%s' does not take %s and %s", operator_spellings[op], type_name(defined(j, a)),
          type_name(defined(j, b)));
}

static value find_character(job *j, string text, int64_t index) {
    size_t start = index < 0 ? text.length : character_offset(j, text, (uint64_t)index),
           end = start;
    for (; index < 0 && start > 0; index++) {
        job_step(j, 1);
        end = start = previous_start(text, start);
    }
    if (index < 0 || start == text.length) {
        return (value){0};
    }
    next_character(text, &end);
    return string_value(j, substring(text, start, end));
}

value find_item(job *j, value x, value key) {
    if (x.kind == VALUE_STRING && is_whole(key)) {
        return find_character(j, *x.string, key.integer);
    }
    const value *found = x.kind == VALUE_DICT ? dict_find(j, x.dict, key) : NULL;
    if (is_indexed(x) && is_whole(key)) {
        uint64_t index = (uint64_t)key.integer + (key.integer < 0 ? x.list->count : 0);
        found = index < x.list->count ? &x.list->items[index] : NULL;
    }
    return found ? *found : (value){0};
}

static int64_t slice_bound(job *j, value bound, int64_t length, int64_t step, bool is_start) {
    int64_t lowest = step < 0 ? -1 : 0, highest = length + lowest;
    if (!is_given(bound)) {
        return is_start == (step > 0) ? lowest : highest;
    }
    int64_t index = as_integer(j, bound);
    index += index < 0 ? length : 0;
    return index < lowest ? lowest : index > highest ? highest : index;
}

value slice_of(job *j, value x, value start, value stop, value step) {
    if (x.kind != VALUE_STRING && !is_indexed(x)) {
        RAISE(j, "%s cannot be sliced", type_name(defined(j, x)));
    }
    int64_t length = (int64_t)length_of(j, x), stride = is_given(step) ? as_integer(j, step) : 1;
    if (stride == 0) {
        RAISE(j, "a slice has a step of 0");
    }
    int64_t first = slice_bound(j, start, length, stride, true),
            end = slice_bound(j, stop, length, stride, false);
    if (stride == 1 && first < end && x.kind != VALUE_STRING) {
        return list_value(j, x.kind, (list){x.list->items + first, .count = (size_t)(end - first)});
    }
    if (stride == 1 && first < end) {
        string rest =
            substring(*x.string, character_offset(j, *x.string, (uint64_t)first), x.string->length);
        x.string =
            string_value(j, substring(rest, 0, character_offset(j, rest, (uint64_t)(end - first))))
                .string;
        return x;
    }
    list all = stride == 1 ? (list){0} : items_of(j, x), items = {0};
    builder text = {0};
    stride = stride > length ? length + 1 : stride < -length ? -length - 1 : stride;
    for (int64_t i = first; all.items && (stride > 0 ? i < end : i > end); i += stride) {
        if (x.kind == VALUE_STRING) {
            append_value(j, &text, all.items[i]);
        } else {
            list_append(j, &items, all.items[i]);
        }
    }
    return x.kind == VALUE_STRING ? string_value(j, built(&text)) : list_value(j, x.kind, items);
}
