#include "evaluator.h"

#include "builtins.h"
#include "print.h"
#include "scope.h"

typedef struct evaluator {
    job *job;
    const special_names *names;
    const dict *variables;
    scope_store store;
} evaluator;

typedef struct macro {
    const node *definition;
    scope *surroundings;
} macro;

/* Its condition is tried only as far ahead as the body asks, so that it sees what the body sets. */
typedef struct loop {
    const node *statement;
    scope *surroundings;
    list offered, accepted;
    size_t tried, index;
} loop;

typedef enum { GOES_ON, BREAKS, CONTINUES } outcome;

static value evaluate(evaluator *e, scope *in, const node *expression);
static outcome execute(evaluator *e, scope *in, const node *statements, builder *output);

static outcome execute_within(evaluator *e, scope *inner, const node *statements, builder *output) {
    outcome result = execute(e, inner, statements, output);
    scope_close(&e->store, inner);
    return result;
}

static value capture(evaluator *e, scope *inner, const node *statements) {
    builder text = {0};
    execute_within(e, inner, statements, &text);
    return string_value(e->job, built(&text));
}

static void assign(evaluator *e, scope *in, const node *target, value x) {
    job *j = e->job;
    if (target->kind == NODE_VARIABLE) {
        scope_set(&e->store, in, target->value, x);
    } else if (target->kind == NODE_ATTRIBUTE) {
        value owner = evaluate(e, in, target->first);
        if (owner.kind != VALUE_NAMESPACE) {
            RAISE(j, "only a namespace's attribute can be set, not that of %s", type_name(owner));
        }
        dict_set(j, owner.dict, target->value, x);
    } else {
        list items = items_of(j, x);
        size_t used = 0;
        const node *part = target->first;
        job_enter(j);
        for (; part && used < items.count; part = part->next) {
            assign(e, in, part, items.items[used++]);
        }
        job_leave(j);
        if (part || used < items.count) {
            RAISE(j, "%zu values do not match the names that they are unpacked to", items.count);
        }
    }
}

/* Whether the loop has a round of this index. */
static bool reaches(evaluator *e, loop *l, size_t index) {
    while (l->accepted.count <= index && l->tried < l->offered.count) {
        value item = l->offered.items[l->tried++];
        scope *inner = scope_open(&e->store, l->surroundings);
        assign(e, inner, l->statement->first, item);
        if (is_true(evaluate(e, inner, l->statement->third))) {
            list_append(e->job, &l->accepted, item);
        }
        scope_close(&e->store, inner);
    }
    return index < l->accepted.count;
}

static value cycle(const call *c) {
    list choices = c->all.positional;
    if (choices.count == 0) {
        RAISE(c->job, "'cycle' has nothing to choose from");
    }
    return choices.items[(size_t)c->self.integer % choices.count];
}

static value loop_attribute(evaluator *e, loop *l, value name) {
    static const builtin methods[] = {{"cycle", cycle, "*", 0}, {"changed", NULL, NULL, 0}, {0}};
    int64_t index = (int64_t)l->index;
    if (is_text(name, "index0") || is_text(name, "index")) {
        return integer_value(index + is_text(name, "index"));
    }
    if (is_text(name, "first") || is_text(name, "last")) {
        return boolean_value(is_text(name, "first") ? index == 0 : !reaches(e, l, l->index + 1));
    }
    if (is_text(name, "previtem") || is_text(name, "nextitem")) {
        size_t other = is_text(name, "previtem") ? l->index - 1 : l->index + 1;
        if (other != SIZE_MAX && reaches(e, l, other)) {
            return l->accepted.items[other];
        }
    }
    if (is_text(name, "length") || is_text(name, "revindex") || is_text(name, "revindex0")) {
        reaches(e, l, SIZE_MAX);
        return integer_value((int64_t)l->accepted.count -
                             (is_text(name, "length") ? 0 : index + is_text(name, "revindex0")));
    }
    if (is_text(name, "depth") || is_text(name, "depth0")) {
        return integer_value(is_text(name, "depth"));
    }
    const builtin *method = find_builtin(methods, string_span(*name.string));
    return method ? bind_builtin(e->job, method, integer_value(index))
                  : (value){VALUE_UNDEFINED, .string = name.string};
}

static outcome run_loop(evaluator *e, scope *in, const node *statement, builder *output) {
    loop *l = JOB_NEW(e->job, loop, 1);
    *l = (loop){statement, in, .offered = items_of(e->job, evaluate(e, in, statement->second))};
    if (statement->third) {
        scope_keep(in);
    } else {
        l->accepted = l->offered;
        l->tried = l->offered.count;
    }
    bool has_run = false; /* to the end of its body, as Jinja counts for `else` */
    for (outcome last = GOES_ON; last != BREAKS && reaches(e, l, l->index); l->index++) {
        scope *inner = scope_open(&e->store, in);
        assign(e, inner, statement->first, l->accepted.items[l->index]);
        scope_set(&e->store, inner, e->names->loop, (value){VALUE_LOOP, .object = l});
        last = execute_within(e, inner, statement->fourth->second, output);
        has_run |= last == GOES_ON;
    }
    const node *otherwise = statement->fourth->next;
    return otherwise && !has_run
               ? execute_within(e, scope_open(&e->store, in), otherwise->second, output)
               : GOES_ON;
}

