/* Text to tokens and back, with the vocabulary of a GGUF file. Text is any bytes with a length: it
 * need not be UTF-8, and a zero byte does not end it.
 *
 * A tokenizer never changes once made, so any number of threads may use it at once. */
#ifndef TENON_MODELS_TOKENIZER_H
#define TENON_MODELS_TOKENIZER_H

#include <tenon/models/gguf.h>

/* A vocabulary or a text beyond one of these is refused. */
#define TENON_TOKENIZER_MAX_TOKENS 1048576u
#define TENON_TOKENIZER_MAX_MERGES 2097152u
#define TENON_TOKENIZER_MAX_TOKEN_BYTES 4096u
#define TENON_TOKENIZER_MAX_VOCABULARY_BYTES 33554432u /* all tokens together */
#define TENON_TOKENIZER_MAX_TEXT_BYTES 536870912u      /* in one call */

#define TENON_NO_TOKEN (-1)

typedef struct tenon_tokenizer tenon_tokenizer;

typedef struct tenon_tokenizer_summary {
    uint32_t size;
    uint32_t token_count;
    int32_t bos; /* or TENON_NO_TOKEN */
    int32_t eos; /* or TENON_NO_TOKEN */
    int32_t adds_bos;
} tenon_tokenizer_summary;

/* Copies what it needs, so `gguf` may be closed afterwards. A file without a vocabulary is
 * TENON_NOT_FOUND; an unknown tokenizer model or pre-tokenizer is TENON_UNSUPPORTED, and named. */
TENON_API tenon_status tenon_tokenizer_create(const tenon_gguf *gguf, tenon_tokenizer **tokenizer,
                                              tenon_error *error);
/* Accepts null. */
TENON_API void tenon_tokenizer_destroy(tenon_tokenizer *tokenizer);
/* The tokenizer owns the result. */
TENON_API const tenon_tokenizer_summary *tenon_tokenizer_describe(const tenon_tokenizer *tokenizer);
/* Non-zero if generation should stop at `token`: it ends the text, a turn or a message. */
TENON_API int32_t tenon_tokenizer_ends_turn(const tenon_tokenizer *tokenizer, int32_t token);

enum {
    /* Start with BOS if the file asks for it and the text does not already spell it. */
    TENON_TOKENIZE_BOS = 1,
    /* Text that spells a control token, such as <|im_end|>, becomes that token. */
    TENON_TOKENIZE_SPECIAL = 2,
    /* 1.1. End with the separator, such as [SEP], if the file names one: as an encoder needs. */
    TENON_TOKENIZE_SEPARATOR = 4
};

/* The caller frees `*tokens` with tenon_tokens_free; it may be null when `*count` is 0. Text
 * that the vocabulary cannot express is dropped or becomes the unknown token, as in the model's own
 * tokenizer. */
TENON_API tenon_status tenon_tokenize(const tenon_tokenizer *tokenizer, const char *text,
                                      uint64_t bytes, uint32_t flags, int32_t **tokens,
                                      uint64_t *count, tenon_error *error);
/* Accepts null. */
TENON_API void tenon_tokens_free(int32_t *tokens);

/* Turns tokens into text one by one, never cutting a UTF-8 character. One thread at a time uses it,
 * and its tokenizer must outlive it. */
typedef struct tenon_detokenizer tenon_detokenizer;

enum {
    /* Spell control tokens out; otherwise they give no text. */
    TENON_DETOKENIZE_SPECIAL = 1,
    /* The tokens continue a text, so the first keeps its leading space. Otherwise the space that
     * SentencePiece puts before a text is taken off again. */
    TENON_DETOKENIZE_CONTINUE = 2,
    /* 1.1. Spell out the control tokens that mark reasoning, such as [THINK]. */
    TENON_DETOKENIZE_REASONING = 4
};

TENON_API tenon_status tenon_detokenizer_create(const tenon_tokenizer *tokenizer, uint32_t flags,
                                                tenon_detokenizer **stream, tenon_error *error);
/* Accepts null. */
TENON_API void tenon_detokenizer_destroy(tenon_detokenizer *stream);
/* Gives the text that is now whole, which may be none; bytes that can never be UTF-8 pass through.
 * The stream owns `*text` until its next call. TENON_OUT_OF_RANGE for an unknown token. */
TENON_API tenon_status tenon_detokenizer_push(tenon_detokenizer *stream, int32_t token,
                                              const char **text, uint64_t *bytes,
                                              tenon_error *error);
/* Gives the bytes still held back, at most three, in the same way. */
TENON_API void tenon_detokenizer_flush(tenon_detokenizer *stream, const char **text,
                                       uint64_t *bytes);

#endif
