/* The tokens of a GGUF file as it spells them, and the ways to look them up. */
#ifndef MODELS_TEXT_VOCABULARY_H
#define MODELS_TEXT_VOCABULARY_H

#include "array.h"
#include "keys.h"
#include "pipeline.h"

#include <tenon/models/tokenizer.h>

typedef struct token_entry {
    uint32_t offset; /* in the vocabulary's `bytes` */
    uint16_t length;
    uint8_t type;  /* TOKEN_*; an unknown token counts as a control token */
    uint8_t flags; /* TOKEN_IS_* and the like */
    bool ends_turn;
    double score;
} token_entry;

typedef struct merge_rule {
    int32_t left;
    int32_t right;
    int32_t result;
    uint32_t rank; /* from 1; 0 in a free slot */
} merge_rule;

typedef struct vocabulary {
    uint32_t count;
    token_entry *tokens;
    char *bytes;
    int32_t bos, eos, unknown, padding, separator;
    int32_t byte_tokens[256]; /* those spelled <0x0A> */

    /* Two hash tables. Seeded by an address, so that a file cannot plan its collisions. */
    int32_t *piece_slots;
    size_t piece_mask;
    merge_rule *merge_slots; /* null unless the model has merges */
    size_t merge_mask;

    size_t longest_piece;
    double lowest_score;
    bool joins_words; /* some piece has a SPACE_MARK after another character */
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
tenon_status vocabulary_load(vocabulary *vocab, const tenon_gguf *gguf, const pipeline *rules,
                             tenon_error *error);
void vocabulary_free(vocabulary *vocab);

static inline span vocabulary_text(const vocabulary *vocab, int32_t token) {
    return (span){vocab->bytes + vocab->tokens[token].offset, vocab->tokens[token].length};
}

/* Plain text never gives a control token, unless that is the only way to write a character. */
static inline bool is_barred_from_text(const vocabulary *vocab, int32_t token) {
    span text = vocabulary_text(vocab, token);
    return vocab->tokens[token].type == TOKEN_CONTROL && utf8_length(text) != (int)text.length;
}

/* The piece with these bytes, or TENON_NO_TOKEN. */
int32_t vocabulary_find(const vocabulary *vocab, span text);

/* For trying each start of a text in turn: the hash of `more` after what gave `hash`, which is
 * vocabulary_seed for nothing; and the piece that is `mark` and then `text`, given their hash. */
static inline uint64_t vocabulary_seed(const vocabulary *vocab) {
    return (uintptr_t)vocab->piece_slots;
}
uint64_t vocabulary_hash(uint64_t hash, span more);
int32_t vocabulary_find_hashed(const vocabulary *vocab, uint64_t hash, span mark, span text);

/* Null if the two do not merge. */
const merge_rule *vocabulary_find_merge(const vocabulary *vocab, int32_t left, int32_t right);

/* The byte of a spelling such as <0x0A>, or -1. */
int byte_named_by(span spelling);

/* `index` is within the array. */
static inline tenon_gguf_value element_at(const tenon_gguf_value *list, uint64_t index) {
    tenon_gguf_value element = TENON_INIT(tenon_gguf_value);
    (void)tenon_gguf_element(list, index, &element);
    return element;
}

/* An absent key leaves the default in `flag`. */
static inline tenon_status read_flag(const tenon_gguf *gguf, const char *key, bool *flag,
                                     tenon_error *error) {
    int32_t value = *flag;
    tenon_status status =
        tenon_gguf_find(gguf, key) ? tenon_gguf_get_bool(gguf, key, &value, error) : TENON_OK;
    *flag = value;
    return status;
}

#endif
