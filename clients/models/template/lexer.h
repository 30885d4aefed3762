/* Cuts a template into tokens, one at a time, and applies its rules for white space. */
#ifndef MODELS_TEMPLATE_LEXER_H
#define MODELS_TEMPLATE_LEXER_H

#include "value.h"

typedef enum {
    LEXEME_END,
    LEXEME_TEXT,
    LEXEME_OPEN_OUTPUT,
    LEXEME_OPEN_TAG,
    LEXEME_CLOSE,
    LEXEME_NAME,
    LEXEME_SYMBOL,
    LEXEME_LITERAL
} lexeme_kind;

typedef struct lexeme {
    lexeme_kind kind;
    uint32_t line;
    span text;
    value literal;
} lexeme;

typedef struct lexer {
    job *job;
    span source;
    size_t at;
    size_t counted; /* the bytes whose newlines are in `line` */
    uint32_t line;
    char closer;       /* inside a tag, the byte that starts its end: '}' or '%'; else 0 */
    uint32_t brackets; /* that are open; a tag cannot end inside them */
} lexer;

/* Lexemes point into a copy of the source, which the job owns. */
lexer lexer_start(job *j, span source);
lexeme lexer_next(lexer *from);

#endif
