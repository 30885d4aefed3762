#include "parser.h"

static value intern(parser *p, span name) {
    const string key = string_of(name);
    const value *found = dict_find(p->job, &p->interned, (value){VALUE_STRING, .string = &key});
    if (found) {
        return *found;
    }
    value made = string_value(p->job, key);
    dict_set(p->job, &p->interned, made, made);
    return made;
}

void parser_start(parser *p, job *j, span source) {
    *p = (parser){j, .lexer = lexer_start(j, source)};
    p->names = (special_names){intern(p, span_of("loop")), intern(p, span_of("varargs")),
                               intern(p, span_of("kwargs")), intern(p, span_of("caller"))};
    p->following = lexer_next(&p->lexer);
    parser_advance(p);
}

void parser_advance(parser *p) {
    p->current = p->following;
    p->following = lexer_next(&p->lexer);
    p->job->line = p->current.line;
}

static bool spells(const lexeme *word, const char *text) {
    return (word->kind == LEXEME_NAME || word->kind == LEXEME_SYMBOL) &&
           span_equals(word->text, span_of(text));
}

bool parser_is_at(const parser *p, const char *text) {
    return spells(&p->current, text);
}

bool parser_accept(parser *p, const char *text) {
    bool is_there = parser_is_at(p, text);
    if (is_there) {
        parser_advance(p);
    }
    return is_there;
}

void parser_reject(parser *p, const char *wanted) {
    if (p->current.kind == LEXEME_END) {
        SYNTAX_ERROR(p->job, "expected %s, but the template ends", wanted);
    }
    printable found = printable_of(
        span_before(p->current.text, p->current.kind == LEXEME_CLOSE ? 2 : p->current.text.length));
    SYNTAX_ERROR(p->job, "expected %s, not '%s'", wanted, found.text);
}

void parser_expect(parser *p, const char *text) {
    if (!parser_accept(p, text)) {
        char quoted[32];
        snprintf(quoted, sizeof quoted, "'%s'", text);
        parser_reject(p, quoted);
    }
}

value parser_take_name(parser *p) {
    if (p->current.kind != LEXEME_NAME) {
        parser_reject(p, "a name");
    }
    value name = intern(p, p->current.text);
    parser_advance(p);
    return name;
}

node *new_node(parser *p, node_kind kind, node *first, node *second) {
    node *made = JOB_NEW(p->job, node, 1);
    *made = (node){kind, p->current.line, .first = first, .second = second};
    return made;
}

static node *constant(parser *p, value x) {
    node *made = new_node(p, NODE_CONSTANT, NULL, NULL);
    made->value = x;
    return made;
}

static node *named(parser *p, node_kind kind, node *first) {
    node *made = new_node(p, kind, first, NULL);
    made->value = parser_take_name(p);
    return made;
}

/* A table that is written out in full is built once, not each time that it is met. */
static node *folded(parser *p, node *literal) {
    list items = {0};
    for (const node *item = literal->first; item; item = item->next) {
        if (item->kind != NODE_CONSTANT) {
            return literal;
        }
    }
    for (const node *item = literal->first; item; item = item->next) {
        list_append(p->job, &items, item->value);
    }
    if (literal->kind != NODE_DICT) {
        return constant(
            p, list_value(p->job, literal->kind == NODE_LIST ? VALUE_LIST : VALUE_TUPLE, items));
    }
    value table = dict_value(p->job, VALUE_DICT);
    for (size_t i = 0; i + 1 < items.count; i += 2) {
        dict_set(p->job, table.dict, items.items[i], items.items[i + 1]);
    }
    return constant(p, table);
}

/* Whether another item comes before `closer`. A comma may follow the last. */
static bool has_next_item(parser *p, const char *closer, bool is_first) {
    if (!is_first && !parser_is_at(p, closer)) {
        parser_expect(p, ",");
    }
    return !parser_accept(p, closer);
}

static node *parse_collection(parser *p, node_kind kind, const char *closer) {
    node *literal = new_node(p, kind, NULL, NULL), **end = &literal->first;
    while (has_next_item(p, closer, !literal->first)) {
        link_node(&end, parse_expression(p));
        if (kind == NODE_DICT) {
            parser_expect(p, ":");
            link_node(&end, parse_expression(p));
        }
    }
    return folded(p, literal);
}

node *parse_tuple(parser *p, node *(*parse_item)(parser *p)) {
    node *first = parse_item(p), **end = &first->next;
    if (!parser_is_at(p, ",")) {
        return first;
    }
    while (parser_accept(p, ",") && p->current.kind != LEXEME_CLOSE && !parser_is_at(p, ")") &&
           !parser_is_at(p, "in")) {
        link_node(&end, parse_item(p));
    }
    return folded(p, new_node(p, NODE_TUPLE, first, NULL));
}

