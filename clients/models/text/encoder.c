/* Each step hands the pieces that it makes of a piece to the next step, and the last to the model.
 */
#include "encoder.h"

#include "charsmap.h"
#include "segmenter.h"
#include "support/failure.h"
#include "unicode.h"

/* No real steps make a text this many times as long, and others must not fill the memory. */
enum { MOST_GROWTH = 64 };

typedef struct piece {
    span text;
    size_t first_bytes; /* that the whole text's first character has become, or been given */
} piece;

typedef struct encoder {
    const tenon_tokenizer *tokenizer;
    const encoding *request;
    tenon_error *error;
    array *spelling; /* unless null, it takes the normalized text, and there the work ends */
    array outputs[MAX_STEPS];
    array windows[2];
    matcher matching;
    segmenter model;
} encoder;

tenon_status check_text_size(uint64_t bytes, tenon_error *error) {
    if (bytes > TENON_TOKENIZER_MAX_TEXT_BYTES) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "the text is too long to tokenize; the limit is %u bytes",
                          TENON_TOKENIZER_MAX_TEXT_BYTES);
    }
    return TENON_OK;
}

static tenon_status fitted(const encoder *e, bool fits) {
    return fits ? TENON_OK : TEXT_NO_MEMORY(e->error);
}

static tenon_status check_growth(const encoder *e, const array *output) {
    if (output->count > MOST_GROWTH * ((uint64_t)e->request->text.length + MAX_AFFIX_BYTES) ||
        output->count > INT32_MAX) {
        return TENON_FAIL(
            e->error, TENON_OUT_OF_RANGE,
            "the tokenizer's steps make the text over %d times as long, or over 2 GiB",
            MOST_GROWTH);
    }
    return TENON_OK;
}

static piece part_of(piece whole, size_t start, size_t end) {
    return (piece){{whole.text.data + start, end - start},
                   whole.first_bytes <= start
                       ? 0
                       : (whole.first_bytes < end ? whole.first_bytes : end) - start};
}

static size_t skip_spaces(span text, size_t at) {
    for (size_t next = at; at < text.length && is_white_space(utf8_next(text, &next));) {
        at = next;
    }
    return at;
}

static size_t skip_spaces_back(span text, size_t at, size_t limit) {
    while (at > limit && is_white_space(utf8_next(text, &(size_t){utf8_previous(text, at)}))) {
        at = utf8_previous(text, at);
    }
    return at;
}

/* The leading run of valid UTF-8, or of stray bytes, which no pattern sees. */
static span leading_run(span text, bool *is_valid) {
    *is_valid = utf8_length(text) > 0;
    return span_before(text, utf8_run_length(text, *is_valid));
}

static tenon_status replace_matches(encoder *e, size_t index, span text, array *to) {
    const step *s = &e->tokenizer->rules.steps[index];
    span content = span_of(s->content), run;
    for (span rest = text; rest.length > 0; rest = span_from(rest, run.length)) {
        bool is_valid;
        run = leading_run(rest, &is_valid);
        match found = {0};
        do {
            size_t done = found.end;
            found = is_valid ? found : (match){run.length, run.length, false};
            TRY(is_valid ? matcher_next(&e->matching, e->tokenizer->patterns[index], run, &found,
                                        e->error)
                         : TENON_OK);
            span matched = {run.data + found.start, found.end - found.start};
            TRY(fitted(e,
                       array_append(to, run.data + done, found.start - done, 1) &&
                           (!found.is_found || array_append(to, content.data, content.length, 1)) &&
                           (!found.is_found || s->kind == STEP_REPLACE ||
                            (array_append(to, matched.data, matched.length, 1) &&
                             array_append(to, content.data, content.length, 1)))));
            TRY(check_growth(e, to));
        } while (found.is_found);
    }
    return TENON_OK;
}

static bool prepends(const encoder *e, const step *s, piece p) {
    bool is_sentencepieces = s->options & PREPEND_AS_SENTENCEPIECE;
    bool if_missing =
        s->options & PREPEND_IF_MISSING || (is_sentencepieces && e->request->is_quoted);
    return !(is_sentencepieces && e->spelling) &&
           (p.first_bytes > 0 || !(s->options & PREPEND_TO_FIRST)) &&
           !(if_missing && span_starts_with(p.text, s->content));
}

/* Puts what a step makes of a text in the step's output. */
static tenon_status rewrite(encoder *e, size_t index, span text) {
    const pipeline *rules = &e->tokenizer->rules;
    const step *s = &rules->steps[index];
    array *to = &e->outputs[index];
    to->count = 0;
    switch (s->kind) {
    case STEP_PREPEND:
        return fitted(e, array_append(to, s->content, strlen(s->content), 1) &&
                             array_append(to, text.data, text.length, 1));
    case STEP_NORMAL_FORM:
        return fitted(e, append_normal_form(to, text, s->options));
    case STEP_LOWERCASE:
        return fitted(e, append_lowercase(to, text));
    case STEP_CHARSMAP:
        return fitted(
            e, append_mapped(to, text, (span){rules->charsmap, rules->charsmap_bytes}, s->options));
    case STEP_SPELL_BYTES:
        return fitted(e, append_spelled_bytes(to, text));
    default:
        return replace_matches(e, index, text, to);
    }
}

