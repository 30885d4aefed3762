/* What Python's operators do to values. */
#ifndef MODELS_TEMPLATE_OPERATORS_H
#define MODELS_TEMPLATE_OPERATORS_H

#include "value.h"

typedef enum {
    OP_EQUAL,
    OP_UNEQUAL,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_IN,
    OP_NOT_IN,
    OP_ADD,
    OP_SUBTRACT,
    OP_JOIN, /* ~ */
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FLOOR_DIVIDE,
    OP_REMAINDER,
    OP_POWER,
    OP_COUNT
} operator_kind;

extern const char *const operator_spellings[OP_COUNT];

/* An integer that leaves 64 bits is not supported. */
value operate(job *j, operator_kind op, value a, value b);
/* x[key], or an absent value if there is none. */
value find_item(job *j, value x, value key);
/* x[start:stop:step]; any of the three may be absent. */
value slice_of(job *j, value x, value start, value stop, value step);

#endif
