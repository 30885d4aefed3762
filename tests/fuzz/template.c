/* Compiles the part "template", and renders the parts "messages" and "options" with it. */
#include "support/parts.h"

#include <tenon/models/chat.h>

bool fuzz_run(bytes input) {
    bytes source = find_part(input, "template");
    tenon_chat *chat;
    if (!succeeded(
            tenon_chat_create_from_text(source.data, source.size, NULL, &chat, &fuzz_error))) {
        return false;
    }
    char *messages = part_string(input, "messages"), *options = part_string(input, "options");
    char *text = NULL;
    uint64_t size;
    bool accepted = succeeded(
        tenon_chat_render(chat, messages ? messages : "[]", options, &text, &size, &fuzz_error));
    REQUIRE(!accepted ||
            (size <= TENON_CHAT_MAX_OUTPUT + (uint64_t)TENON_CHAT_ALLOWANCE * 64 * input.size &&
             text[size] == '\0'));
    tenon_chat_text_free(text);
    free(messages);
    free(options);
    tenon_chat_destroy(chat);
    return accepted;
}

static const char *const templates[] = {
    "{% for m in messages if m.role != 'x' %}\n  {{- loop.index ~ m['content'] | trim }}"
    "{% if loop.last %}{% break %}{% elif m.n %}{% continue %}{% endif %}{% else %}-{% endfor %}",
    "{% macro f(a, b=2) %}{{ f(a - 1) if a > 0 else b }}{% endmacro %}{{ f(2) }}"
    "{% macro g() %}{{ caller() }}{% endmacro %}{% call g() %}{# note #}x{% endcall %}",
    "{% set ns = namespace(a=[1, 2.5e3, none]) %}{% set ns.a = ns.a[::-1] + [(1, {'k': true})] %}"
    "{% set t | upper %}{{ ns.a }}{% endset %}{{ t }}{% raw %}{{{% endraw %}",
    "{{ tools | tojson(indent=2) }}{{ messages | selectattr('role', 'eq', 'user') | "
    "map(attribute='content') | unique | sort | join(', ') | indent(2) | title }}",
    "{{ '%s %5.2f' % ('a', 1) }}{{ '{0}'.format(7 // 2 ** 2) }}{{ 'a,\\u00e9'.split(',')[1:] }}"
    "{% for k, v in tools[0] | dictsort %}{{ k.replace('a', 'b').strip() is string }}{% endfor %}",
};

void fuzz_make_seeds(void) {
    for (size_t i = 0; i < COUNT(templates); i++) {
        seed_part("template", (bytes){templates[i], strlen(templates[i])});
        seed_text("messages", "[{'role':'user','content':' \u00e9\\n','n':1},{'role':'tool'}]");
        seed_text("options", "{'tools':[{'name':'f','a':[1.5,null]}]}");
        end_seed();
    }
}
