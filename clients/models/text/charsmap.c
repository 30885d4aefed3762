#include "charsmap.h"

#include "gguf/byte_order.h"

#include <utf8proc.h>

/* The real rules are under 20 bytes, and a trie with a cycle must not cost more. */
enum { LONGEST_RULE = 64 };

static uint32_t word_at(span map, uint64_t index) {
    uint32_t word;
    memcpy(&word, map.data + 4 * index, sizeof word);
    from_little_endian(&word, 1, sizeof word);
    return word;
}

bool charsmap_is_sound(span map) {
    return map.length > 4 && word_at(map, 0) < map.length - 4 && map.data[map.length - 1] == '\0';
}

/* A unit outside the trie matches nothing. */
static uint32_t unit_at(span map, uint32_t index) {
    return index < word_at(map, 0) / 4 ? word_at(map, (uint64_t)index + 1) : UINT32_MAX;
}

static uint32_t offset_of(uint32_t unit) {
    return unit >> 10 << ((unit & 0x200) >> 6);
}

/* The replacement for a start of the text, whose bytes go to `*length`; or null. */
static const char *find_rule(span map, span text, bool takes_shortest, size_t *length) {
    const char *found = NULL;
    span replacements = span_from(map, 4 + (size_t)word_at(map, 0));
    uint32_t node = offset_of(unit_at(map, 0));
    for (size_t i = 0;
         i < text.length && i < LONGEST_RULE && text.data[i] && !(found && takes_shortest); i++) {
        node ^= (uint8_t)text.data[i];
        uint32_t unit = unit_at(map, node);
        if ((unit & 0x800000ff) != (uint8_t)text.data[i]) {
            break;
        }
        node ^= offset_of(unit);
        uint32_t start = unit_at(map, node) & 0x7fffffff;
        if (unit & 0x100 && start < replacements.length) {
            found = replacements.data + start;
            *length = i + 1;
        }
    }
    return found;
}

static size_t grapheme_length(span text) {
    size_t end = 0;
    int32_t state = 0;
    for (int32_t previous = utf8_next(text, &end); end < text.length;) {
        size_t next = end;
        int32_t character = utf8_next(text, &next);
        if (utf8proc_grapheme_break_stateful(previous, character, &state)) {
            break;
        }
        previous = character;
        end = next;
    }
    return end;
}

bool append_mapped(array *to, span text, span map, bool by_graphemes) {
    size_t grapheme_left = 0;
    for (size_t taken, ignored; text.length > 0; text = span_from(text, taken)) {
        const char *replacement = NULL;
        if (by_graphemes && grapheme_left == 0) {
            taken = grapheme_left = grapheme_length(text);
            replacement =
                taken < 6 ? find_rule(map, span_before(text, taken), true, &ignored) : NULL;
        }
        if (!replacement) {
            taken = 0;
            utf8_next(text, &taken);
            replacement = by_graphemes ? find_rule(map, span_before(text, taken), true, &ignored)
                                       : find_rule(map, text, false, &taken);
        }
        grapheme_left -= by_graphemes ? taken : 0;
        span result = replacement ? (span){replacement, strnlen(replacement, LONGEST_RULE)}
                                  : span_before(text, taken);
        if (!array_append(to, result.data, result.length, 1)) {
            return false;
        }
    }
    return true;
}