static node *parse_bracketed(parser *p, node *(*parse_item)(parser *p)) {
    job_enter(p->job);
    node *inside =
        parser_is_at(p, ")") ? new_node(p, NODE_TUPLE, NULL, NULL) : parse_tuple(p, parse_item);
    parser_expect(p, ")");
    job_leave(p->job);
    return inside;
}

node *parse_target(parser *p) {
    if (parser_accept(p, "(")) {
        return parse_bracketed(p, parse_target);
    }
    node *variable = named(p, NODE_VARIABLE, NULL);
    return parser_accept(p, ".") ? named(p, NODE_ATTRIBUTE, variable) : variable;
}

static node *parse_word(parser *p) {
    node *word = named(p, NODE_VARIABLE, NULL);
    value name = word->value;
    bool says_true = is_text(name, "true") || is_text(name, "True");
    if (says_true || is_text(name, "false") || is_text(name, "False")) {
        return constant(p, boolean_value(says_true));
    }
    if (p->macro) {
        p->macro->takes_varargs |= name.string == p->names.varargs.string;
        p->macro->takes_kwargs |= name.string == p->names.kwargs.string;
    }
    return is_text(name, "none") || is_text(name, "None") ? constant(p, NONE) : word;
}

/* Strings that stand side by side are one. */
static node *parse_literal(parser *p) {
    value literal = p->current.literal;
    string text = literal.kind == VALUE_STRING ? *literal.string : (string){0};
    for (parser_advance(p); text.data && p->current.literal.kind == VALUE_STRING;
         parser_advance(p)) {
        text = concatenate(p->job, text, *p->current.literal.string);
    }
    return constant(p, text.maker ? string_value(p->job, string_of(string_span(text))) : literal);
}

static node *parse_primary(parser *p) {
    if (p->current.kind == LEXEME_NAME) {
        return parse_word(p);
    }
    if (p->current.kind == LEXEME_LITERAL) {
        return parse_literal(p);
    }
    if (parser_accept(p, "(")) {
        return parse_bracketed(p, parse_expression);
    }
    if (parser_accept(p, "[")) {
        return parse_collection(p, NODE_LIST, "]");
    }
    if (!parser_accept(p, "{")) {
        parser_reject(p, "an expression");
    }
    return parse_collection(p, NODE_DICT, "}");
}

/* After the opening bracket. */
static node *parse_arguments(parser *p) {
    node *first = NULL, **end = &first;
    while (has_next_item(p, ")", !first)) {
        if (parser_is_at(p, "*") || parser_is_at(p, "**")) {
            UNSUPPORTED(p->job, "unpacking arguments with '%s'", parser_is_at(p, "*") ? "*" : "**");
        }
        if (p->current.kind == LEXEME_NAME && spells(&p->following, "=")) {
            node *keyword = named(p, NODE_KEYWORD, NULL);
            parser_advance(p);
            keyword->first = parse_expression(p);
            link_node(&end, keyword);
        } else {
            link_node(&end, parse_expression(p));
        }
    }
    return first;
}

static node *parse_bound(parser *p) {
    return parser_is_at(p, ":") || parser_is_at(p, "]") ? NULL : parse_expression(p);
}

static node *parse_subscript(parser *p, node *subject) {
    node *made = new_node(p, NODE_ITEM, subject, parser_is_at(p, ":") ? NULL : parse_expression(p));
    if (parser_accept(p, ":")) {
        made->kind = NODE_SLICE;
        made->third = parse_bound(p);
        made->fourth = parser_accept(p, ":") ? parse_bound(p) : NULL;
    }
    parser_expect(p, "]");
    return made;
}

static node *parse_call(parser *p, node *callee) {
    node *made = new_node(p, NODE_CALL, callee, NULL);
    made->second = parse_arguments(p);
    return made;
}

static node *parse_postfixes(parser *p, node *subject) {
    for (;;) {
        if (parser_accept(p, ".")) {
            subject = p->current.literal.kind == VALUE_INTEGER
                          ? new_node(p, NODE_ITEM, subject, parse_literal(p))
                          : named(p, NODE_ATTRIBUTE, subject);
        } else if (parser_accept(p, "[")) {
            subject = parse_subscript(p, subject);
        } else if (parser_accept(p, "(")) {
            subject = parse_call(p, subject);
        } else {
            return subject;
        }
    }
}

