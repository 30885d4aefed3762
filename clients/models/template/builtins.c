#include "builtins.h"

const builtin *find_builtin(const builtin *table, span name) {
    for (; name.length > 0 && table->name; table++) {
        if (table->name[0] == name.data[0] && span_equals(span_of(table->name), name)) {
            return table;
        }
    }
    return NULL;
}

static void bind_arguments(call *c, const builtin *called) {
    const arguments *all = &c->all;
    size_t count = 0, keywords_used = 0;
    for (const char *at = called->parameters; *at; count++) {
        bool is_optional = *at == '?';
        span name = {at + is_optional, strcspn(at + is_optional, " ")};
        at = name.data + name.length + (name.data[name.length] == ' ');
        const string key = string_of(name);
        const value *named =
            all->keywords ? dict_find(c->job, all->keywords, (value){VALUE_STRING, .string = &key})
                          : NULL;
        if (count < all->positional.count) {
            c->given[count] = all->positional.items[count];
        } else if (named) {
            c->given[count] = *named;
            keywords_used++;
        } else if (!is_optional) {
            RAISE(c->job, "'%s' lacks its argument '%.*s'", called->name, (int)name.length,
                  name.data);
        }
    }
    if (all->positional.count > count ||
        (all->keywords && all->keywords->keys.count > keywords_used)) {
        UNSUPPORTED(c->job, "an argument to '%s' other than (%s)", called->name,
                    called->parameters);
    }
}

value call_builtin(job *j, const builtin *called, value self, arguments all) {
    if (!called->function) {
        UNSUPPORTED(j, "'%s'", called->name);
    }
    call c = {j, self, .all = all, .variant = called->variant};
    job_step(j, 4);
    if (*called->parameters != '*') {
        bind_arguments(&c, called);
    }
    return called->function(&c);
}

value call_by_name(job *j, const builtin *table, const char *kind, string name, value self,
                   arguments all) {
    const builtin *found = find_builtin(table, string_span(name));
    if (!found) {
        printable shown = printable_of(string_span(name));
        UNSUPPORTED(j, "the %s '%s'", kind, shown.text);
    }
    return call_builtin(j, found, self, all);
}

value bind_builtin(job *j, const builtin *function, value self) {
    bound_builtin *bound = JOB_NEW(j, bound_builtin, 1);
    *bound = (bound_builtin){function, self};
    return (value){VALUE_FUNCTION, .object = bound};
}
