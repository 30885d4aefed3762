#include "vocabulary.h"

#include "roles.h"
#include "support/failure.h"

#include <inttypes.h>
#include <math.h>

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

uint64_t vocabulary_hash(uint64_t hash, span more) {
    for (size_t i = 0; i < more.length; i++) {
        hash = mix(hash, (uint8_t)more.data[i]);
    }
    return hash;
}

static int32_t *piece_slot(const vocabulary *vocab, uint64_t hash, span mark, span text) {
    for (;; hash++) {
        int32_t *slot = &vocab->piece_slots[hash & vocab->piece_mask];
        if (*slot == TENON_NO_TOKEN) {
            return slot;
        }
        span held = vocabulary_text(vocab, *slot);
        if (held.length == mark.length + text.length &&
            span_equals(span_from(held, mark.length), text) &&
            span_equals(span_before(held, mark.length), mark)) {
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
    return *piece_slot(vocab, vocabulary_hash(vocabulary_seed(vocab), text), span_of(""), text);
}

int32_t vocabulary_find_hashed(const vocabulary *vocab, uint64_t hash, span mark, span text) {
    return *piece_slot(vocab, hash, mark, text);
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
    vocab->piece_mask = slots - 1;
    vocab->piece_slots = malloc(slots * sizeof *vocab->piece_slots);
    if (!vocab->tokens || !vocab->bytes || !vocab->piece_slots) {
        return TEXT_NO_MEMORY(error);
    }
    memset(vocab->piece_slots, TENON_NO_TOKEN, slots * sizeof *vocab->piece_slots);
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

static void index_piece(vocabulary *vocab, int32_t id, bool keeps_first) {
    span text = vocabulary_text(vocab, id);
    int32_t *slot =
        piece_slot(vocab, vocabulary_hash(vocabulary_seed(vocab), text), span_of(""), text);
    *slot = *slot != TENON_NO_TOKEN && keeps_first ? *slot : id;
    vocab->longest_piece = text.length > vocab->longest_piece ? text.length : vocab->longest_piece;
    vocab->lowest_score = fmin(vocab->lowest_score, vocab->tokens[id].score);
    for (size_t i = 1; i < text.length; i++) {
        vocab->joins_words |= span_starts_with(span_from(text, i), SPACE_MARK) &&
                              !span_ends_with(span_before(text, i), SPACE_MARK);
    }
}

/* For a file that has only the types. An added token of one character may be a byte's spelling. */
static uint8_t implied_flags(const pipeline *rules, span spelling, uint8_t type) {
    bool may_be_byte = rules->decoder.unspells_bytes && spelling.length > 0 &&
                       utf8_length(spelling) == (int)spelling.length;
    switch (type) {
    case TOKEN_NORMAL:
        return TOKEN_IS_PIECE;
    case TOKEN_CONTROL:
        return TOKEN_IS_ADDED | may_be_byte * TOKEN_IS_PIECE;
    case TOKEN_USER_DEFINED:
        return TOKEN_IS_ADDED | TOKEN_IS_NORMALIZED | may_be_byte * TOKEN_IS_PIECE;
    default:
        return 0;
    }
}

/* `flags` is negative if the file has none. */
static void store_token(vocabulary *vocab, const pipeline *rules, int32_t id, span spelling,
                        int64_t type, int64_t flags) {
    token_entry *entry = &vocab->tokens[id];
    entry->offset = id > 0 ? entry[-1].offset + entry[-1].length : 0;
    entry->length = type == TOKEN_UNUSED ? 0 : (uint16_t)spelling.length;
    memcpy(vocab->bytes + entry->offset, spelling.data, entry->length);
    bool trusts_type = flags >= 0 && !(flags & TOKEN_IS_ADDED) && type == TOKEN_NORMAL;
    entry->type = !trusts_type && is_control_token(spelling, type) ? TOKEN_CONTROL : (uint8_t)type;
    int byte = rules->model.falls_back_to_bytes ? byte_named_by(spelling) : -1;
    if (byte >= 0 && (flags < 0 || flags & TOKEN_IS_PIECE || type == TOKEN_BYTE)) {
        vocab->byte_tokens[byte] = id;
        entry->type = flags < 0 ? TOKEN_BYTE : entry->type;
    }
    entry->flags = flags >= 0 ? (uint8_t)flags : implied_flags(rules, spelling, entry->type);
    if (entry->flags & TOKEN_IS_PIECE && entry->length > 0) {
        index_piece(vocab, id, !rules->description);
    }
}

static tenon_status read_tokens(vocabulary *vocab, const tenon_gguf *gguf, const pipeline *rules,
                                tenon_error *error) {
    const tenon_gguf_value *spellings, *types = NULL, *scores = NULL, *flags = NULL;
    TRY(tenon_gguf_get_array(gguf, KEY_TOKENS, TENON_GGUF_STRING, &spellings, error));
    TRY(allocate_tokens(vocab, gguf, spellings, error));
    TRY(get_column(vocab, gguf, KEY_TYPES, TENON_GGUF_I32, &types, error));
    TRY(get_column(vocab, gguf, KEY_FLAGS, TENON_GGUF_U8, &flags, error));
    if (rules->model.kind == MODEL_SCORED_PAIRS || rules->model.kind == MODEL_UNIGRAM) {
        TRY(get_column(vocab, gguf, KEY_SCORES, TENON_GGUF_F32, &scores, error));
        TRY(get_column(vocab, gguf, KEY_EXACT_SCORES, TENON_GGUF_F64, &scores, error));
    }
    vocab->lowest_score = INFINITY;
    for (uint32_t id = 0; id < vocab->count; id++) {
        int64_t type = types ? element_at(types, id).integer : TOKEN_NORMAL;
        vocab->tokens[id].score = scores ? element_at(scores, id).real : 0;
        if (type < TOKEN_NORMAL || type > TOKEN_BYTE || isnan(vocab->tokens[id].score)) {
            return TENON_FAIL(error, TENON_BAD_FILE,
                              "%s: token %u has an invalid type (%" PRId64 ") or score (%g)",
                              tenon_gguf_describe(gguf)->path, id, type, vocab->tokens[id].score);
        }
        store_token(vocab, rules, (int32_t)id, string_at(spellings, id), type,
                    flags ? (uint8_t)element_at(flags, id).integer : -1);
    }
    return TENON_OK;
}

/* Leaves out a rule that involves anything but pieces, since it can never apply. */
static void add_merge(vocabulary *vocab, span left, span right, uint32_t rank) {
    uint64_t hash = vocabulary_hash(vocabulary_seed(vocab), left);
    merge_rule rule = {
        vocabulary_find_hashed(vocab, hash, span_of(""), left), vocabulary_find(vocab, right),
        vocabulary_find_hashed(vocab, vocabulary_hash(hash, right), left, right), rank};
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

tenon_status vocabulary_load(vocabulary *vocab, const tenon_gguf *gguf, const pipeline *rules,
                             tenon_error *error) {
    tenon_status status = read_tokens(vocab, gguf, rules, error);
    status = status ? status : read_token_roles(vocab, gguf, rules, error);
    if (status == TENON_OK && rules->model.kind == MODEL_MERGES) {
        status = read_merges(vocab, gguf, error);
    }
    /* A tokenizer that lacks a part is damaged, not absent. */
    return status == TENON_NOT_FOUND ? TENON_BAD_FILE : status;
}

void vocabulary_free(vocabulary *vocab) {
    free(vocab->tokens);
    free(vocab->bytes);
    free(vocab->piece_slots);
    free(vocab->merge_slots);
}