node *parse_filter(parser *p, node *subject) {
    node *filter = named(p, NODE_FILTER, subject);
    filter->second = parser_accept(p, "(") ? parse_arguments(p) : NULL;
    return filter;
}

/* One argument needs no brackets, as in `x is sameas false`. */
static node *parse_test(parser *p, node *subject) {
    bool is_negated = parser_accept(p, "not");
    node *test = named(p, NODE_TEST, subject);
    bool has_word = p->current.kind == LEXEME_NAME && !parser_is_at(p, "else") &&
                    !parser_is_at(p, "or") && !parser_is_at(p, "and");
    if (parser_accept(p, "(")) {
        test->second = parse_arguments(p);
    } else if (has_word || p->current.kind == LEXEME_LITERAL || parser_is_at(p, "[") ||
               parser_is_at(p, "{")) {
        test->second = parse_postfixes(p, parse_primary(p));
    }
    return is_negated ? new_node(p, NODE_NOT, test, NULL) : test;
}

static node *new_step(parser *p, operator_kind op, node *operand) {
    node *step = new_node(p, NODE_STEP, operand, NULL);
    step->op = op;
    step->line = operand->line;
    return step;
}

static node *parse_signed(parser *p) {
    int sign = parser_accept(p, "-") ? -1 : parser_accept(p, "+");
    if (sign == 0) {
        return parse_postfixes(p, parse_primary(p));
    }
    job_enter(p->job);
    node *operand = parse_signed(p);
    job_leave(p->job);
    if (operand->kind == NODE_CONSTANT && is_number(operand->value)) {
        return constant(p, operate(p->job, OP_MULTIPLY, operand->value, integer_value(sign)));
    }
    /* The power refuses a string, which the product alone would repeat. */
    node *made =
        new_node(p, NODE_OPERATION, operand, new_step(p, OP_POWER, constant(p, integer_value(1))));
    made->second->next = new_step(p, OP_MULTIPLY, constant(p, integer_value(sign)));
    return made;
}

static node *parse_filtered(parser *p) {
    for (node *subject = parse_signed(p);;) {
        if (parser_accept(p, "|")) {
            subject = parse_filter(p, subject);
        } else if (parser_accept(p, "is")) {
            subject = parse_test(p, subject);
        } else if (parser_accept(p, "(")) {
            subject = parse_call(p, subject);
        } else {
            return subject;
        }
    }
}

/* The operators of each level, loosest first, end where the next level's start. */
static const operator_kind levels[] = {OP_EQUAL, OP_ADD, OP_JOIN, OP_MULTIPLY, OP_POWER, OP_COUNT};

/* OP_COUNT if none of the level's is there. */
static operator_kind accept_operator(parser *p, const operator_kind *level) {
    if (*level == OP_EQUAL && parser_is_at(p, "not") && spells(&p->following, "in")) {
        parser_advance(p);
        parser_advance(p);
        return OP_NOT_IN;
    }
    for (operator_kind op = level[0]; op < level[1]; op++) {
        if (parser_accept(p, operator_spellings[op])) {
            return op;
        }
    }
    return OP_COUNT;
}

static node *parse_operation(parser *p, const operator_kind *level) {
    if (*level == OP_COUNT) {
        return parse_filtered(p);
    }
    node *first = parse_operation(p, level + 1), *steps = NULL, **end = &steps;
    for (operator_kind op; (op = accept_operator(p, level)) != OP_COUNT;) {
        link_node(&end, new_step(p, op, parse_operation(p, level + 1)));
    }
    return steps ? new_node(p, NODE_OPERATION, first, steps) : first;
}

static node *parse_not(parser *p) {
    job_enter(p->job);
    node *made = parser_accept(p, "not") ? new_node(p, NODE_NOT, parse_not(p), NULL)
                                         : parse_operation(p, levels);
    job_leave(p->job);
    return made;
}

static node *parse_and(parser *p) {
    node *left = parse_not(p);
    while (parser_accept(p, "and")) {
        left = new_node(p, NODE_AND, left, parse_not(p));
    }
    return left;
}

node *parse_or(parser *p) {
    node *left = parse_and(p);
    while (parser_accept(p, "or")) {
        left = new_node(p, NODE_OR, left, parse_and(p));
    }
    return left;
}

node *parse_expression(parser *p) {
    job_enter(p->job);
    node *result = parse_or(p);
    while (parser_accept(p, "if")) {
        result = new_node(p, NODE_CHOICE, parse_or(p), result);
        result->third = parser_accept(p, "else") ? parse_expression(p) : NULL;
    }
    job_leave(p->job);
    return result;
}