static value call_macro(evaluator *e, const macro *called, arguments all) {
    job *j = e->job;
    const node *definition = called->definition;
    scope *inner = scope_open(&e->store, called->surroundings);
    size_t used = 0;
    for (const node *parameter = definition->first; parameter; parameter = parameter->next) {
        if (used < all.positional.count) {
            scope_set(&e->store, inner, parameter->value, all.positional.items[used++]);
            continue;
        }
        const value *given = all.keywords ? dict_find(j, all.keywords, parameter->value) : NULL;
        value otherwise = {VALUE_UNDEFINED, .string = parameter->value.string};
        scope_set(&e->store, inner, parameter->value,
                  given              ? *given
                  : parameter->first ? evaluate(e, inner, parameter->first)
                                     : otherwise);
    }
    list varargs = {0};
    while (used < all.positional.count) {
        list_append(j, &varargs, all.positional.items[used++]);
    }
    dict kwargs = {0};
    for (size_t i = 0; all.keywords && i < all.keywords->keys.count; i++) {
        value name = all.keywords->keys.items[i], item = all.keywords->values.items[i];
        if (name.string == e->names->caller.string) {
            scope_set(&e->store, inner, name, item);
        } else if (!scope_find(j, &(scope){.bindings = inner->bindings}, name)) {
            dict_set(j, &kwargs, name, item);
        }
    }
    if ((varargs.count && !definition->takes_varargs) ||
        (kwargs.keys.count && !definition->takes_kwargs)) {
        printable name = printable_of(string_span(*definition->value.string));
        RAISE(j, "the macro '%s' is given an argument that it does not take", name.text);
    }
    if (definition->takes_varargs) {
        scope_set(&e->store, inner, e->names->varargs, list_value(j, VALUE_TUPLE, varargs));
    }
    if (definition->takes_kwargs) {
        value keywords = dict_value(j, VALUE_DICT);
        *keywords.dict = kwargs;
        scope_set(&e->store, inner, e->names->kwargs, keywords);
    }
    return capture(e, inner, definition->second);
}

/* Calls the subject, or applies a filter or a test to it. */
static value apply(evaluator *e, scope *in, const node *expression, value subject) {
    job *j = e->job;
    value room[MAX_PARAMETERS];
    dict keywords = {0};
    arguments all = {.positional = {room, .capacity = MAX_PARAMETERS}};
    for (const node *it = expression->second; it; it = it->next) {
        if (it->kind == NODE_KEYWORD) {
            dict_set(j, &keywords, it->value, evaluate(e, in, it->first));
            all.keywords = &keywords;
        } else {
            list_append(j, &all.positional, evaluate(e, in, it));
        }
    }
    j->line = expression->line;
    if (expression->kind == NODE_FILTER) {
        return apply_filter(j, *expression->value.string, subject, all);
    }
    if (expression->kind == NODE_TEST) {
        return call_by_name(j, predicates, "test", *expression->value.string, subject, all);
    }
    if (subject.kind == VALUE_MACRO) {
        return call_macro(e, subject.object, all);
    }
    if (subject.kind == VALUE_UNDEFINED && subject.string) {
        printable name = printable_of(string_span(*subject.string));
        UNSUPPORTED(j, "the %s '%s'",
                    expression->first->kind == NODE_ATTRIBUTE ? "method" : "function", name.text);
    }
    if (subject.kind != VALUE_FUNCTION) {
        RAISE(j, "%s cannot be called", type_name(subject));
    }
    const bound_builtin *bound = subject.object;
    return call_builtin(j, bound->builtin, bound->self, all);
}

static value look_up(evaluator *e, const scope *in, value name) {
    const value *found = scope_find(e->job, in, name);
    found = found ? found : dict_find(e->job, e->variables, name);
    if (found) {
        return *found;
    }
    const builtin *function = find_builtin(global_functions, string_span(*name.string));
    return function ? bind_builtin(e->job, function, NONE)
                    : (value){VALUE_UNDEFINED, .string = name.string};
}

static value collect(evaluator *e, scope *in, const node *literal) {
    if (literal->kind == NODE_DICT) {
        value table = dict_value(e->job, VALUE_DICT);
        for (const node *it = literal->first; it; it = it->next->next) {
            value key = evaluate(e, in, it);
            dict_set(e->job, table.dict, key, evaluate(e, in, it->next));
        }
        return table;
    }
    list items = {0};
    for (const node *it = literal->first; it; it = it->next) {
        list_append(e->job, &items, evaluate(e, in, it));
    }
    return list_value(e->job, literal->kind == NODE_LIST ? VALUE_LIST : VALUE_TUPLE, items);
}

