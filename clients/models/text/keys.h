/* How a GGUF file describes a tokenizer. */
#ifndef MODELS_TEXT_KEYS_H
#define MODELS_TEXT_KEYS_H

#define KEY_MODEL "tokenizer.ggml.model"
#define KEY_PRE "tokenizer.ggml.pre"
#define KEY_TOKENS "tokenizer.ggml.tokens"
#define KEY_TYPES "tokenizer.ggml.token_type"
#define KEY_SCORES "tokenizer.ggml.scores"
#define KEY_MERGES "tokenizer.ggml.merges"
#define KEY_BOS "tokenizer.ggml.bos_token_id"
#define KEY_EOS "tokenizer.ggml.eos_token_id"
#define KEY_EOT "tokenizer.ggml.eot_token_id"
#define KEY_EOM "tokenizer.ggml.eom_token_id"
#define KEY_UNKNOWN "tokenizer.ggml.unknown_token_id"
#define KEY_PADDING "tokenizer.ggml.padding_token_id"
#define KEY_ADD_BOS "tokenizer.ggml.add_bos_token"
#define KEY_SPACE_PREFIX "tokenizer.ggml.add_space_prefix"
#define KEY_CHAT_TEMPLATE "tokenizer.chat_template"

/* Two facts for which GGUF has no key. Other readers ignore these. */
#define KEY_END_TOKENS "tokenizer.tenon.end_token_ids"
#define KEY_SPACE_AFTER_CONTROL "tokenizer.tenon.space_after_control"

#define MODEL_BYTE_LEVEL "gpt2"
#define MODEL_SENTENCEPIECE "llama"

/* How SentencePiece spells a space. */
#define SPACE_MARK "\u2581"

/* The numbers in KEY_TYPES, which are also SentencePiece's. */
enum {
    TOKEN_NORMAL = 1,
    TOKEN_UNKNOWN = 2,
    TOKEN_CONTROL = 3,
    TOKEN_USER_DEFINED = 4,
    TOKEN_UNUSED = 5,
    TOKEN_BYTE = 6
};

#endif
