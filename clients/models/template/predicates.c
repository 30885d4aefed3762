/* Jinja's tests, as in `x is defined`. */
#include "builtins.h"
#include "operators.h"
#include "print.h"

#define KIND(name) (1 << VALUE_##name)
enum {
    NUMBERS = KIND(BOOLEAN) | KIND(INTEGER) | KIND(REAL),
    SEQUENCES =
        KIND(UNDEFINED) | KIND(STRING) | KIND(LIST) | KIND(TUPLE) | KIND(RANGE) | KIND(DICT),
    ITERABLES = SEQUENCES | KIND(VIEW) | KIND(GENERATOR) | KIND(LOOP),
    CALLABLES = KIND(UNDEFINED) | KIND(LOOP) | KIND(MACRO) | KIND(FUNCTION),
};

static value is_of_kind(const call *c) {
    return boolean_value(c->variant >> c->self.kind & 1);
}

static value is_boolean(const call *c) {
    return boolean_value(c->self.kind == VALUE_BOOLEAN && c->self.integer == c->variant);
}

static value compares(const call *c) {
    return operate(c->job, (operator_kind)c->variant, c->self, c->given[0]);
}

static value has_remainder(const call *c) {
    value rest =
        operate(c->job, OP_REMAINDER, c->self, c->given[0].kind ? c->given[0] : integer_value(2));
    return boolean_value(are_equal(c->job, rest, integer_value(c->variant)));
}

static value is_same(const call *c) {
    value a = c->self, b = c->given[0];
    return boolean_value(a.kind == b.kind && a.kind != VALUE_UNDEFINED &&
                         (a.kind <= VALUE_STRING ? are_equal(c->job, a, b) : a.object == b.object));
}

static value has_case(const call *c) {
    const builtin *method =
        find_builtin(string_methods, span_of(c->variant ? "isupper" : "islower"));
    return call_builtin(c->job, method, string_value(c->job, to_string(c->job, c->self)),
                        (arguments){0});
}

const builtin predicates[] = {
    {"defined", is_of_kind, "", ~KIND(UNDEFINED)},
    {"undefined", is_of_kind, "", KIND(UNDEFINED)},
    {"none", is_of_kind, "", KIND(NONE)},
    {"string", is_of_kind, "", KIND(STRING)},
    {"mapping", is_of_kind, "", KIND(DICT)},
    {"iterable", is_of_kind, "", ITERABLES},
    {"sequence", is_of_kind, "", SEQUENCES},
    {"boolean", is_of_kind, "", KIND(BOOLEAN)},
    {"integer", is_of_kind, "", KIND(INTEGER)},
    {"float", is_of_kind, "", KIND(REAL)},
    {"number", is_of_kind, "", NUMBERS},
    {"callable", is_of_kind, "", CALLABLES},
    {"true", is_boolean, "", true},
    {"false", is_boolean, "", false},
    {"sameas", is_same, "other", 0},
    {"even", has_remainder, "", 0},
    {"odd", has_remainder, "", 1},
    {"divisibleby", has_remainder, "num", 0},
    {"lower", has_case, "", false},
    {"upper", has_case, "", true},
    {"in", compares, "seq", OP_IN},
    {"==", compares, "other", OP_EQUAL},
    {"eq", compares, "other", OP_EQUAL},
    {"equalto", compares, "other", OP_EQUAL},
    {"!=", compares, "other", OP_UNEQUAL},
    {"ne", compares, "other", OP_UNEQUAL},
    {"<", compares, "other", OP_LESS},
    {"lt", compares, "other", OP_LESS},
    {"lessthan", compares, "other", OP_LESS},
    {"<=", compares, "other", OP_AT_MOST},
    {"le", compares, "other", OP_AT_MOST},
    {">", compares, "other", OP_GREATER},
    {"gt", compares, "other", OP_GREATER},
    {"greaterthan", compares, "other", OP_GREATER},
    {">=", compares, "other", OP_AT_LEAST},
    {"ge", compares, "other", OP_AT_LEAST},
    {0},
};
