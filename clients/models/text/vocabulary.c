#include "vocabulary.h"

#include "roles.h"

#include <inttypes.h>
#include <math.h>

size_t unmark_spaces(span text, char *to) {
    size_t length = 0;
    for (size_t at = 0; at < text.length; at++) {
        if (span_starts_with(span_from(text, at), SPACE_MARK)) {
            to[length++] = ' ';
            at += strlen(SPACE_MARK) - 1;
        } else {
            to[length++] = text.data[at];
        }
    }
    return length;
}

/* Byte-level vocabularies spell the visible Latin-1 bytes as themselves, and the other 68, in
 * order, as U+0100 onwards. Gives -1 for any other character. */
static int byte_spelled_by(unsigned character) {
    if (character < 0x100) {
        bool visible = character > ' ' && (character < 0x7f || character > 0xa0);
        return visible && character != 0xad ? (int)character : -1;
    }
    int index = (int)character - 0x100;
    return index <= ' ' ? index : index < 67 ? index - 33 + 0x7f : index == 67 ? 0xad : -1;
}

/* Writes the bytes that a normal token's spelling stands for, which are never more. False if no
 * text can produce that spelling. */
static bool unspell(const vocabulary *vocab, span spelling, char *to, size_t *length) {
    if (vocab->is_sentencepiece) {
        *length = unmark_spaces(spelling, to);
        return !memchr(spelling.data, ' ', spelling.length);
    }
    *length = 0;
    while (spelling.length > 0) {
        const uint8_t *at = (const uint8_t *)spelling.data;
        int width = utf8_length(spelling);
        int byte = width == 1   ? byte_spelled_by(at[0])
                   : width == 2 ? byte_spelled_by((at[0] & 0x1fu) << 6 | (at[1] & 0x3fu))
                                : -1;
        if (byte < 0) {
            return false;
        }
        to[(*length)++] = (char)byte;
        spelling = span_from(spelling, (size_t)width);
    }
    return true;
}

int byte_named_by(span spelling) {
    if (spelling.length != 6 || !span_starts_with(spelling, "<0x") || spelling.data[5] != '>') {
        return -1;
    }
    char digits[] = {spelling.data[3], spelling.data[4], 0};
    return strspn(digits, "0123456789ABCDEFabcdef") == 2 ? (int)strtol(digits, NULL, 16) : -1;
}

static size_t slots_for(uint64_t count) {
    size_t slots = 2;
    while (slots < 2 * count) {
        slots *= 2;
    }
    return slots;
}

static uint64_t mix(uint64_t sum, uint64_t value) {
    sum = (sum ^ value) * 0x9e3779b97f4a7c15u;
    return sum ^ sum >> 32;
}

static int32_t *normal_slot(const vocabulary *vocab, span text) {
    uint64_t at = (uintptr_t)vocab->normal_slots;
    for (size_t i = 0; i < text.length; i++) {
        at = mix(at, (uint8_t)text.data[i]);
    }
    for (;; at++) {
        int32_t *slot = &vocab->normal_slots[at & vocab->normal_mask];
        if (*slot == TENON_NO_TOKEN || span_equals(vocabulary_text(vocab, *slot), text)) {
            return slot;
        }
    }
}

static merge_rule *merge_slot(const vocabulary *vocab, int32_t left, int32_t right) {
    uint64_t at = mix(mix((uintptr_t)vocab->merge_slots, (uint32_t)left), (uint32_t)right);
    for (;; at++) {
        merge_rule *slot = &vocab->merge_slots[at & vocab->merge_mask];
        if (slot->rank == 0 || (slot->left == left && slot->right == right)) {
            return slot;
        }
    }
}

int32_t vocabulary_find(const vocabulary *vocab, span text) {
    return *normal_slot(vocab, text);
}

const merge_rule *vocabulary_find_merge(const vocabulary *vocab, int32_t left, int32_t right) {
    const merge_rule *slot = merge_slot(vocab, left, right);
    return slot->rank != 0 ? slot : NULL;
}

static span string_at(const tenon_gguf_value *list, uint64_t index) {
    tenon_gguf_value element = element_at(list, index);
    return (span){element.text, element.count};
}

tenon_status vocabulary_check_size(const vocabulary_size *size, const char *path,
                                   tenon_error *error) {
    const struct {
        uint64_t amount;
        uint32_t limit;
        const char *what;
    } limits[] = {
        {size->tokens, TENON_TOKENIZER_MAX_TOKENS, "tokens"},
        {size->merges, TENON_TOKENIZER_MAX_MERGES, "merges"},
        {size->longest, TENON_TOKENIZER_MAX_TOKEN_BYTES, "bytes in one token"},
        {size->bytes, TENON_TOKENIZER_MAX_VOCABULARY_BYTES, "bytes in its tokens"},
    };
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        if (limits[i].amount > limits[i].limit) {
            return TENON_FAIL(error, TENON_BAD_FILE,
                              "%s: the tokenizer has %" PRIu64 " %s; the limit is %u", path,
                              limits[i].amount, limits[i].what, limits[i].limit);
        }
    }
    return TENON_OK;
}

