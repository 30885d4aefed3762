#include "vocab_file.h"

#include <stdbool.h>
#include <stdlib.h>

enum { MAX_TOKENS = 2048, MAX_MERGES = 32768, MAX_SPELLING = 128 };

tenon_gguf_writer *vocab_writer;
tenon_gguf *vocab_gguf;
tenon_tokenizer *vocab_tokenizer;

static bool is_sentencepiece;
static int token_count;
static int merge_count;
static char texts[MAX_TOKENS][MAX_SPELLING];
static char spellings[MAX_TOKENS][MAX_SPELLING];
static int32_t types[MAX_TOKENS];
static float scores[MAX_TOKENS];
static char *merges[MAX_MERGES];

static bool is_visible(int byte) {
    return (byte >= '!' && byte <= '~') || (byte >= 0xa1 && byte != 0xad);
}

/* GPT-2's alphabet gives each invisible byte the next character from U+0100. */
static char *spell_byte(int byte, char *to) {
    int character = is_visible(byte) ? byte : 0x100;
    for (int lower = 0; !is_visible(byte) && lower < byte; lower++) {
        character += !is_visible(lower);
    }
    if (character >= 0x80) {
        *to++ = (char)(0xc0 | character >> 6);
        character = 0x80 | (character & 0x3f);
    }
    *to++ = (char)character;
    return to;
}

static void spell(const char *text, int32_t type, char *to) {
    for (; *text; text++) {
        if (is_sentencepiece && *text == ' ') {
            to = stpcpy(to, "\u2581");
        } else if (!is_sentencepiece && type == NORMAL) {
            to = spell_byte((uint8_t)*text, to);
        } else {
            *to++ = *text;
        }
    }
    *to = '\0';
}

int32_t vocab_add(const char *text, int32_t type, float score) {
    int32_t id = 0;
    while (id < token_count && (types[id] == BYTE || strcmp(texts[id], text) != 0)) {
        id++;
    }
    token_count += id == token_count;
    if (id == MAX_TOKENS || strlen(text) >= MAX_SPELLING / 3) {
        ck_abort_msg("no room for the token '%s'", text);
    }
    snprintf(texts[id], MAX_SPELLING, "%s", text);
    spell(text, type, spellings[id]);
    types[id] = type;
    scores[id] = score;
    return id;
}

void vocab_merge(const char *left, const char *right) {
    char joined[MAX_SPELLING];
    snprintf(joined, sizeof joined, "%s%s", left, right);
    vocab_add(joined, NORMAL, 0);
    char pair[2][MAX_SPELLING];
    spell(left, NORMAL, pair[0]);
    spell(right, NORMAL, pair[1]);
    if (merge_count == MAX_MERGES ||
        asprintf(&merges[merge_count++], "%s %s", pair[0], pair[1]) < 0) {
        ck_abort_msg("no room for the merge of '%s'", joined);
    }
}

static void begin(const char *model) {
    is_sentencepiece = strcmp(model, "llama") == 0;
    memset(spellings, 0, sizeof spellings);
    for (token_count = 0; token_count < 256; token_count++) {
        snprintf(texts[token_count], MAX_SPELLING, "%c", token_count);
        types[token_count] = is_sentencepiece ? BYTE : NORMAL;
        if (is_sentencepiece) {
            snprintf(spellings[token_count], MAX_SPELLING, "<0x%02X>", token_count);
        } else {
            spell_byte(token_count, spellings[token_count]);
        }
    }
    ASSERT_OK(tenon_gguf_writer_create("vocab.gguf", &vocab_writer, &test_error));
    tenon_gguf_set_string(vocab_writer, "tokenizer.ggml.model", model);
    tenon_gguf_set_u32(vocab_writer, "tokenizer.ggml.bos_token_id", vocab_add("<s>", CONTROL, 0));
    tenon_gguf_set_u32(vocab_writer, "tokenizer.ggml.eos_token_id", vocab_add("</s>", CONTROL, 0));
}

void vocab_byte_level(const char *pretokenizer) {
    begin("gpt2");
    if (pretokenizer) {
        tenon_gguf_set_string(vocab_writer, "tokenizer.ggml.pre", pretokenizer);
    }
}

void vocab_sentencepiece(void) {
    begin("llama");
}

tenon_status vocab_load(void) {
    static const char *list[MAX_TOKENS];
    for (int id = 0; id < token_count; id++) {
        list[id] = spellings[id];
    }
    tenon_gguf_writer *writer = vocab_writer;
    tenon_gguf_set_strings(writer, "tokenizer.ggml.tokens", list, NULL, token_count);
    tenon_gguf_set_array(writer, "tokenizer.ggml.token_type", TENON_GGUF_I32, types, token_count);
    tenon_gguf_set_array(writer, "tokenizer.ggml.scores", TENON_GGUF_F32, scores, token_count);
    tenon_gguf_set_strings(writer, "tokenizer.ggml.merges", (const char *const *)merges, NULL,
                           merge_count);
    ASSERT_OK(tenon_gguf_writer_finish(writer, &test_error));
    tenon_gguf_writer_destroy(writer);
    while (merge_count > 0) {
        free(merges[--merge_count]);
    }
    tenon_tokenizer_destroy(vocab_tokenizer);
    vocab_tokenizer = NULL;
    tenon_gguf_close(vocab_gguf);
    ASSERT_OK(tenon_gguf_open("vocab.gguf", &vocab_gguf, &test_error));
    return tenon_tokenizer_create(vocab_gguf, &vocab_tokenizer, &test_error);
}

const char *vocab_show(int32_t *tokens, uint64_t count, const char *separator) {
    static char shown[2048];
    size_t used = 0;
    shown[0] = '\0';
    for (uint64_t i = 0; i < count && used < sizeof shown; i++) {
        bool is_control = types[tokens[i]] == CONTROL;
        used += snprintf(shown + used, sizeof shown - used, "%s%s%s%s", i > 0 ? separator : "",
                         is_control ? "{" : "", texts[tokens[i]], is_control ? "}" : "");
    }
    tenon_tokens_free(tokens);
    return shown;
}

const char *vocab_cut(const char *text, uint32_t flags) {
    int32_t *tokens;
    uint64_t count;
    ASSERT_OK(
        tenon_tokenize(vocab_tokenizer, text, strlen(text), flags, &tokens, &count, &test_error));
    return vocab_show(tokens, count, "|");
}