/* A replacement belongs to the last character of its match, so a match that goes on past the first
 * bytes takes its own away from them. */
static tenon_status trim_first_bytes(encoder *e, size_t index, piece *p) {
    match found = {0};
    bool is_valid;
    span run = leading_run(p->text, &is_valid);
    while (is_valid && found.end < p->first_bytes && found.end < run.length) {
        TRY(matcher_next(&e->matching, e->tokenizer->patterns[index], run, &found, e->error));
        p->first_bytes = found.start < p->first_bytes && found.end > p->first_bytes
                             ? found.start
                             : p->first_bytes;
    }
    return TENON_OK;
}

/* Any step but a split. The piece is not empty, and its new text may be in the step's output. */
static tenon_status transform(encoder *e, size_t index, piece *p) {
    const step *s = &e->tokenizer->rules.steps[index];
    const array *output = &e->outputs[index];
    if (s->kind == STEP_STRIP) {
        size_t start = s->options & STRIP_LEFT ? skip_spaces(p->text, 0) : 0;
        *p = part_of(*p, start,
                     s->options & STRIP_RIGHT ? skip_spaces_back(p->text, p->text.length, start)
                                              : p->text.length);
        return TENON_OK;
    }
    if (s->kind == STEP_PREPEND && !prepends(e, s, *p)) {
        return TENON_OK;
    }
    TRY(s->kind == STEP_REPLACE && p->first_bytes > 0 ? trim_first_bytes(e, index, p) : TENON_OK);
    bool was_first = p->first_bytes > 0;
    if (was_first) {
        TRY(rewrite(e, index, span_before(p->text, p->first_bytes)));
        p->first_bytes = output->count;
    }
    TRY(rewrite(e, index, p->text));
    if (s->kind == STEP_CHARSMAP && was_first && p->first_bytes == 0 && output->count > 0) {
        utf8_next((span){output->items, output->count},
                  &p->first_bytes); /* `tokenizers` loses count here */
    }
    *p = part_of((piece){{output->items, output->count}, p->first_bytes}, 0, output->count);
    return check_growth(e, output);
}

static tenon_status pre_tokenize(encoder *e, size_t index, piece p);

/* Whether a stretch, matched or not, joins the one before it. */
static bool joins_previous(int behavior, bool was_match, bool is_match) {
    return behavior == SPLIT_WITH_PREVIOUS ? is_match && !was_match
           : behavior == SPLIT_WITH_NEXT   ? was_match && !is_match
                                           : behavior == SPLIT_CONTIGUOUS && was_match == is_match;
}

static tenon_status split_run(encoder *e, size_t index, piece run) {
    const step *s = &e->tokenizer->rules.steps[index];
    size_t start = 0, end = 0; /* of the piece in hand */
    bool was_match = false;
    match found = {0};
    do {
        TRY(matcher_next(&e->matching, e->tokenizer->patterns[index], run.text, &found, e->error));
        for (int is_found = found.start == end; is_found <= found.is_found;
             is_found++) { /* the gap, then the match */
            bool is_match = is_found != s->is_inverted;
            if (!joins_previous(s->options, was_match, is_match)) {
                TRY(pre_tokenize(e, index + 1, part_of(run, start, end)));
                start = end;
            }
            end = is_found ? found.end : found.start;
            start = is_match && s->options == SPLIT_REMOVED ? end : start;
            was_match = is_match;
        }
    } while (found.is_found);
    return pre_tokenize(e, index + 1, part_of(run, start, end));
}

/* A run of bytes that are not UTF-8 is a piece of its own. */
static tenon_status split(encoder *e, size_t index, piece p) {
    for (size_t at = 0, end; at < p.text.length; at = end) {
        bool is_valid;
        end = at + leading_run(span_from(p.text, at), &is_valid).length;
        TRY(is_valid ? split_run(e, index, part_of(p, at, end))
                     : pre_tokenize(e, index + 1, part_of(p, at, end)));
    }
    return TENON_OK;
}

static tenon_status pre_tokenize(encoder *e, size_t index, piece p) {
    const pipeline *rules = &e->tokenizer->rules;
    for (; index < rules->step_count && p.text.length > 0; index++) {
        if (rules->steps[index].kind == STEP_SPLIT) {
            return split(e, index, p);
        }
        TRY(transform(e, index, &p));
    }
    return fitted(e, p.text.length == 0 || segment_word(&e->model, p.text));
}

