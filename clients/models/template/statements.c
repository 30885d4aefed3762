/* The grammar of tags. */
#include "parser.h"

static node *parse_statements(parser *p, const char *const *ends);

static void close_tag(parser *p) {
    if (p->current.kind != LEXEME_CLOSE) {
        parser_reject(p, "the end of the tag");
    }
    parser_advance(p);
}

/* Closes the tag, and reads up to the word of a tag in `ends`, which ends with null. */
static node *parse_body(parser *p, const char *const *ends) {
    parser_accept(p, ":");
    close_tag(p);
    job_enter(p->job);
    node *body = parse_statements(p, ends);
    job_leave(p->job);
    return body;
}

/* The same, up to and including `end`. A loop outside cannot be left from within. */
static node *parse_block(parser *p, const char *end) {
    bool was_in_loop = p->is_in_loop;
    p->is_in_loop = false;
    node *body = parse_body(p, (const char *const[]){end, NULL});
    p->is_in_loop = was_in_loop;
    parser_advance(p);
    return body;
}

static node *parse_if(parser *p) {
    node *made = new_node(p, NODE_IF, NULL, NULL), **end = &made->first;
    do {
        node *condition = parse_tuple(p, parse_or);
        link_node(&end,
                  new_node(p, NODE_BRANCH, condition,
                           parse_body(p, (const char *const[]){"endif", "elif", "else", NULL})));
    } while (parser_accept(p, "elif"));
    if (parser_accept(p, "else")) {
        link_node(&end, new_node(p, NODE_BRANCH, NULL,
                                 parse_body(p, (const char *const[]){"endif", NULL})));
    }
    parser_advance(p);
    return made;
}

static node *parse_for(parser *p) {
    node *made = new_node(p, NODE_FOR, NULL, NULL);
    made->first = parse_tuple(p, parse_target);
    parser_expect(p, "in");
    made->second = parse_tuple(p, parse_or);
    made->third = parser_accept(p, "if") ? parse_expression(p) : NULL;
    if (parser_is_at(p, "recursive")) {
        UNSUPPORTED(p->job, "a '%s' loop", "recursive");
    }
    bool was_in_loop = p->is_in_loop;
    p->is_in_loop = true;
    made->fourth = new_node(p, NODE_BRANCH, NULL,
                            parse_body(p, (const char *const[]){"endfor", "else", NULL}));
    p->is_in_loop = was_in_loop;
    if (parser_accept(p, "else")) {
        made->fourth->next =
            new_node(p, NODE_BRANCH, NULL, parse_body(p, (const char *const[]){"endfor", NULL}));
    }
    parser_advance(p);
    return made;
}

/* Any filters, and then the block whose text they take. */
static node *parse_capture(parser *p, const char *end, bool starts_with_filter) {
    node *capture = new_node(p, NODE_CAPTURE, NULL, NULL), *result = capture;
    for (; starts_with_filter || parser_accept(p, "|"); starts_with_filter = false) {
        result = parse_filter(p, result);
    }
    capture->first = parse_block(p, end);
    return result;
}

static node *parse_set(parser *p) {
    node *made = new_node(p, NODE_SET, NULL, NULL);
    made->first = parse_tuple(p, parse_target);
    made->second = parser_accept(p, "=") ? parse_tuple(p, parse_expression)
                                         : parse_capture(p, "endset", false);
    return made;
}

static node *parse_filter_block(parser *p) {
    return new_node(p, NODE_OUTPUT, parse_capture(p, "endfilter", true), NULL);
}

/* transformers' mark for the text that the model wrote. */
static node *parse_generation(parser *p) {
    return new_node(p, NODE_WITH, NULL, parse_block(p, "endgeneration"));
}

static node *parse_with(parser *p) {
    node *made = new_node(p, NODE_WITH, NULL, NULL), **end = &made->first;
    while (p->current.kind != LEXEME_CLOSE && (!made->first || parser_accept(p, ","))) {
        node *target = parse_target(p);
        parser_expect(p, "=");
        link_node(&end, new_node(p, NODE_SET, target, parse_expression(p)));
    }
    made->second = parse_body(p, (const char *const[]){"endwith", NULL});
    parser_advance(p);
    return made;
}

