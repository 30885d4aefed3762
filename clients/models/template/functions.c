/* The functions that every template sees. */
#include "builtins.h"
#include "print.h"

#include <time.h>

enum { LONGEST_RANGE = 100000 }; /* as in Jinja's sandbox */

static value range(const call *c) {
    job *j = c->job;
    bool has_start = c->given[1].kind;
    int64_t number = has_start ? as_integer(j, c->given[0]) : 0,
            stop = as_integer(j, c->given[has_start]);
    int64_t step = c->given[2].kind ? as_integer(j, c->given[2]) : 1;
    if (step == 0) {
        RAISE(j, "a range has a step of 0");
    }
    uint64_t distance =
        step > 0 ? (uint64_t)stop - (uint64_t)number : (uint64_t)number - (uint64_t)stop;
    uint64_t count = (step > 0 ? number < stop : number > stop)
                         ? (distance - 1) / (step > 0 ? (uint64_t)step : -(uint64_t)step) + 1
                         : 0;
    if (count > LONGEST_RANGE) {
        job_exceed(j, LONGEST_RANGE, "numbers in a range");
    }
    list numbers = {JOB_NEW(j, value, count), .capacity = count};
    for (uint64_t i = 0; i < count; i++) {
        list_append(j, &numbers, integer_value((int64_t)((uint64_t)number + i * (uint64_t)step)));
    }
    return list_value(j, VALUE_RANGE, numbers);
}

static void set_all(job *j, dict *to, const dict *from) {
    for (size_t i = 0; from && i < from->keys.count; i++) {
        dict_set(j, to, from->keys.items[i], from->values.items[i]);
    }
}

static value make_dict(const call *c) {
    job *j = c->job;
    value made = dict_value(j, (value_kind)c->variant);
    for (size_t i = 0; i < c->all.positional.count; i++) {
        value source = defined(j, c->all.positional.items[i]);
        list pairs = source.kind == VALUE_DICT ? (list){0} : items_of(j, source);
        set_all(j, made.dict, source.kind == VALUE_DICT ? source.dict : NULL);
        for (size_t k = 0; k < pairs.count; k++) {
            list pair = items_of(j, pairs.items[k]);
            if (pair.count != 2) {
                RAISE(j, "a dict is made of pairs");
            }
            dict_set(j, made.dict, pair.items[0], pair.items[1]);
        }
    }
    set_all(j, made.dict, c->all.keywords);
    return made;
}

static value raise_exception(const call *c) {
    string message = to_string(c->job, c->given[0]);
    RAISE(c->job, "%.*s", (int)(message.length < 600 ? message.length : 600), message.data);
}

static value strftime_now(const call *c) {
    char format[256], text[1024];
    string given = as_string(c->job, c->given[0]);
    if (given.length >= sizeof format) {
        job_exceed(c->job, sizeof format - 1, "bytes in a date's format");
    }
    snprintf(format, sizeof format, "%.*s", (int)given.length, given.data);
    for (const char *at = format; (at = strchr(at, '%')) && at[1]; at += 2) {
        if (strchr("zZf:", at[1])) { /* Python gives these another meaning than C */
            UNSUPPORTED(c->job, "'%%%c' in a date's format", at[1]);
        }
    }
    job_step(c->job, 500);
    struct tm now = {0};
    localtime_r(&(time_t){time(NULL)}, &now);
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    span date = {text, strftime(text, sizeof text, format, &now)};
    builder result = {0};
    append_span(c->job, &result, date,
                given.is_quoted && memchr(given.is_quoted, true, given.length));
    return string_value(c->job, built(&result));
}

const builtin global_functions[] = {
    {"cycler", NULL, NULL, 0},
    {"dict", make_dict, "*", VALUE_DICT},
    {"joiner", NULL, NULL, 0},
    {"lipsum", NULL, NULL, 0},
    {"namespace", make_dict, "*", VALUE_NAMESPACE},
    {"raise_exception", raise_exception, "message", 0},
    {"range", range, "start ?stop ?step", 0},
    {"strftime_now", strftime_now, "format", 0},
    {0},
};
