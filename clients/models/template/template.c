#include "template.h"

#include "evaluator.h"
#include "support/failure.h"

#include <stdlib.h>

/* What a value of the input counts for, besides its text. */
enum { VALUE_BYTES = 16 };

struct template_program {
    job memory;
    span source; /* while compiling */
    syntax parsed;
    char name[];
};

static void compile(job *j, void *argument) {
    template_program *program = argument;
    program->parsed = parse_template(j, program->source);
}

tenon_status template_compile(span source, const char *name, template_program **program,
                              tenon_error *error) {
    template_program *made = calloc(1, sizeof *made + strlen(name) + 1);
    if (!made) {
        return fail_memory(error, name);
    }
    made->memory.name = memcpy(made->name, name, strlen(name) + 1);
    made->source = source;
    tenon_status status = job_run(&made->memory, compile, made, error);
    if (status != TENON_OK) {
        template_destroy(made);
        return on_one_line(status, error);
    }
    *program = made;
    return TENON_OK;
}

void template_destroy(template_program *program) {
    if (program) {
        job_release(&program->memory);
        free(program);
    }
}

typedef struct render {
    const template_program *program;
    const template_rendering *request;
    const char *variable; /* that is being imported */
    builder output;
} render;

static value import_string(job *j, const render *r, const char *key, span text) {
    job_allow(j, VALUE_BYTES + text.length);
    string imported = string_of(text);
    if (r->variable && r->request->quotes(r->variable, key, text)) {
        imported.is_quoted = memset(JOB_NEW(j, uint8_t, text.length), true, text.length);
    }
    return string_value(j, imported);
}

/* Strings are borrowed. The outermost object holds the variables. */
static value import(job *j, render *r, const char *key, const json_t *json) {
    if (json_is_string(json)) {
        return import_string(j, r, key, (span){json_string_value(json), json_string_length(json)});
    }
    job_allow(j, VALUE_BYTES);
    if (!json_is_array(json) && !json_is_object(json)) {
        return json_is_integer(json) ? integer_value(json_integer_value(json))
               : json_is_real(json)  ? real_value(json_real_value(json))
               : json_is_null(json)  ? NONE
                                     : boolean_value(json_is_true(json));
    }
    value made =
        json_is_array(json) ? list_value(j, VALUE_LIST, (list){0}) : dict_value(j, VALUE_DICT);
    const char *name;
    json_t *item;
    job_enter(j);
    for (size_t i = 0; i < json_array_size(json); i++) {
        list_append(j, made.list, import(j, r, NULL, json_array_get(json, i)));
    }
    json_object_foreach((json_t *)json, name, item) {
        r->variable = json == r->request->variables ? name : r->variable;
        value imported_name = import_string(j, r, NULL, span_of(name));
        value imported = import(j, r, name, item);
        imported.is_empty = json == r->request->variables && json_is_null(item);
        dict_set(j, made.dict, imported_name, imported);
    }
    job_leave(j);
    return made;
}

static void run(job *j, void *argument) {
    render *r = argument;
    value variables = import(j, r, NULL, r->request->variables);
    run_template(j, &r->program->parsed, variables.dict, &r->output);
    append_plain(j, &r->output, ""); /* so that even an empty output has memory */
}

tenon_status template_render(const template_program *program, const template_rendering *rendering,
                             tenon_error *error) {
    job j = {.name = program->name};
    render r = {.program = program, .request = rendering};
    tenon_status status = job_run(&j, run, &r, error);
    if (status == TENON_OK) {
        const template_output output = {{r.output.data, r.output.length}, r.output.is_quoted};
        status = rendering->take(rendering->user, &output, error);
    }
    job_release(&j);
    return on_one_line(status, error);
}
