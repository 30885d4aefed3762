/* The patterns of tokenizer.json, which are Oniguruma's, run by PCRE2. */
#ifndef MODELS_TEXT_PATTERN_H
#define MODELS_TEXT_PATTERN_H

#include "span.h"

#include <tenon/base.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Tenon's own properties, for the steps that use the tables of an older Unicode. */
#define NOT_AFTER_8 "(?<!\\p{After8})"
#define NOT_AFTER_9 "(?<!\\p{After9})"

/* A construct that the two libraries read differently is TENON_UNSUPPORTED. Free the result with
 * pcre2_code_free. */
tenon_status pattern_compile(const char *pattern, bool is_literal, pcre2_code **code,
                             tenon_error *error);

/* One thread's means of matching. */
typedef struct matcher {
    pcre2_match_data *match;
    pcre2_match_context *limits;
} matcher;

/* False if memory is short; free it either way. */
bool matcher_init(matcher *m);
void matcher_free(matcher *m);

/* Zeroed, it stands before the first match. */
typedef struct match {
    size_t start, end;
    bool is_found;
} match;

/* Steps to the next match in valid UTF-8. An empty one never touches the one before. */
tenon_status matcher_next(matcher *m, const pcre2_code *code, span text, match *found,
                          tenon_error *error);

#endif
