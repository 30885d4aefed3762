/* What a tokenizer does besides looking tokens up, in the terms of `tokenizers`: text is
 * normalized, cut into words, given to a model, and put together again by a decoder. */
#ifndef MODELS_TEXT_PIPELINE_H
#define MODELS_TEXT_PIPELINE_H

#include "span.h"

#include <jansson.h>
#include <tenon/models/gguf.h>

enum { MAX_STEPS = 32, MAX_AFFIX_BYTES = 16 };

typedef enum {
    STEP_END,
    STEP_REPLACE,  /* each match of `pattern` by `content` */
    STEP_SURROUND, /* each match by `content` on both sides */
    STEP_PREPEND,  /* `content` */
    STEP_STRIP,    /* white space */
    STEP_NORMAL_FORM,
    STEP_LOWERCASE,
    STEP_CHARSMAP,
    STEP_SPELL_BYTES,
    STEP_SPLIT, /* at the matches of `pattern` */
} step_kind;

/* The options of each kind. A normal form's are FORM_*. */
enum {
    PREPEND_IF_MISSING = 1,
    PREPEND_TO_FIRST = 2,
    PREPEND_AS_SENTENCEPIECE = 4 /* not to an added token, nor after a chat's own space */
};
enum { STRIP_LEFT = 1, STRIP_RIGHT = 2 };
enum { CHARSMAP_BY_GRAPHEMES = 1 };
enum { SPLIT_ISOLATED, SPLIT_REMOVED, SPLIT_WITH_PREVIOUS, SPLIT_WITH_NEXT, SPLIT_CONTIGUOUS };

typedef struct step {
    step_kind kind;
    int options;
    const char *pattern;
    const char *content;
    bool is_literal;  /* the pattern is plain text */
    bool is_inverted; /* the matches are what lies between the pattern's */
} step;

typedef enum { MODEL_MERGES, MODEL_SCORED_PAIRS, MODEL_UNIGRAM, MODEL_WORDPIECE } model_kind;

typedef struct model_rules {
    model_kind kind;
    int32_t unknown; /* the token for text that has none, or -1 to drop such text */
    bool fuses_unknown, falls_back_to_bytes, ignores_merges;
    /* WordPiece: how a word's first piece and its others are marked, and its most characters. */
    const char *first_mark, *later_mark;
    uint32_t longest_word;
} model_rules;

/* These apply to each token, in this order. */
typedef struct decoder_rules {
    const char *later_mark; /* unless null, a space goes before each token but those marked so */
    bool cleans_up;         /* and leaves again before punctuation */
    const char *space_mark; /* unless null, it is a space */
    bool drops_first_marks; /* but nothing in the first token */
    bool reads_byte_names, unspells_bytes;
    uint32_t stripped_spaces;  /* from the start of the text */
    bool strips_after_control; /* and again after a control token */
} decoder_rules;

/* Its strings are static, or borrowed from `description`. */
typedef struct pipeline {
    step steps[MAX_STEPS];
    size_t step_count, normalizer_count; /* the normalizers come first */
    model_rules model;
    decoder_rules decoder;
    bool adds_bos; /* where the file does not say */
    char *charsmap;
    size_t charsmap_bytes;
    json_t *description;
} pipeline;

/* pipeline.c */

/* Each fills a zeroed pipeline; free it even after a failure. A description has the "normalizer",
 * "pre_tokenizer" and "decoder" of tokenizer.json, and a "model" without its tokens. `name` starts
 * the messages. */
tenon_status pipeline_read(pipeline *to, json_t *description, const char *name, tenon_error *error);
void pipeline_free(pipeline *owned);

/* presets.c */

/* The pipeline that GGUF's own keys imply. */
tenon_status pipeline_from_keys(pipeline *to, const tenon_gguf *gguf, tenon_error *error);
/* The tokenizer.ggml.pre that cuts and merges as this does, or null. */
const char *preset_name(const pipeline *of);

extern const char qwen2_pattern[];
#define BYTE_LEVEL_PATTERN                                                                         \
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"
#define DIGIT_PATTERN "[\\p{N}\\x{11de0}-\\x{11de9}\\x{16ff4}-\\x{16ff6}]"
#define PUNCTUATION_PATTERN "[!-/:-@\\[-`{-~\\x{166d}\\x{111c9}]|\\p{P}" NOT_AFTER_8

/* These append BERT's steps. The first needs room for six, and the second for two. */
enum { BERT_CLEANS = 1, BERT_SPACES_CHINESE = 2, BERT_STRIPS_ACCENTS = 4, BERT_LOWERS = 8 };
void add_bert_normalizer(pipeline *to, int options);
void add_bert_pre_tokenizer(pipeline *to);

#endif
