#include "segmenter.h"

static bool add_token(array *to, int32_t token) {
    return token == TENON_NO_TOKEN || array_append(to, &token, 1, sizeof token);
}

static int32_t allowed(const segmenter *s, int32_t token) {
    return s->gives_controls || token == TENON_NO_TOKEN || !is_barred_from_text(s->vocab, token)
               ? token
               : TENON_NO_TOKEN;
}

static bool has_byte_tokens(const segmenter *s, span text) {
    bool has_all = s->rules->falls_back_to_bytes;
    for (size_t i = 0; has_all && i < text.length; i++) {
        has_all = s->vocab->byte_tokens[(uint8_t)text.data[i]] != TENON_NO_TOKEN;
    }
    return has_all;
}

static bool add_byte_tokens(const segmenter *s, array *to, span text) {
    bool fits = true;
    for (size_t i = 0; fits && i < text.length; i++) {
        fits = add_token(to, s->vocab->byte_tokens[(uint8_t)text.data[i]]);
    }
    return fits;
}

/* The tokens of the characters. As in `tokenizers`, an unknown one waits behind byte tokens. */
static bool list_characters(segmenter *s, span word, array *to) {
    bool fits = true, owes_unknown = false;
    for (size_t at = 0, next = 0; fits && at < word.length; at = next) {
        utf8_next(word, &next);
        span character = {word.data + at, next - at};
        int32_t token = vocabulary_find(s->vocab, character);
        if (token == TENON_NO_TOKEN && has_byte_tokens(s, character)) {
            fits = add_byte_tokens(s, to, character);
            continue;
        }
        bool pays = owes_unknown && (token != TENON_NO_TOKEN || !s->rules->fuses_unknown);
        fits = (!pays || add_token(to, s->rules->unknown)) && add_token(to, token);
        owes_unknown = token == TENON_NO_TOKEN;
    }
    return fits && (!owes_unknown || add_token(to, s->rules->unknown));
}

static bool merge_by_rank(segmenter *s, span word) {
    int32_t whole =
        s->rules->ignores_merges ? allowed(s, vocabulary_find(s->vocab, word)) : TENON_NO_TOKEN;
    if (whole != TENON_NO_TOKEN) {
        return add_token(&s->tokens, whole);
    }
    size_t first = s->tokens.count;
    if (!list_characters(s, word, &s->tokens)) {
        return false;
    }
    size_t count = s->tokens.count - first;
    if (count < 2) {
        return true;
    }
    int32_t *tokens = s->tokens.items;
    const symbol *symbols =
        merge_tokens(&s->pairs, s->vocab, tokens + first, count, s->gives_controls);
    s->tokens.count = first;
    for (size_t at = 0; symbols && at < count; at += symbols[at].length) {
        tokens[s->tokens.count++] = symbols[at].token;
    }
    return symbols;
}

static bool add_unknown_text(segmenter *s, span text, bool follows_unknown) {
    if (has_byte_tokens(s, text)) {
        return add_byte_tokens(s, &s->tokens, text);
    }
    return follows_unknown || add_token(&s->tokens, s->rules->unknown);
}

static bool merge_by_score(segmenter *s, span word) {
    const symbol *symbols = merge_characters(&s->pairs, s->vocab, word);
    bool fits = symbols;
    for (size_t at = 0; fits && at < word.length; at += symbols[at].length) {
        bool follows_unknown = at > 0 && symbols[at - symbols[at].previous].token == TENON_NO_TOKEN;
        fits =
            symbols[at].token != TENON_NO_TOKEN
                ? add_token(&s->tokens, symbols[at].token)
                : add_unknown_text(s, (span){word.data + at, symbols[at].length}, follows_unknown);
    }
    return fits;
}

/* The best way to cut the text that ends at some offset. */
typedef struct path {
    double score;
    int32_t token;   /* its last; TENON_NO_TOKEN for an unknown character */
    uint32_t length; /* of that; 0 until a path is known */
} path;

static void offer(path *end, path offered) {
    if (end->length == 0 || offered.score > end->score) {
        *end = offered;
    }
}

static void extend_paths(const segmenter *s, span rest, path *from) {
    enum { UNKNOWN_PENALTY = 10 };
    uint64_t hash = vocabulary_seed(s->vocab);
    for (size_t end = 0; end < rest.length && (end == 0 || end < s->vocab->longest_piece);) {
        size_t start = end;
        utf8_next(rest, &end);
        hash = vocabulary_hash(hash, (span){rest.data + start, end - start});
        int32_t token =
            allowed(s, vocabulary_find_hashed(s->vocab, hash, span_of(""), span_before(rest, end)));
        if (token != TENON_NO_TOKEN || start == 0) {
            double score = token == TENON_NO_TOKEN ? s->vocab->lowest_score - UNKNOWN_PENALTY
                                                   : s->vocab->tokens[token].score;
            offer(from + end,
                  (path){from->score + score, token == s->rules->unknown ? TENON_NO_TOKEN : token,
                         (uint32_t)end});
        }
    }
}

