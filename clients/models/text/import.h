/* The tokenizer of a Hugging Face folder, as GGUF metadata. */
#ifndef MODELS_TEXT_IMPORT_H
#define MODELS_TEXT_IMPORT_H

#include <tenon/models/gguf.h>

/* Sets tokenizer.ggml.* and tokenizer.chat_template, with the vocabulary padded to `token_count`,
 * the rows of the model's embedding. A folder with no tokenizer is TENON_NOT_FOUND, and then
 * nothing is set. A tokenizer that a GGUF file cannot describe is TENON_UNSUPPORTED. */
tenon_status import_tokenizer(const char *folder, uint32_t token_count, tenon_gguf_writer *writer,
                              tenon_error *error);

#endif
