/* The tokens of a GGUF file as plain bytes, and the ways to look them up. */
#ifndef MODELS_TEXT_VOCABULARY_H
#define MODELS_TEXT_VOCABULARY_H

#include "keys.h"
#include "literals.h"

#include <tenon/models/tokenizer.h>

typedef struct token_entry {
    uint32_t offset; /* in the vocabulary's `bytes` */
    uint16_t length;
    uint8_t type; /* TOKEN_*; an unknown token counts as a control token */
    bool ends_turn;
    float score;
} token_entry;

typedef struct merge_rule {
    int32_t left;
    int32_t right;
    int32_t result;
    uint32_t rank; /* from 1; 0 in a free slot */
} merge_rule;

typedef struct vocabulary {
    bool is_sentencepiece; /* otherwise byte-level; set before loading */
    uint32_t count;
    token_entry *tokens;
    char *bytes;
    int32_t bos;
    int32_t eos;
    int32_t byte_tokens[256];

    /* Two hash tables. Seeded by an address, so that a file cannot plan its collisions. */
    int32_t *normal_slots;
    size_t normal_mask;
    merge_rule *merge_slots; /* null if pairs are ranked by score */
    size_t merge_mask;

    literal_set controls;
    literal_set user_defined;
    bool joins_words; /* some normal token has a space after another byte */
} vocabulary;

typedef struct vocabulary_size {
    uint64_t tokens;
    uint64_t merges;
    uint64_t longest; /* of the tokens' spellings */
    uint64_t bytes;   /* of all of them */
} vocabulary_size;

static inline void vocabulary_size_add(vocabulary_size *size, uint64_t spelling_bytes) {
    size->longest = spelling_bytes > size->longest ? spelling_bytes : size->longest;
    size->bytes += spelling_bytes;
}

/* Refuses a size beyond the limits of tokenizer.h. */
tenon_status vocabulary_check_size(const vocabulary_size *size, const char *path,
                                   tenon_error *error);

/* Free it even after a failure. */
tenon_status vocabulary_load(vocabulary *vocab, const tenon_gguf *gguf, tenon_error *error);
void vocabulary_free(vocabulary *vocab);

static inline span vocabulary_text(const vocabulary *vocab, int32_t token) {
    return (span){vocab->bytes + vocab->tokens[token].offset, vocab->tokens[token].length};
}

/* The normal token with these bytes, or TENON_NO_TOKEN. */
int32_t vocabulary_find(const vocabulary *vocab, span text);
/* Null if the two do not merge. */
const merge_rule *vocabulary_find_merge(const vocabulary *vocab, int32_t left, int32_t right);

/* Turns each SPACE_MARK into a space and gives the new length. `to` holds the text's length. */
size_t unmark_spaces(span text, char *to);
/* The byte of a spelling such as <0x0A>, or -1. */
int byte_named_by(span spelling);

/* `index` is within the array. */
static inline tenon_gguf_value element_at(const tenon_gguf_value *list, uint64_t index) {
    tenon_gguf_value element = TENON_INIT(tenon_gguf_value);
    (void)tenon_gguf_element(list, index, &element);
    return element;
}

#endif