static bool stands_alone(span text, size_t start, size_t end) {
    return (start == 0 ||
            !is_word_character(utf8_next(text, &(size_t){utf8_previous(text, start)}))) &&
           (end == text.length || !is_word_character(utf8_next(text, &end)));
}

static tenon_status take_plain(encoder *e, bool is_normalized, piece p);

/* Cuts the added tokens out of the text, before it is normalized or after. */
static tenon_status find_added(encoder *e, bool is_normalized, piece p) {
    const tenon_tokenizer *tokenizer = e->tokenizer;
    const uint8_t *is_quoted = is_normalized ? NULL : e->request->is_quoted;
    literal_search search = {is_normalized ? &tokenizer->normalized_tokens
                             : is_quoted   ? &tokenizer->chat_tokens
                                           : &tokenizer->raw_tokens,
                             p.text, .window = &e->windows[is_normalized]};
    size_t done = 0;
    for (size_t at = 0, end;; at = end) {
        const literal *found;
        TRY(fitted(e, literal_search_next(&search, &at, &found)));
        if (!found) {
            return take_plain(e, is_normalized, part_of(p, done, p.text.length));
        }
        const token_entry *entry = &tokenizer->vocab.tokens[found->token];
        end = at + found->text.length;
        if (entry->type == TOKEN_CONTROL && is_quoted && memchr(is_quoted + at, true, end - at)) {
            end = at + 1; /* the template's own may start inside it */
            continue;
        }
        if ((entry->type == TOKEN_CONTROL && !is_quoted && !e->request->finds_controls) ||
            (entry->flags & TOKEN_IS_SINGLE_WORD && !stands_alone(p.text, at, end))) {
            continue;
        }
        size_t start = entry->flags & TOKEN_STRIPS_LEFT ? skip_spaces_back(p.text, at, done) : at;
        TRY(start > done ? take_plain(e, is_normalized, part_of(p, done, start)) : TENON_OK);
        TRY(fitted(e, array_append(&e->model.tokens, &found->token, 1, sizeof found->token)));
        done =
            entry->flags & TOKEN_STRIPS_RIGHT ? skip_spaces(p.text, end > done ? end : done) : end;
    }
}

static tenon_status take_plain(encoder *e, bool is_normalized, piece p) {
    size_t normalizers = e->tokenizer->rules.normalizer_count;
    if (is_normalized) {
        return pre_tokenize(e, normalizers, p);
    }
    for (size_t index = 0; index < normalizers && p.text.length > 0; index++) {
        TRY(transform(e, index, &p));
    }
    if (p.text.length == 0) {
        return TENON_OK;
    }
    return e->spelling ? fitted(e, array_append(e->spelling, p.text.data, p.text.length, 1))
                       : find_added(e, true, p);
}

static tenon_status run(encoder *e) {
    piece all = {e->request->text, 0};
    if (all.text.length > 0) {
        utf8_next(all.text, &all.first_bytes);
    }
    tenon_status status = fitted(e, matcher_init(&e->matching));
    status = status ? status : e->spelling ? take_plain(e, false, all) : find_added(e, false, all);
    matcher_free(&e->matching);
    segmenter_free(&e->model);
    for (size_t i = 0; i < MAX_STEPS; i++) {
        free(e->outputs[i].items);
    }
    free(e->windows[0].items);
    free(e->windows[1].items);
    return status;
}

tenon_status encode(const tenon_tokenizer *tokenizer, const encoding *request, int32_t **tokens,
                    uint64_t *count, tenon_error *error) {
    TRY(check_text_size(request->text.length, error));
    encoder e = {tokenizer, request, error,
                 .model = {&tokenizer->vocab, &tokenizer->rules.model,
                           .gives_controls = request->finds_controls}};
    array *result = &e.model.tokens;
    int32_t bos = tokenizer->vocab.bos;
    tenon_status status =
        fitted(&e, !request->starts_with_bos || array_append(result, &bos, 1, sizeof bos));
    status = status ? status : run(&e);
    if (status == TENON_OK && request->ends_with_separator) {
        status = fitted(&e, array_append(result, &tokenizer->vocab.separator, 1, sizeof bos));
    }
    if (status != TENON_OK) {
        free(result->items);
        return status;
    }
    *tokens = result->items;
    *count = result->count;
    if (request->starts_with_bos && request->finds_controls && *count > 1 && (*tokens)[1] == bos) {
        memmove(*tokens, *tokens + 1, --*count * sizeof bos);
    }
    return TENON_OK;
}

tenon_status normalize_spelling(const tenon_tokenizer *tokenizer, span spelling, array *to,
                                tenon_error *error) {
    const encoding request = {.text = spelling};
    encoder e = {tokenizer, &request, error, .spelling = to};
    return run(&e);
}
