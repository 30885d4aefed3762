/* The template language. The oracle tests hold templates.json to what jinja2 gives. */
#include "support/scratch.h"

#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <tenon/models/chat.h>

static char *rendered;

static tenon_status render(const char *source, const char *messages, const char *options) {
    tenon_chat *chat = NULL;
    uint64_t bytes;
    tenon_chat_text_free(rendered);
    rendered = NULL;
    tenon_status status =
        tenon_chat_create_from_text(source, strlen(source), NULL, &chat, &test_error);
    status = status ? status
                    : tenon_chat_render(chat, messages, options, &rendered, &bytes, &test_error);
    tenon_chat_destroy(chat);
    return status;
}

START_TEST(each_construct_gives_the_text_of_jinja) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tests/models/templates.json", getenv("top_srcdir"));
    json_t *file = json_load_file(path, 0, NULL), *cases = json_object_get(file, "cases");
    char *messages = json_dumps(json_object_get(file, "messages"), 0);
    ck_assert_uint_gt(json_array_size(cases), 0);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const char *source, *wanted;
        ck_assert_int_eq(json_unpack(json_array_get(cases, i), "[ss]", &source, &wanted), 0);
        ck_assert_msg(render(source, messages, NULL) == TENON_OK, "%s: %s", source,
                      test_error.message);
        ck_assert_str_eq(rendered, wanted);
    }
    free(messages);
    json_decref(file);
}
END_TEST

START_TEST(options_are_variables_and_replace_the_defaults) {
    ASSERT_OK(render("{{ add_generation_prompt }} {{ tools[0].name }} {{ enable_thinking }}", "[]",
                     "{\"add_generation_prompt\": false, \"tools\": [{\"name\": \"f\"}], "
                     "\"enable_thinking\": true}"));
    ck_assert_str_eq(rendered, "False f True");
    ASSERT_FAILS(render("", "[]", "[]"), TENON_INVALID, "not a JSON object");
    ASSERT_FAILS(render("", "{}", NULL), TENON_INVALID, "not a JSON array");
    ASSERT_FAILS(render("", "[{}]", NULL), TENON_INVALID, "message 0");
}
END_TEST

static const struct {
    const char *source;
    tenon_status status;
    const char *message;
} failures[] = {
    {"\n{% for m in messages %}", TENON_BAD_FILE, "line 2"},
    {"\n\n{{ 'cut \\", TENON_BAD_FILE, "line 3"},
    {"{{ 1 + }}", TENON_BAD_FILE, "line 1"},
    {"{% break %}", TENON_BAD_FILE, "break"},
    {"\n{% include 'file' %}", TENON_UNSUPPORTED, "line 2: the tag 'include'"},
    {"{% import 'file' as f %}", TENON_UNSUPPORTED, "the tag 'import'"},
    {"\n{{ 'a' | wordwrap }}", TENON_UNSUPPORTED, "line 2: the filter 'wordwrap'"},
    {"{{ strftime_now('%Z') }}", TENON_UNSUPPORTED, "'%Z' in a date's format"},
    {"{{ ('%s' | safe) % '<' }}", TENON_UNSUPPORTED, "a safe string"},
    {"{{ ('a' | safe).replace('a', '<') }}", TENON_UNSUPPORTED, "a safe string"},
    {"{{ '\u00b2'.isdigit() }}", TENON_UNSUPPORTED, "isdigit"},
    {"{{ '\\\u00e9' }}", TENON_UNSUPPORTED, "a backslash"},
    {"{{ 2 ** 64 }}", TENON_UNSUPPORTED, "64 bits"},
    {"\n{{ raise_exception('no ' ~ 1) }}", TENON_INVALID, "no 1"},
    {"{{ nothing.deeper }}", TENON_INVALID, "nothing"},
    {"{{ 'a' + 1 }}", TENON_INVALID, "line 1"},
    {"{{ 1 // 0 }}", TENON_INVALID, "zero"},
    {"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", TENON_OUT_OF_RANGE, "500 levels"},
    {"{{ 'a' * 20000000 }}", TENON_OUT_OF_RANGE, "the limit of"},
    {"{{ ([0] * 100000000) | length }}", TENON_OUT_OF_RANGE, "the limit of"},
    {"{% set a = 'a' * 9000000 %}{{ a }}{{ a }}", TENON_OUT_OF_RANGE, "the limit of"},
    {"{% set a = 'a' * 9000000 %}{% for i in range(99999) if 'b' in a %}{% endfor %}",
     TENON_OUT_OF_RANGE, "steps"},
};

START_TEST(a_failure_names_its_cause) {
    ASSERT_FAILS(render(failures[_i].source, "[]", NULL), failures[_i].status,
                 failures[_i].message);
}
END_TEST

START_TEST(deep_syntax_does_not_overflow_the_stack) {
    static const char *const pieces[] = {"(", "[", "-", "not ", "1+", "a.", "a|", "1 if 1 else "};
    enum { TIMES = 50000 };
    char *source = malloc(TIMES * strlen(pieces[_i]) + sizeof "{{ e }}");
    char *end = stpcpy(source, "{{ ");
    for (int i = 0; i < TIMES; i++) {
        end = stpcpy(end, pieces[_i]);
    }
    stpcpy(end, "e }}");
    ck_assert_int_ne(render(source, "[]", NULL), TENON_OK);
    free(source);
}
END_TEST

static TCase *language(void) {
    TCase *tests = scratch_case("language");
    tcase_add_test(tests, each_construct_gives_the_text_of_jinja);
    tcase_add_test(tests, options_are_variables_and_replace_the_defaults);
    tcase_add_loop_test(tests, a_failure_names_its_cause, 0, COUNT(failures));
    tcase_add_loop_test(tests, deep_syntax_does_not_overflow_the_stack, 0, 8);
    return tests;
}

int main(void) {
    TCase *(*const cases[])(void) = {language, NULL};
    return run_suite("template", cases);
}
