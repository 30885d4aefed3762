/* Makes small vocabulary-only GGUF files in the working directory, and shows how they cut text. */
#ifndef TESTS_VOCAB_FILE_H
#define TESTS_VOCAB_FILE_H

#include "support/scratch.h"

#include <tenon/models/tokenizer.h>

enum { NORMAL = 1, UNKNOWN = 2, CONTROL = 3, USER_DEFINED = 4, UNUSED = 5, BYTE = 6 };

/* Each starts a vocabulary in which token n is byte n, 256 is <s> and 257 is </s>. */
void vocab_byte_level(const char *pretokenizer);
void vocab_sentencepiece(void);
enum { VOCAB_BOS = 256, VOCAB_EOS = 257 };

/* Takes plain text, and gives the id of its token; one that is there already changes its type. */
int32_t vocab_add(const char *text, int32_t type, float score);
/* Adds the rule, after all earlier ones, and its result. */
void vocab_merge(const char *left, const char *right);
/* For further keys, until the file is loaded. Tokens, types, scores and merges are set last. */
extern tenon_gguf_writer *vocab_writer;

tenon_status vocab_load(void);
extern tenon_gguf *vocab_gguf;
extern tenon_tokenizer *vocab_tokenizer;

/* The texts of tokens with `separator` between them, and each control token in braces. Frees
 * `tokens`; the result lasts until the next call. */
const char *vocab_show(int32_t *tokens, uint64_t count, const char *separator);
/* The same for the tokens of a text, with "|" between them. */
const char *vocab_cut(const char *text, uint32_t flags);

#endif