static tenon_status allocate_tokens(vocabulary *vocab, const tenon_gguf *gguf,
                                    const tenon_gguf_value *spellings, tenon_error *error) {
    const char *path = tenon_gguf_describe(gguf)->path;
    if (spellings->count == 0) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s: " KEY_TOKENS " is empty", path);
    }
    const tenon_gguf_value *merges = tenon_gguf_find(gguf, KEY_MERGES);
    vocabulary_size size = {.tokens = spellings->count, .merges = merges ? merges->count : 0};
    for (uint64_t id = 0; id < spellings->count; id++) {
        vocabulary_size_add(&size, string_at(spellings, id).length);
    }
    tenon_status status = vocabulary_check_size(&size, path, error);
    if (status != TENON_OK) {
        return status;
    }
    vocab->count = (uint32_t)spellings->count;
    vocab->tokens = calloc(vocab->count, sizeof *vocab->tokens);
    vocab->bytes = malloc(size.bytes + 1);
    size_t slots = slots_for(vocab->count);
    vocab->normal_mask = slots - 1;
    vocab->normal_slots = malloc(slots * sizeof *vocab->normal_slots);
    if (!vocab->tokens || !vocab->bytes || !vocab->normal_slots) {
        return TEXT_NO_MEMORY(error);
    }
    memset(vocab->normal_slots, TENON_NO_TOKEN, slots * sizeof *vocab->normal_slots);
    memset(vocab->byte_tokens, TENON_NO_TOKEN, sizeof vocab->byte_tokens);
    return TENON_OK;
}

/* An optional array with an element for each token. */
static tenon_status get_column(const vocabulary *vocab, const tenon_gguf *gguf, const char *key,
                               uint32_t type, const tenon_gguf_value **column, tenon_error *error) {
    if (!tenon_gguf_find(gguf, key)) {
        return TENON_OK;
    }
    tenon_status status = tenon_gguf_get_array(gguf, key, type, column, error);
    if (status == TENON_OK && (*column)->count != vocab->count) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s: %s has %" PRIu64 " entries for %u tokens",
                          tenon_gguf_describe(gguf)->path, key, (*column)->count, vocab->count);
    }
    return status;
}

static void index_normal_token(vocabulary *vocab, int32_t id) {
    span text = vocabulary_text(vocab, id);
    int32_t *slot = normal_slot(vocab, text);
    if (*slot != TENON_NO_TOKEN) {
        return;
    }
    *slot = id;
    if (text.length == 1 && !vocab->is_sentencepiece) {
        vocab->byte_tokens[(uint8_t)text.data[0]] = id;
    }
    for (size_t i = 1; i < text.length; i++) {
        vocab->joins_words |= text.data[i] == ' ' && text.data[i - 1] != ' ';
    }
}

static void store_token(vocabulary *vocab, int32_t id, span spelling, int64_t type) {
    token_entry *entry = &vocab->tokens[id];
    entry->offset = id > 0 ? entry[-1].offset + entry[-1].length : 0;
    entry->type = is_control_token(spelling, type) ? TOKEN_CONTROL : (uint8_t)type;
    char *to = vocab->bytes + entry->offset;
    int byte = vocab->is_sentencepiece ? byte_named_by(spelling) : -1;
    size_t length;
    if (byte >= 0) {
        *to = (char)byte;
        entry->type = TOKEN_BYTE;
        entry->length = 1;
        vocab->byte_tokens[byte] = id;
    } else if (entry->type == TOKEN_NORMAL && unspell(vocab, spelling, to, &length)) {
        entry->length = (uint16_t)length;
        index_normal_token(vocab, id);
    } else if (entry->type == TOKEN_USER_DEFINED && vocab->is_sentencepiece) {
        entry->length = (uint16_t)unmark_spaces(spelling, to);
    } else if (entry->type != TOKEN_UNUSED) {
        memcpy(to, spelling.data, spelling.length);
        entry->length = (uint16_t)spelling.length;
    }
}

