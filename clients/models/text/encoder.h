/* A loaded tokenizer, and one call's work of turning text into its tokens. */
#ifndef MODELS_TEXT_ENCODER_H
#define MODELS_TEXT_ENCODER_H

#include "merger.h"
#include "pretokenizer.h"

struct tenon_tokenizer {
    tenon_tokenizer_summary summary;
    vocabulary vocab;
    /* Byte-level BPE only. */
    pcre2_code *word_pattern;
    bool ignores_merges;
    /* SentencePiece only: a space goes before the text, and before text after a control token. */
    bool space_at_start;
    bool space_after_control;
};

/* It remembers its first failure; later calls then do nothing. */
typedef struct encoder {
    const tenon_tokenizer *tokenizer;
    tenon_status status;
    tenon_error *error;
    array tokens;
    array spaced; /* the text as SentencePiece sees it */
    merger scratch;
    word_splitter splitter;
    span text; /* being encoded, for messages */
} encoder;

/* Refuses the text of one call if it is beyond the limit. */
tenon_status check_text_size(uint64_t bytes, tenon_error *error);

void encoder_start(encoder *work, const tenon_tokenizer *tokenizer, tenon_error *error);
void encode_token(encoder *work, int32_t token);
/* Yields no control token. Empty text yields nothing, even with `add_space`. */
void encode_text(encoder *work, span text, bool add_space);
/* Releases the encoder and, if all went well, hands over its tokens. */
tenon_status encoder_finish(encoder *work, int32_t **tokens, uint64_t *count);

#endif
