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
#define KEY_SQUEEZES_SPACES "tokenizer.ggml.remove_extra_whitespaces"
#define KEY_CHARSMAP "tokenizer.ggml.precompiled_charsmap"
#define KEY_NFC "tokenizer.ggml.normalizer.nfc"
#define KEY_LOWERCASE "tokenizer.ggml.normalizer.lowercase"
#define KEY_STRIP_ACCENTS "tokenizer.ggml.normalizer.strip_accents"
#define KEY_CLS "tokenizer.ggml.cls_token_id"
#define KEY_SEPARATOR "tokenizer.ggml.seperator_token_id" /* so spelt */
#define KEY_CHAT_TEMPLATE "tokenizer.chat_template"
#define KEY_TOOL_TEMPLATE "tokenizer.chat_template.tool_use"

/* Facts for which GGUF has no key. Other readers ignore these. */
#define KEY_END_TOKENS "tokenizer.tenon.end_token_ids"
#define KEY_SPACE_AFTER_CONTROL "tokenizer.tenon.space_after_control"
#define KEY_SPACE_IF_MISSING "tokenizer.tenon.space_if_missing"
#define KEY_NAMED_TOKENS "tokenizer.tenon.named_tokens"
#define KEY_PIPELINE "tokenizer.tenon.pipeline"
#define KEY_FLAGS "tokenizer.tenon.token_flags"
#define KEY_EXACT_SCORES "tokenizer.tenon.scores"
#define KEY_LONGEST_TEXT "tokenizer.tenon.longest_text"

/* Values of KEY_MODEL. The last is for a pipeline that no other reader would run rightly. */
#define NAME_BYTE_LEVEL "gpt2"
#define NAME_SENTENCEPIECE "llama"
#define NAME_UNIGRAM "t5"
#define NAME_WORDPIECE "bert"
#define NAME_PIPELINE "tenon"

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

/* The bits in KEY_FLAGS. */
enum {
    TOKEN_IS_PIECE = 1, /* the model knows it */
    TOKEN_IS_ADDED = 2, /* it is cut out of the text first, by the rules below */
    TOKEN_IS_NORMALIZED = 4,
    TOKEN_STRIPS_LEFT = 8,
    TOKEN_STRIPS_RIGHT = 16,
    TOKEN_IS_SINGLE_WORD = 32
};

#endif
