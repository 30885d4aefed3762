/* A parsed template. */
#ifndef MODELS_TEMPLATE_SYNTAX_H
#define MODELS_TEMPLATE_SYNTAX_H

#include "operators.h"

/* Each says what its fields hold. A list is a chain of nodes through `next`. */
typedef enum {
    NODE_CONSTANT,  /* value */
    NODE_VARIABLE,  /* value: the name. Equal names are one pointer */
    NODE_LIST,      /* first: the items */
    NODE_TUPLE,     /* likewise */
    NODE_DICT,      /* first: keys and values in turn */
    NODE_ATTRIBUTE, /* first.value */
    NODE_ITEM,      /* first[second] */
    NODE_SLICE,     /* first[second:third:fourth], where each bound may be null */
    NODE_CALL,      /* first(second), a list of arguments */
    NODE_KEYWORD,   /* value=first, an argument; or a parameter, whose default may be null */
    NODE_FILTER,    /* first | value(second) */
    NODE_TEST,      /* first is value(second) */
    NODE_NOT,       /* first */
    NODE_AND,       /* first and second */
    NODE_OR,
    NODE_OPERATION, /* first, and second: a list of steps, taken from left to right */
    NODE_STEP,      /* op first */
    NODE_CHOICE,    /* second if first else third, which may be null */
    NODE_CAPTURE,   /* what the statements in first write */
    NODE_MACRO,     /* first: the parameters; second: the statements; value: the name */

    NODE_OUTPUT, /* first */
    NODE_IF,     /* first: a list of branches */
    NODE_BRANCH, /* first: the condition, or null for else; second: the statements */
    NODE_FOR,    /* for first in second if third; fourth: the body's branch, and that of else */
    NODE_SET,    /* first = second */
    NODE_WITH,   /* first: a list of NODE_SET; second: the statements */
    NODE_BREAK,
    NODE_CONTINUE,
} node_kind;

typedef struct node {
    node_kind kind;
    uint32_t line;
    operator_kind op;
    bool takes_varargs, takes_kwargs; /* a macro that mentions these */
    value value;
    struct node *first, *second, *third, *fourth, *next;
} node;

/* The names that the evaluator binds itself. */
typedef struct special_names {
    value loop, varargs, kwargs, caller;
} special_names;

typedef struct syntax {
    const node *statements;
    special_names names;
} syntax;

/* statements.c. The result lives in the job's memory. */
syntax parse_template(job *j, span source);

#endif