/* After the opening bracket. */
static node *parse_parameters(parser *p) {
    node *first = NULL, **end = &first;
    while (!parser_accept(p, ")")) {
        if (first) {
            parser_expect(p, ",");
        }
        node *parameter = new_node(p, NODE_KEYWORD, NULL, NULL);
        parameter->value = parser_take_name(p);
        parameter->first = parser_accept(p, "=") ? parse_expression(p) : NULL;
        link_node(&end, parameter);
    }
    return first;
}

static void parse_macro_body(parser *p, node *macro, const char *end) {
    node *outer = p->macro;
    p->macro = macro;
    macro->second = parse_block(p, end);
    p->macro = outer;
}

static node *parse_macro(parser *p) {
    node *name = new_node(p, NODE_VARIABLE, NULL, NULL),
         *macro = new_node(p, NODE_MACRO, NULL, NULL);
    macro->value = name->value = parser_take_name(p);
    parser_expect(p, "(");
    macro->first = parse_parameters(p);
    parse_macro_body(p, macro, "endmacro");
    return new_node(p, NODE_SET, name, macro);
}

/* The block becomes a macro, and that the argument `caller`. */
static node *parse_call_block(parser *p) {
    node *macro = new_node(p, NODE_MACRO, parser_accept(p, "(") ? parse_parameters(p) : NULL, NULL);
    node *call = parse_expression(p), *keyword = new_node(p, NODE_KEYWORD, macro, NULL);
    if (call->kind != NODE_CALL) {
        parser_reject(p, "a call");
    }
    macro->value = keyword->value = p->names.caller;
    keyword->next = call->second;
    call->second = keyword;
    parse_macro_body(p, macro, "endcall");
    return new_node(p, NODE_OUTPUT, call, NULL);
}

static node *parse_tag(parser *p) {
    static const struct {
        const char *word;
        node *(*parse)(parser *p);
    } tags[] = {{"if", parse_if},           {"for", parse_for},
                {"set", parse_set},         {"macro", parse_macro},
                {"call", parse_call_block}, {"filter", parse_filter_block},
                {"with", parse_with},       {"generation", parse_generation}};
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
        if (parser_accept(p, tags[i].word)) {
            return tags[i].parse(p);
        }
    }
    value word = parser_take_name(p);
    bool is_jump = is_text(word, "break") || is_text(word, "continue");
    if (is_jump && p->is_in_loop) {
        return new_node(p, is_text(word, "break") ? NODE_BREAK : NODE_CONTINUE, NULL, NULL);
    }
    printable shown = printable_of(string_span(*word.string));
    if (is_jump || strncmp(shown.text, "end", 3) == 0 || is_text(word, "else") ||
        is_text(word, "elif")) {
        SYNTAX_ERROR(p->job, "'%s' cannot stand here", shown.text);
    }
    UNSUPPORTED(p->job, "the tag '%s'", shown.text);
}

static node *parse_statements(parser *p, const char *const *ends) {
    node *first = NULL, **end = &first;
    uint32_t opened = p->current.line;
    while (p->current.kind != LEXEME_END) {
        lexeme start = p->current;
        parser_advance(p);
        if (start.kind == LEXEME_OPEN_TAG && p->current.kind == LEXEME_NAME &&
            span_is_one_of(p->current.text, ends)) {
            return first;
        }
        node *statement;
        if (start.kind == LEXEME_TEXT) {
            statement = new_node(p, NODE_OUTPUT, new_node(p, NODE_CONSTANT, NULL, NULL), NULL);
            statement->first->value = string_value(p->job, string_of(start.text));
        } else {
            statement = start.kind == LEXEME_OPEN_TAG
                            ? parse_tag(p)
                            : new_node(p, NODE_OUTPUT, parse_tuple(p, parse_expression), NULL);
            close_tag(p);
        }
        statement->line = start.line;
        link_node(&end, statement);
    }
    if (*ends) {
        SYNTAX_ERROR(p->job, "the template ends with no '%s' for the block that starts in line %u",
                     *ends, opened);
    }
    return first;
}

syntax parse_template(job *j, span source) {
    parser p;
    parser_start(&p, j, source);
    return (syntax){parse_statements(&p, (const char *const[]){NULL}), p.names};
}