/* Comparisons chain, as in a < b < c. */
static value take_steps(evaluator *e, scope *in, const node *step, value left) {
    value result = left;
    for (; step; step = step->next) {
        value right = evaluate(e, in, step->first);
        result = operate(e->job, step->op, left, right);
        if (step->op <= OP_NOT_IN && !is_true(result)) {
            break;
        }
        left = step->op <= OP_NOT_IN ? right : result;
    }
    return result;
}

static value subscript(evaluator *e, scope *in, const node *expression, value subject) {
    const node *const parts[] = {expression->second, expression->third, expression->fourth};
    value given[3] = {0};
    for (int i = 0; i < 3; i++) {
        given[i] = parts[i] ? evaluate(e, in, parts[i]) : given[i];
    }
    if (expression->kind == NODE_SLICE) {
        return slice_of(e->job, subject, given[0], given[1], given[2]);
    }
    if (subject.kind == VALUE_LOOP && given[0].kind == VALUE_STRING) {
        return loop_attribute(e, subject.object, given[0]);
    }
    return get_item(e->job, subject, given[0]);
}

/* An expression that starts with another. */
static value continue_from(evaluator *e, scope *in, const node *expression, value first) {
    switch (expression->kind) {
    case NODE_ATTRIBUTE:
        return first.kind == VALUE_LOOP ? loop_attribute(e, first.object, expression->value)
                                        : get_attribute(e->job, first, expression->value);
    case NODE_ITEM:
    case NODE_SLICE:
        return subscript(e, in, expression, first);
    case NODE_NOT:
        return boolean_value(!is_true(first));
    case NODE_AND:
    case NODE_OR:
        return is_true(first) == (expression->kind == NODE_OR)
                   ? first
                   : evaluate(e, in, expression->second);
    case NODE_OPERATION:
        return take_steps(e, in, expression->second, first);
    case NODE_CHOICE:
        return is_true(first)      ? evaluate(e, in, expression->second)
               : expression->third ? evaluate(e, in, expression->third)
                                   : UNDEFINED;
    default:
        return apply(e, in, expression, first);
    }
}

static value define_macro(evaluator *e, scope *in, const node *definition) {
    macro *made = JOB_NEW(e->job, macro, 1);
    *made = (macro){definition, in};
    scope_keep(in);
    return (value){VALUE_MACRO, .object = made};
}

static value evaluate(evaluator *e, scope *in, const node *expression) {
    value result;
    job_enter(e->job);
    switch (expression->kind) {
    case NODE_CONSTANT:
        result = expression->value;
        break;
    case NODE_VARIABLE:
        result = look_up(e, in, expression->value);
        break;
    case NODE_LIST:
    case NODE_TUPLE:
    case NODE_DICT:
        result = collect(e, in, expression);
        break;
    case NODE_CAPTURE:
        result = capture(e, scope_open(&e->store, in), expression->first);
        break;
    case NODE_MACRO:
        result = define_macro(e, in, expression);
        break;
    default:
        result = evaluate(e, in, expression->first);
        e->job->line = expression->line;
        result = continue_from(e, in, expression, result);
    }
    job_leave(e->job);
    return result;
}

static outcome execute_one(evaluator *e, scope *in, const node *statement, builder *output) {
    const node *part = statement->first;
    switch (statement->kind) {
    case NODE_OUTPUT:
        append_value(e->job, output, evaluate(e, in, part));
        return GOES_ON;
    case NODE_SET:
        assign(e, in, part, evaluate(e, in, statement->second));
        return GOES_ON;
    case NODE_IF:
        while (part && part->first && !is_true(evaluate(e, in, part->first))) {
            part = part->next;
        }
        return part ? execute(e, in, part->second, output) : GOES_ON;
    case NODE_FOR:
        return run_loop(e, in, statement, output);
    case NODE_WITH: {
        scope *inner = scope_open(&e->store, in);
        for (; part; part = part->next) {
            assign(e, inner, part->first, evaluate(e, in, part->second));
        }
        return execute_within(e, inner, statement->second, output);
    }
    default:
        return statement->kind == NODE_BREAK ? BREAKS : CONTINUES;
    }
}

static outcome execute(evaluator *e, scope *in, const node *statements, builder *output) {
    outcome result = GOES_ON;
    job_enter(e->job);
    for (; statements && result == GOES_ON; statements = statements->next) {
        e->job->line = statements->line;
        job_step(e->job, 1);
        result = execute_one(e, in, statements, output);
    }
    job_leave(e->job);
    return result;
}

void run_template(job *j, const syntax *parsed, const dict *variables, builder *output) {
    evaluator e = {j, &parsed->names, variables, {.job = j}};
    execute(&e, scope_open(&e.store, NULL), parsed->statements, output);
}
