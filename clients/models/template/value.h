/* A template's values, which behave as Python's do. Only a namespace and a generator ever change.
 */
#ifndef MODELS_TEMPLATE_VALUE_H
#define MODELS_TEMPLATE_VALUE_H

#include "string_ops.h"

typedef enum {
    VALUE_ABSENT, /* an argument that was not given; a template never sees one */
    VALUE_UNDEFINED,
    VALUE_NONE,
    VALUE_BOOLEAN,
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_STRING,
    /* These have a `list`. */
    VALUE_LIST,
    VALUE_TUPLE,
    VALUE_RANGE,
    VALUE_VIEW,      /* of a dict's keys, values or items */
    VALUE_GENERATOR, /* as `map` and `select` give: always true, and empty once it has been read */
    /* These have a `dict`. */
    VALUE_DICT,
    VALUE_NAMESPACE,
    /* These have an `object`, which the evaluator knows. */
    VALUE_LOOP,
    VALUE_MACRO,
    VALUE_FUNCTION,
} value_kind;

typedef struct value {
    value_kind kind;
    bool is_markup; /* a string from the filter `safe`: it escapes whatever is added to it */
    bool is_empty;  /* none, as a variable's whole value: a loop over it runs no times */
    union {
        int64_t integer; /* of a boolean too */
        double real;
        const string *string; /* of an undefined value, its name or null */
        struct list *list;
        struct dict *dict;
        void *object;
    };
} value;

typedef struct list {
    value *items;
    size_t count, capacity;
    struct list *maker; /* as a string's */
} list;

/* In the order of insertion. */
typedef struct dict {
    list keys, values;
    uint32_t *slots; /* a hash table of indices from 1, unless there are few keys */
    size_t slot_mask;
} dict;

#define UNDEFINED ((value){.kind = VALUE_UNDEFINED})
#define NONE ((value){.kind = VALUE_NONE})

static inline value boolean_value(bool truth) {
    return (value){VALUE_BOOLEAN, .integer = truth};
}

static inline value integer_value(int64_t number) {
    return (value){VALUE_INTEGER, .integer = number};
}

static inline value real_value(double number) {
    return (value){VALUE_REAL, .real = number};
}

value string_value(job *j, string text);
/* Takes over the items. */
value list_value(job *j, value_kind kind, list items);
value pair_value(job *j, value first, value second);
/* An empty one. */
value dict_value(job *j, value_kind kind);

static inline bool is_whole(value x) {
    return x.kind == VALUE_BOOLEAN || x.kind == VALUE_INTEGER;
}

static inline bool is_number(value x) {
    return is_whole(x) || x.kind == VALUE_REAL;
}

static inline bool has_list(value x) {
    return x.kind >= VALUE_LIST && x.kind <= VALUE_GENERATOR;
}

static inline bool is_indexed(value x) {
    return x.kind >= VALUE_LIST && x.kind <= VALUE_RANGE;
}

/* Of an optional argument. */
static inline bool is_given(value x) {
    return x.kind != VALUE_ABSENT && x.kind != VALUE_NONE;
}

static inline bool is_text(value x, const char *text) {
    return x.kind == VALUE_STRING && span_equals(string_span(*x.string), span_of(text));
}

/* Python's name for its type. */
const char *type_name(value x);
/* Raises if it is undefined, with its name. */
value defined(job *j, value x);
/* These raise for another type. */
int64_t as_integer(job *j, value x);
double as_real(job *j, value x);
string as_string(job *j, value x);

bool is_true(value x);
bool are_equal(job *j, value a, value b);
/* Python's `<`, which raises for types that have no order. */
bool is_less(job *j, value a, value b);

void list_append(job *j, list *to, value item);
/* What a loop over it would give. */
list items_of(job *j, value x);
size_t length_of(job *j, value x);
/* Sorts `items` by `keys`, keeping equals in their order. */
list sorted_by(job *j, list items, list keys, bool reverse);

/* Null if there is none. */
value *dict_find(job *j, const dict *from, value key);
void dict_set(job *j, dict *to, value key, value item);
list dict_items(job *j, const dict *from);

#endif
