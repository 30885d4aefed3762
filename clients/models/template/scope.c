#include "scope.h"

struct binding {
    binding *next;
    const string *name;
    value value;
};

scope *scope_open(scope_store *store, scope *outer) {
    scope *opened = store->scopes ? store->scopes : JOB_NEW(store->job, scope, 1);
    store->scopes = store->scopes ? store->scopes->outer : NULL;
    *opened = (scope){.outer = outer};
    return opened;
}

void scope_close(scope_store *store, scope *closed) {
    if (closed->is_kept) {
        return;
    }
    while (closed->bindings) {
        binding *spare = closed->bindings;
        closed->bindings = spare->next;
        spare->next = store->bindings;
        store->bindings = spare;
    }
    closed->outer = store->scopes;
    store->scopes = closed;
}

void scope_keep(scope *kept) {
    for (; kept && !kept->is_kept; kept = kept->outer) {
        kept->is_kept = true;
    }
}

static binding *find_in(job *j, const scope *in, value name) {
    binding *found = in->bindings;
    uint64_t passed = 0;
    for (; found && found->name != name.string; found = found->next) {
        passed++;
    }
    job_scan(j, passed);
    return found;
}

void scope_set(scope_store *store, scope *in, value name, value item) {
    binding *found = find_in(store->job, in, name);
    if (!found) {
        found = store->bindings ? store->bindings : JOB_NEW(store->job, binding, 1);
        store->bindings = store->bindings ? store->bindings->next : NULL;
        *found = (binding){in->bindings, .name = name.string};
        in->bindings = found;
    }
    found->value = item;
}

const value *scope_find(job *j, const scope *from, value name) {
    for (; from; from = from->outer) {
        const binding *found = find_in(j, from, name);
        if (found) {
            return &found->value;
        }
    }
    return NULL;
}
