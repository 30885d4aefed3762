/* A loaded tokenizer, and the work of turning text into its tokens. */
#ifndef MODELS_TEXT_ENCODER_H
#define MODELS_TEXT_ENCODER_H

#include "literals.h"
#include "pattern.h"
#include "vocabulary.h"

struct tenon_tokenizer {
    tenon_tokenizer_summary summary;
    vocabulary vocab;
    pipeline rules;
    pcre2_code *patterns[MAX_STEPS];
    json_t *named_tokens; /* for templates; null if the file has only the roles */

    /* The added tokens: those that are found before the text is normalized, and after. A chat finds
     * every control token before, while it is known which bytes are a message's. */
    literal_set raw_tokens, normalized_tokens, chat_tokens;
    array normalized_spellings; /* of literal, in the order of the tokens; each owns its text */
};

/* Refuses the text of one call if it is beyond the limit. */
tenon_status check_text_size(uint64_t bytes, tenon_error *error);

typedef struct encoding {
    span text;
    bool finds_controls;
    const uint8_t
        *is_quoted;       /* null, or for a chat the bytes that are never part of a control token */
    bool starts_with_bos; /* unless the text does */
    bool ends_with_separator;
} encoding;

tenon_status encode(const tenon_tokenizer *tokenizer, const encoding *request, int32_t **tokens,
                    uint64_t *count, tenon_error *error);
/* Appends an added token's spelling as the normalizers leave it. */
tenon_status normalize_spelling(const tenon_tokenizer *tokenizer, span spelling, array *to,
                                tenon_error *error);

#endif
