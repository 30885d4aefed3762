/* The patterns that cut text into words before byte-level BPE. */
#ifndef MODELS_TEXT_PRETOKENIZER_H
#define MODELS_TEXT_PRETOKENIZER_H

#include "span.h"

#include <tenon/base.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

typedef struct pretokenizer {
    const char *names[5]; /* values of tokenizer.ggml.pre, the usual one first; ends with null */
    const char *pattern;  /* as tokenizer.json spells it */
    bool ignores_merges;  /* a word that is a token is taken whole */
    bool adds_bos;        /* where the file does not say */
} pretokenizer;

/* What Hugging Face's ByteLevel step does alone, and after a step that isolates digits. */
extern const char byte_level_pattern[];
extern const char digits_byte_level_pattern[];

/* Null if there is none. */
const pretokenizer *pretokenizer_named(const char *name);
const pretokenizer *pretokenizer_matching(const char *pattern, bool ignores_merges);

/* Free the result with pcre2_code_free. */
tenon_status pretokenizer_compile(const pretokenizer *kind, pcre2_code **code, tenon_error *error);

/* One thread's means of matching a compiled pattern. */
typedef struct word_splitter {
    const pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
} word_splitter;

/* False if memory is short; free it either way. */
bool word_splitter_init(word_splitter *splitter, const pcre2_code *code);
void word_splitter_free(word_splitter *splitter);
/* The length of the first word of `text`, which is valid UTF-8 and not empty. */
tenon_status word_splitter_next(word_splitter *splitter, span text, size_t *length,
                                tenon_error *error);

#endif
