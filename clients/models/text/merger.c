#include "merger.h"

/* A pair that could merge when it was queued. The queue is a binary heap. */
typedef struct candidate {
    float cost;
    uint32_t start;
    uint32_t length;
    int32_t result;
} candidate;

static bool goes_before(const candidate *a, const candidate *b) {
    return a->cost < b->cost || (a->cost == b->cost && a->start < b->start);
}

static bool push(array *queue, candidate item) {
    if (!array_reserve(queue, 1, sizeof item)) {
        return false;
    }
    candidate *heap = queue->items;
    size_t at = queue->count++;
    for (; at > 0 && goes_before(&item, &heap[(at - 1) / 2]); at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = item;
    return true;
}

static candidate pop(array *queue) {
    candidate *heap = queue->items;
    candidate best = heap[0];
    candidate last = heap[--queue->count];
    size_t at = 0;
    for (size_t child = 1; child < queue->count; at = child, child = 2 * at + 1) {
        child += child + 1 < queue->count && goes_before(&heap[child + 1], &heap[child]);
        if (!goes_before(&heap[child], &last)) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = last;
    return best;
}

/* Queues the symbol at `start` with the next one, if they merge. False if memory is short. With
 * merges, only the length of `word` counts. */
static bool consider(merger *scratch, const vocabulary *vocab, span word, uint32_t start) {
    _Static_assert(TENON_TOKENIZER_MAX_MERGES <= 1 << 24, "a float holds every rank exactly");
    const symbol *left = (const symbol *)scratch->symbols.items + start;
    if (start + left->length == word.length) {
        return true;
    }
    const symbol *right = left + left->length;
    uint32_t length = left->length + right->length;
    if (vocab->merge_slots) {
        const merge_rule *rule = vocabulary_find_merge(vocab, left->token, right->token);
        return !rule || (!scratch->gives_controls && is_barred_from_text(vocab, rule->result)) ||
               push(&scratch->queue, (candidate){(float)rule->rank, start, length, rule->result});
    }
    int32_t result = vocabulary_find(vocab, (span){word.data + start, length});
    return result == TENON_NO_TOKEN || is_barred_from_text(vocab, result) ||
           push(&scratch->queue,
                (candidate){(float)-vocab->tokens[result].score, start, length, result});
}

static symbol first_symbol(const vocabulary *vocab, span word, const int32_t *tokens, size_t at,
                           uint16_t previous) {
    if (tokens) {
        return (symbol){tokens[at], 1, previous};
    }
    size_t end = at;
    utf8_next(word, &end);
    return (symbol){vocabulary_find(vocab, (span){word.data + at, end - at}), (uint16_t)(end - at),
                    previous};
}

static bool seed(merger *scratch, const vocabulary *vocab, span word, const int32_t *tokens) {
    scratch->queue.count = 0;
    if (!array_reserve(&scratch->symbols, word.length, sizeof(symbol))) {
        return false;
    }
    symbol *symbols = scratch->symbols.items;
    uint16_t previous = 0;
    for (uint32_t at = 0; at < word.length; at += previous) {
        symbols[at] = first_symbol(vocab, word, tokens, at, previous);
        if (at > 0 && !consider(scratch, vocab, word, at - previous)) {
            return false;
        }
        previous = symbols[at].length;
    }
    return true;
}

static const symbol *merge(merger *scratch, const vocabulary *vocab, span word,
                           const int32_t *tokens) {
    if (!seed(scratch, vocab, word, tokens)) {
        return NULL;
    }
    symbol *symbols = scratch->symbols.items;
    while (scratch->queue.count > 0) {
        candidate best = pop(&scratch->queue);
        symbol *left = &symbols[best.start];
        /* Symbols only grow, so the pair is intact exactly if it still has its length. */
        if (left->length == 0 || left->length >= best.length ||
            left->length + left[left->length].length != (int)best.length) {
            continue;
        }
        left[left->length].length = 0;
        left->token = best.result;
        left->length = (uint16_t)best.length;
        if (best.start + best.length < word.length) {
            left[left->length].previous = left->length;
        }
        if ((left->previous > 0 && !consider(scratch, vocab, word, best.start - left->previous)) ||
            !consider(scratch, vocab, word, best.start)) {
            return NULL;
        }
    }
    return symbols;
}

const symbol *merge_tokens(merger *scratch, const vocabulary *vocab, const int32_t *tokens,
                           size_t count, bool gives_controls) {
    scratch->gives_controls = gives_controls;
    return merge(scratch, vocab, (span){"", count}, tokens);
}

const symbol *merge_characters(merger *scratch, const vocabulary *vocab, span word) {
    return merge(scratch, vocab, word, NULL);
}

void merger_free(merger *scratch) {
    free(scratch->symbols.items);
    free(scratch->queue.items);
}
