/* Variables. The template has a scope, as has each call of a macro and each round of a loop. */
#ifndef MODELS_TEMPLATE_SCOPE_H
#define MODELS_TEMPLATE_SCOPE_H

#include "value.h"

typedef struct binding binding;

typedef struct scope {
    struct scope *outer;
    binding *bindings;
    bool is_kept; /* a macro or a loop may still look into it */
} scope;

/* Closed scopes and their bindings, for use again. */
typedef struct scope_store {
    job *job;
    scope *scopes;
    binding *bindings;
} scope_store;

scope *scope_open(scope_store *store, scope *outer);
void scope_close(scope_store *store, scope *closed);
/* It and the scopes round it outlast their closing. */
void scope_keep(scope *kept);

/* Names are compared by address. */
void scope_set(scope_store *store, scope *in, value name, value item);
/* Null if no scope from this one outward has it. */
const value *scope_find(job *j, const scope *from, value name);

#endif
