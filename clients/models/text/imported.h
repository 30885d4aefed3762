/* A tokenizer on its way from a Hugging Face folder to GGUF metadata. */
#ifndef MODELS_TEXT_IMPORTED_H
#define MODELS_TEXT_IMPORTED_H

#include "array.h"
#include "gguf/mapping.h"
#include "keys.h"
#include "pretokenizer.h"
#include "support/failure.h"

#include <jansson.h>

typedef struct imported {
    const char *folder;
    /* Each has `count` entries. Spellings are borrowed from the folder's open files; an id that
     * has none is null. */
    uint32_t count;
    const char **spellings;
    uint64_t *lengths;
    int32_t *types;
    float *scores;

    array merge_bytes;   /* "left right", one after another */
    array merge_lengths; /* of uint64_t */

    const pretokenizer *pre; /* null for SentencePiece */
    bool space_at_start;
    bool space_after_control;
    bool adds_bos;
    span bos_spelling; /* of the token that tokenizer.json puts first; may be empty */
} imported;

static inline void imported_set(imported *to, uint32_t id, span spelling, int32_t type) {
    to->spellings[id] = spelling.data;
    to->lengths[id] = spelling.length;
    to->types[id] = type;
}

/* Empty for anything but a string. */
static inline span json_span(const json_t *value) {
    return json_is_string(value) ? (span){json_string_value(value), json_string_length(value)}
                                 : span_of("");
}

/* A whole number below `count`, or else -1. */
static inline int64_t json_id(const json_t *value, uint32_t count) {
    double id = json_is_number(value) ? json_number_value(value) : -1;
    return id >= 0 && id < count && id == (uint32_t)id ? (int64_t)id : -1;
}

/* import_steps.c: the steps that tokenizer.json puts around its model. */

bool has_byte_level_step(const json_t *tokenizer);
/* Sets `pre`, or the rules for spaces; refuses steps that GGUF cannot describe. */
tenon_status import_steps(imported *to, const json_t *tokenizer, tenon_error *error);
/* Sets `adds_bos` and `bos_spelling`. */
void import_post_processor(imported *to, const json_t *tokenizer);
/* Whether a Metaspace step puts a space before the text's first part only. */
bool spaces_first_part_only(const json_t *tokenizer);

/* import_bpe.c: the tokens and merges of tokenizer.json. */
tenon_status import_bpe(imported *to, json_t *tokenizer, tenon_error *error);

/* import_sentencepiece.c: the tokens, scores and space rule of tokenizer.model. */
tenon_status import_sentencepiece(imported *to, const mapping *file, tenon_error *error);

#endif
