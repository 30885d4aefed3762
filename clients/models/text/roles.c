#include "roles.h"

#include <inttypes.h>
#include <strings.h>

bool is_control_token(span spelling, int64_t declared_type) {
    static const char *const mistral_markers[] = {"[INST]", "[/INST]", "[SYSTEM_PROMPT]",
                                                  "[/SYSTEM_PROMPT]", NULL};
    bool has_bars = span_starts_with(spelling, "<|") && span_ends_with(spelling, "|>");
    switch (declared_type) {
    case TOKEN_CONTROL:
    case TOKEN_UNKNOWN:
        return true;
    case TOKEN_USER_DEFINED:
        return has_bars || span_is_one_of(spelling, mistral_markers);
    case TOKEN_NORMAL: /* "<|>" is an operator */
        return has_bars && spelling.data[2] >= 'a' && spelling.data[2] <= 'z';
    default:
        return false;
    }
}

bool marks_reasoning(span spelling) {
    static const char *const words[] = {"think", "thought", "reason", "channel"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        for (size_t at = 0; at + strlen(words[i]) <= spelling.length; at++) {
            if (strncasecmp(spelling.data + at, words[i], strlen(words[i])) == 0) {
                return true;
            }
        }
    }
    /* gpt-oss reasons in one message, and answers in the next. */
    return span_is_one_of(spelling,
                          (const char *const[]){"<|start|>", "<|message|>", "<|end|>", NULL});
}

static tenon_status check_id(const vocabulary *vocab, const tenon_gguf *gguf, const char *key,
                             int64_t id, tenon_error *error) {
    if (id < 0 || id >= vocab->count) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s: %s is %" PRId64 ", but there are %u tokens",
                          tenon_gguf_describe(gguf)->path, key, id, vocab->count);
    }
    return TENON_OK;
}

/* Some writers store -1 in a u32 for "none". */
static tenon_status read_id(const vocabulary *vocab, const tenon_gguf *gguf, const char *key,
                            int32_t *token, tenon_error *error) {
    uint32_t id = UINT32_MAX;
    tenon_status status = TENON_OK;
    if (tenon_gguf_find(gguf, key)) {
        status = tenon_gguf_get_u32(gguf, key, &id, error);
    }
    if (status == TENON_OK && id != UINT32_MAX) {
        status = check_id(vocab, gguf, key, id, error);
        *token = (int32_t)id;
    }
    return status;
}

static tenon_status mark_listed_ends(vocabulary *vocab, const tenon_gguf *gguf,
                                     tenon_error *error) {
    if (!tenon_gguf_find(gguf, KEY_END_TOKENS)) {
        return TENON_OK;
    }
    const tenon_gguf_value *list;
    tenon_status status = tenon_gguf_get_array(gguf, KEY_END_TOKENS, TENON_GGUF_I32, &list, error);
    for (uint64_t i = 0; status == TENON_OK && i < list->count; i++) {
        int64_t id = element_at(list, i).integer;
        status = check_id(vocab, gguf, KEY_END_TOKENS, id, error);
        if (status == TENON_OK) {
            vocab->tokens[id].ends_turn = true;
        }
    }
    return status;
}

/* Where <|return|> ends a turn, as in gpt-oss, <|end|> ends only one of its messages. */
static void mark_named_ends(vocabulary *vocab) {
    static const char *const names[] = {"<|im_end|>",
                                        "<|eot_id|>",
                                        "<|eom_id|>",
                                        "<|endoftext|>",
                                        "<|end_of_text|>",
                                        "</s>",
                                        "<end_of_turn>",
                                        "<EOT>",
                                        "<eos>",
                                        "<turn|>",
                                        "<|return|>",
                                        "<|call|>",
                                        "<end_of_utterance>",
                                        NULL};
    token_entry *end = NULL;
    bool has_return = false;
    for (uint32_t id = 0; id < vocab->count; id++) {
        if (vocab->tokens[id].type == TOKEN_CONTROL) {
            span text = vocabulary_text(vocab, (int32_t)id);
            vocab->tokens[id].ends_turn |= span_is_one_of(text, names);
            has_return |= span_equals(text, span_of("<|return|>"));
            end = span_equals(text, span_of("<|end|>")) ? &vocab->tokens[id] : end;
        }
    }
    if (end) {
        end->ends_turn = !has_return;
    }
}

static int32_t control_token_or_none(const vocabulary *vocab, int32_t id) {
    bool is_control = (uint32_t)id < vocab->count && vocab->tokens[id].type == TOKEN_CONTROL;
    return is_control ? id : TENON_NO_TOKEN;
}

static int32_t first_of_type(const tenon_gguf *gguf, const vocabulary *vocab, int64_t type) {
    const tenon_gguf_value *types = tenon_gguf_find(gguf, KEY_TYPES);
    for (uint32_t id = 0; types && id < vocab->count; id++) {
        if (element_at(types, id).integer == type) {
            return (int32_t)id;
        }
    }
    return TENON_NO_TOKEN;
}

/* Files often give these a number that means nothing, which must not stop them from loading. */
static int32_t optional_id(const vocabulary *vocab, const tenon_gguf *gguf, const char *key,
                           int32_t otherwise) {
    uint32_t id = UINT32_MAX;
    tenon_gguf_get_u32(gguf, key, &id, NULL);
    return id < vocab->count ? (int32_t)id : otherwise;
}

tenon_status read_token_roles(vocabulary *vocab, const tenon_gguf *gguf, const pipeline *rules,
                              tenon_error *error) {
    enum { BOS, EOS, EOT, EOM, ROLES };
    static const char *const keys[ROLES] = {KEY_BOS, KEY_EOS, KEY_EOT, KEY_EOM};
    int32_t ids[ROLES] = {optional_id(vocab, gguf, KEY_CLS, TENON_NO_TOKEN), TENON_NO_TOKEN,
                          TENON_NO_TOKEN, TENON_NO_TOKEN};
    if (!rules->description && rules->model.falls_back_to_bytes &&
        rules->model.kind != MODEL_UNIGRAM) { /* SentencePiece's defaults */
        ids[BOS] = control_token_or_none(vocab, 1);
        ids[EOS] = control_token_or_none(vocab, 2);
    }
    for (int role = 0; role < ROLES; role++) {
        tenon_status status = read_id(vocab, gguf, keys[role], &ids[role], error);
        if (status != TENON_OK) {
            return status;
        }
        if (ids[role] != TENON_NO_TOKEN) {
            token_entry *entry = &vocab->tokens[ids[role]];
            entry->ends_turn |= role != BOS;
            if (entry->type == TOKEN_USER_DEFINED) {
                entry->type = TOKEN_CONTROL;
                entry->flags &= rules->description ? 0xff : ~TOKEN_IS_NORMALIZED;
            }
        }
    }
    vocab->bos = ids[BOS];
    vocab->eos = ids[EOS];
    vocab->unknown =
        optional_id(vocab, gguf, KEY_UNKNOWN, first_of_type(gguf, vocab, TOKEN_UNKNOWN));
    vocab->padding = optional_id(vocab, gguf, KEY_PADDING, TENON_NO_TOKEN);
    vocab->separator = optional_id(vocab, gguf, KEY_SEPARATOR, TENON_NO_TOKEN);
    mark_named_ends(vocab);
    return mark_listed_ends(vocab, gguf, error);
}
