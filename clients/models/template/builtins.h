/* The functions, methods, tests and filters that a template can call. */
#ifndef MODELS_TEMPLATE_BUILTINS_H
#define MODELS_TEMPLATE_BUILTINS_H

#include "value.h"

typedef struct arguments {
    list positional;
    const dict *keywords; /* may be null */
} arguments;

enum { MAX_PARAMETERS = 4 };

typedef struct call {
    job *job;
    value self;                  /* the subject of a method, a test or a filter */
    value given[MAX_PARAMETERS]; /* by parameter; absent if it was left out */
    arguments all;
    int variant;
} call;

typedef struct builtin {
    const char *name;
    value (*function)(const call *c); /* null if Python has it and Tenon does not */
    /* Their names, between spaces, with a '?' before each optional one. "*" takes any arguments,
     * which are then in `all` alone. */
    const char *parameters;
    int variant; /* for a function that serves several names */
} builtin;

/* The object of a VALUE_FUNCTION. */
typedef struct bound_builtin {
    const builtin *builtin;
    value self;
} bound_builtin;

/* builtins.c. A table ends with a null name. */
const builtin *find_builtin(const builtin *table, span name);
value call_builtin(job *j, const builtin *called, value self, arguments all);
/* Finds it and calls it. `kind` names the table in the message for one that is not there. */
value call_by_name(job *j, const builtin *table, const char *kind, string name, value self,
                   arguments all);
value bind_builtin(job *j, const builtin *function, value self);

/* methods.c: x.name and x[key]. Each falls back on the other, and then is undefined. */
value get_attribute(job *j, value x, value name);
value get_item(job *j, value x, value key);

/* string_methods.c, functions.c, predicates.c, filters.c and list_filters.c */
extern const builtin string_methods[], global_functions[], predicates[], value_filters[];
value apply_filter(job *j, string name, value self, arguments all);

#endif