static tenon_status read_tokens(vocabulary *vocab, const tenon_gguf *gguf, tenon_error *error) {
    const tenon_gguf_value *spellings;
    const tenon_gguf_value *types = NULL;
    const tenon_gguf_value *scores = NULL;
    tenon_status status =
        tenon_gguf_get_array(gguf, KEY_TOKENS, TENON_GGUF_STRING, &spellings, error);
    if (status == TENON_OK) {
        status = allocate_tokens(vocab, gguf, spellings, error);
    }
    if (status == TENON_OK) {
        status = get_column(vocab, gguf, KEY_TYPES, TENON_GGUF_I32, &types, error);
    }
    if (status == TENON_OK && vocab->is_sentencepiece) {
        status = get_column(vocab, gguf, KEY_SCORES, TENON_GGUF_F32, &scores, error);
    }
    for (uint32_t id = 0; status == TENON_OK && id < vocab->count; id++) {
        int64_t type = types ? element_at(types, id).integer : TOKEN_NORMAL;
        vocab->tokens[id].score = scores ? (float)element_at(scores, id).real : 0;
        if (type < TOKEN_NORMAL || type > TOKEN_BYTE || isnan(vocab->tokens[id].score)) {
            return TENON_FAIL(error, TENON_BAD_FILE,
                              "%s: token %u has an invalid type (%" PRId64 ") or score (%g)",
                              tenon_gguf_describe(gguf)->path, id, type, vocab->tokens[id].score);
        }
        store_token(vocab, (int32_t)id, string_at(spellings, id), type);
    }
    return status;
}

/* Leaves out a rule that involves anything but normal tokens, since it can never apply. */
static void add_merge(vocabulary *vocab, span left, span right, uint32_t rank) {
    char joined[TENON_TOKENIZER_MAX_TOKEN_BYTES];
    size_t split;
    size_t rest;
    if (left.length + right.length > sizeof joined || !unspell(vocab, left, joined, &split) ||
        !unspell(vocab, right, joined + split, &rest)) {
        return;
    }
    span whole = {joined, split + rest};
    merge_rule rule = {vocabulary_find(vocab, span_before(whole, split)),
                       vocabulary_find(vocab, span_from(whole, split)),
                       vocabulary_find(vocab, whole), rank};
    if (rule.left >= 0 && rule.right >= 0 && rule.result >= 0) {
        *merge_slot(vocab, rule.left, rule.right) = rule;
    }
}

static tenon_status read_merges(vocabulary *vocab, const tenon_gguf *gguf, tenon_error *error) {
    const tenon_gguf_value *merges;
    tenon_status status = tenon_gguf_get_array(gguf, KEY_MERGES, TENON_GGUF_STRING, &merges, error);
    if (status != TENON_OK) {
        return status;
    }
    vocab->merge_mask = slots_for(merges->count) - 1;
    vocab->merge_slots = calloc(vocab->merge_mask + 1, sizeof *vocab->merge_slots);
    if (!vocab->merge_slots) {
        return TEXT_NO_MEMORY(error);
    }
    for (uint32_t i = 0; i < merges->count; i++) {
        span pair = string_at(merges, i);
        const char *space = memchr(pair.data, ' ', pair.length);
        if (!space) {
            printable shown = printable_of(pair);
            return TENON_FAIL(error, TENON_BAD_FILE, "%s: merge %u, '%s', is not a pair of tokens",
                              tenon_gguf_describe(gguf)->path, i, shown.text);
        }
        size_t split = (size_t)(space - pair.data);
        add_merge(vocab, span_before(pair, split), span_from(pair, split + 1), i + 1);
    }
    return TENON_OK;
}

static bool collect_literals(const vocabulary *vocab, uint8_t type, literal_set *set) {
    for (int32_t id = 0; id < (int32_t)vocab->count; id++) {
        literal item = {vocabulary_text(vocab, id), id};
        if (vocab->tokens[id].type == type && item.text.length > 0 &&
            !array_append(&set->sorted, &item, 1, sizeof item)) {
            return false;
        }
    }
    literal_set_finish(set);
    return true;
}

tenon_status vocabulary_load(vocabulary *vocab, const tenon_gguf *gguf, tenon_error *error) {
    const tenon_gguf_value *merges = tenon_gguf_find(gguf, KEY_MERGES);
    tenon_status status = read_tokens(vocab, gguf, error);
    if (status == TENON_OK) {
        status = read_token_roles(vocab, gguf, error);
    }
    if (status == TENON_OK && (!vocab->is_sentencepiece || (merges && merges->count > 0))) {
        status = read_merges(vocab, gguf, error);
    }
    if (status == TENON_OK &&
        !(collect_literals(vocab, TOKEN_CONTROL, &vocab->controls) &&
          collect_literals(vocab, TOKEN_USER_DEFINED, &vocab->user_defined))) {
        return TEXT_NO_MEMORY(error);
    }
    /* A tokenizer that lacks a part is damaged, not absent. */
    return status == TENON_NOT_FOUND ? TENON_BAD_FILE : status;
}

void vocabulary_free(vocabulary *vocab) {
    free(vocab->tokens);
    free(vocab->bytes);
    free(vocab->normal_slots);
    free(vocab->merge_slots);
    free(vocab->controls.sorted.items);
    free(vocab->user_defined.sorted.items);
}
