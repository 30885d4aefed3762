/* The parser's place in a template, and its grammar of expressions. */
#ifndef MODELS_TEMPLATE_PARSER_H
#define MODELS_TEMPLATE_PARSER_H

#include "lexer.h"
#include "syntax.h"

typedef struct parser {
    job *job;
    lexer lexer;
    lexeme current, following;
    dict interned;
    special_names names;
    node *macro;     /* the innermost, or null */
    bool is_in_loop; /* so that break and continue may stand */
} parser;

void parser_start(parser *p, job *j, span source);
void parser_advance(parser *p);
/* Whether the current lexeme is this name or symbol. */
bool parser_is_at(const parser *p, const char *text);
bool parser_accept(parser *p, const char *text);
void parser_expect(parser *p, const char *text);
_Noreturn void parser_reject(parser *p, const char *wanted);
value parser_take_name(parser *p);
node *new_node(parser *p, node_kind kind, node *first, node *second);

/* Appends to a list of nodes, given the link at its end. */
__attribute__((nonnull)) static inline void link_node(node ***end, node *item) {
    **end = item;
    *end = &item->next;
}

node *parse_expression(parser *p);
/* An expression without `a if b else c`. */
node *parse_or(parser *p);
/* A variable, a namespace's attribute, or a tuple of such in brackets. */
node *parse_target(parser *p);
/* One item, or a tuple of them with no brackets round it. */
node *parse_tuple(parser *p, node *(*parse_item)(parser *p));
/* One filter, after its bar. */
node *parse_filter(parser *p, node *subject);

#endif
