/* A tokenizer on its way from a Hugging Face folder to GGUF metadata. */
#ifndef MODELS_TEXT_IMPORTED_H
#define MODELS_TEXT_IMPORTED_H

#include "support/failure.h"
#include "support/json.h"
#include "vocabulary.h"

enum {
    TOKENIZER,
    TOKENIZER_CONFIG,
    SPECIAL_TOKENS,
    ADDED_TOKENS,
    GENERATION_CONFIG,
    MODEL_CONFIG,
    VOCAB,
    JSON_FILES
};
enum { SENTENCEPIECE, MERGES, TEMPLATE, TOOL_TEMPLATE, OTHER_FILES };

typedef struct imported {
    const char *folder;
    /* Any of these may be absent, and is then null or zeroed. */
    json_t *json[JSON_FILES];
    mapping files[OTHER_FILES];

    /* Each has `count` entries. Spellings are borrowed from the folder's open files; an id that
     * has none is null. */
    uint32_t count;
    const char **spellings;
    uint64_t *lengths;
    int32_t *types;
    uint8_t *flags;
    double *scores;
    json_t *ids;      /* by spelling */
    uint32_t next_id; /* for an added token that is new */
    char *respelt;    /* holds the spellings that write_wordpiece has changed */

    array merge_bytes;   /* "left right", one after another */
    array merge_lengths; /* of uint64_t */

    /* Of a tokenizer.model, only the kind of its model, and the three settings after it. */
    pipeline rules;
    bool prepends_space, squeezes_spaces;
    span charsmap;
} imported;

extern const char *const json_names[JSON_FILES];

static inline void imported_set(imported *to, uint32_t id, span spelling, int32_t type) {
    to->spellings[id] = spelling.data;
    to->lengths[id] = spelling.length;
    to->types[id] = type;
}

static inline span text_of(const mapping *file) {
    return span_from((span){(const char *)file->bytes, file->size}, mapping_text_start(file));
}

/* import_model.c */

/* Enters a token in `ids`. False if memory is short. */
bool imported_name(imported *to, span spelling, uint32_t id);
/* -1 if there is none. */
int64_t imported_id(const imported *from, span spelling);
/* Whether transformers would use the class of this name, with or without "Fast". */
bool has_class(const imported *from, const char *name);
/* The pipeline, tokens and merges of tokenizer.json, or of vocab.json and merges.txt. */
tenon_status import_model(imported *to, tenon_error *error);

/* import_sentencepiece.c: the tokens, scores and rules of tokenizer.model. */
tenon_status import_sentencepiece(imported *to, const mapping *file, tenon_error *error);

/* import_wordpiece.c */

/* Whether it is an encoder's, and GGUF's own keys describe it exactly. */
bool is_usual_wordpiece(const imported *from);
/* Writes those keys, and spells the pieces as they imply. */
tenon_status write_wordpiece(imported *from, tenon_gguf_writer *writer, tenon_error *error);

/* import_added.c */

tenon_status import_added_tokens(imported *to, tenon_error *error);
/* The spelling that the settings give a role such as "bos_token"; empty if none. */
span role_spelling(const imported *from, const char *role);
/* An object of the spellings that templates know by name, or null if memory is short. */
json_t *named_tokens(const imported *from);
/* Fails unless `id` is a whole number. It may be out of range, since -1 often says "none". */
tenon_status check_id(const imported *from, int file, const char *name, const json_t *id,
                      tenon_error *error);

#endif