static bool cut_by_unigram(segmenter *s, span word) {
    if (!array_reserve(&s->scratch, word.length + 1, sizeof(path))) {
        return false;
    }
    path *paths = memset(s->scratch.items, 0, (word.length + 1) * sizeof *paths);
    for (size_t at = 0; at < word.length; utf8_next(word, &at)) {
        extend_paths(s, span_from(word, at), paths + at);
    }
    /* Each piece of the best path moves from where it ends to where it starts. */
    path next = {0};
    for (size_t end = word.length;; end -= next.length) {
        path piece = paths[end];
        paths[end] = next;
        if (end == 0) {
            break;
        }
        next = piece;
    }
    bool fits = true;
    for (size_t at = 0, end; fits && at < word.length; at = end) {
        int32_t token = paths[at].token;
        for (end = at + paths[at].length;
             token == TENON_NO_TOKEN && end < word.length && paths[end].token == token;) {
            end += paths[end].length;
        }
        span text = {word.data + at, end - at};
        token = token == TENON_NO_TOKEN ? allowed(s, vocabulary_find(s->vocab, text)) : token;
        fits = token != TENON_NO_TOKEN ? add_token(&s->tokens, token)
                                       : add_unknown_text(s, text, false);
    }
    return fits;
}

/* The longest piece that starts the text. */
static int32_t longest_piece(const segmenter *s, span mark, span text, size_t *length) {
    int32_t best = TENON_NO_TOKEN;
    uint64_t hash = vocabulary_hash(vocabulary_seed(s->vocab), mark);
    for (size_t end = 0; end < text.length && end < s->vocab->longest_piece;) {
        size_t start = end;
        utf8_next(text, &end);
        hash = vocabulary_hash(hash, (span){text.data + start, end - start});
        int32_t token =
            allowed(s, vocabulary_find_hashed(s->vocab, hash, mark, span_before(text, end)));
        best = token != TENON_NO_TOKEN ? token : best;
        *length = token != TENON_NO_TOKEN ? end : *length;
    }
    return best;
}

static bool cut_by_wordpiece(segmenter *s, span word) {
    size_t first = s->tokens.count, characters = 0;
    for (size_t at = 0; at < word.length; characters++) {
        utf8_next(word, &at);
    }
    for (size_t at = 0, length = 0; at < word.length; at += length) {
        span mark = span_of(at ? s->rules->later_mark : s->rules->first_mark);
        int32_t token = characters > s->rules->longest_word
                            ? TENON_NO_TOKEN
                            : longest_piece(s, mark, span_from(word, at), &length);
        if (token == TENON_NO_TOKEN) {
            s->tokens.count = first;
            return add_token(&s->tokens, s->rules->unknown);
        }
        if (!add_token(&s->tokens, token)) {
            return false;
        }
    }
    return true;
}

/* A SentencePiece model merges over the whole text. Cutting it where no piece can reach across
 * gives the same tokens from a far smaller queue. */
static size_t independent_length(span word) {
    const size_t width = strlen(SPACE_MARK);
    for (size_t at = 1; at + width <= word.length; at++) {
        if (word.data[at] == SPACE_MARK[0] && span_starts_with(span_from(word, at), SPACE_MARK) &&
            !span_ends_with(span_before(word, at), SPACE_MARK)) {
            return at;
        }
    }
    return word.length;
}

bool segment_word(segmenter *s, span word) {
    if (s->rules->kind == MODEL_UNIGRAM || s->rules->kind == MODEL_WORDPIECE) {
        return s->rules->kind == MODEL_UNIGRAM ? cut_by_unigram(s, word)
                                               : cut_by_wordpiece(s, word);
    }
    bool can_cut = !s->vocab->joins_words && !s->rules->ignores_merges &&
                   has_byte_tokens(s, word) &&
                   vocabulary_find(s->vocab, span_of(SPACE_MARK)) != TENON_NO_TOKEN;
    bool fits = true;
    for (span part; fits && word.length > 0; word = span_from(word, part.length)) {
        part = span_before(word, can_cut ? independent_length(word) : word.length);
        fits = s->rules->kind == MODEL_MERGES ? merge_by_rank(s, part) : merge_by_score(s, part);
    }
    return fits;
}

void segmenter_free(segmenter *s) {
    free(s->scratch.items);
    merger_free(&s->pairs);
}
