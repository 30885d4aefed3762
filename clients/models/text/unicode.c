#include "unicode.h"

#include <utf8proc.h>

static bool set_holds(const range_set *set, int32_t character) {
    for (size_t i = 0; i < set->count && set->ranges[i].first <= character; i++) {
        if (character <= set->ranges[i].last) {
            return true;
        }
    }
    return false;
}

bool is_white_space(int32_t character) {
    if (character < 0x80) {
        return character == ' ' || (character >= '\t' && character <= '\r');
    }
    utf8proc_category_t category = utf8proc_category(character);
    return character == 0x85 ||
           (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

bool is_word_character(int32_t character) {
    static const character_range others[] = {{0x200c, 0x200d},
                                             {0x24b6, 0x24e9},
                                             {0x1f130, 0x1f149},
                                             {0x1f150, 0x1f169},
                                             {0x1f170, 0x1f189}};
    utf8proc_category_t category = utf8proc_category(character);
    bool is_word = (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL) ||
                   category == UTF8PROC_CATEGORY_PC ||
                   set_holds(&(range_set){others, sizeof others / sizeof *others}, character);
    for (const category_ranges *it = recent_characters;
         category == UTF8PROC_CATEGORY_CN && it->name; it++) {
        is_word |= (strchr("LM", it->name[0]) || strcmp(it->name, "Nd") == 0) &&
                   set_holds(&it->set, character);
    }
    return is_word;
}

static bool append_character(array *to, int32_t character) {
    uint8_t bytes[4];
    return array_append(to, bytes, (size_t)utf8proc_encode_char(character, bytes), 1);
}

static int combining_class(int32_t character) {
    return utf8proc_get_property(character)->combining_class;
}

/* By counting, since utf8proc's own sort takes quadratic time over a long run of marks. */
static bool order_marks(int32_t *marks, size_t count) {
    size_t starts[257] = {0};
    int32_t *copy = malloc(count * sizeof *copy);
    if (!copy) {
        return false;
    }
    memcpy(copy, marks, count * sizeof *copy);
    for (size_t i = 0; i < count; i++) {
        starts[combining_class(copy[i]) + 1]++;
    }
    for (size_t i = 1; i < 256; i++) {
        starts[i] += starts[i - 1];
    }
    for (size_t i = 0; i < count; i++) {
        marks[starts[combining_class(copy[i])]++] = copy[i];
    }
    free(copy);
    return true;
}

/* Moves decomposed characters to the output, in order and composed if the form asks for that. */
static bool flush(array *to, array *pending, int form) {
    int32_t *characters = pending->items;
    size_t count = pending->count;
    pending->count = 0;
    for (size_t start = 0, end = 1; start < count; start = end++) {
        bool is_ordered = true;
        for (; end < count && combining_class(characters[end]) != 0; end++) {
            is_ordered &= combining_class(characters[end - 1]) <= combining_class(characters[end]);
        }
        if (!is_ordered && !order_marks(characters + start, end - start)) {
            return false;
        }
    }
    if (form & FORM_COMPOSED && count > 1) {
        count = (size_t)utf8proc_normalize_utf32(characters, (utf8proc_ssize_t)count,
                                                 UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    }
    for (size_t i = 0; i < count; i++) {
        if (!append_character(to, characters[i])) {
            return false;
        }
    }
    return true;
}

bool append_normal_form(array *to, span text, int form) {
    enum { LONGEST_DECOMPOSITION = 18 };
    utf8proc_option_t options = UTF8PROC_DECOMPOSE | (form & FORM_COMPATIBLE ? UTF8PROC_COMPAT : 0);
    array pending = {0};
    bool fits = true;
    for (size_t at = 0, next = 0; fits && at < text.length; at = next) {
        while (next < text.length && !(text.data[next] & 0x80) &&
               (next + 1 == text.length || !(text.data[next + 1] & 0x80))) {
            next++; /* ASCII that no mark follows */
        }
        bool is_inert = next > at;
        int32_t character = is_inert ? 0 : utf8_next(text, &next);
        if (is_inert || character == STRAY_BYTE || set_holds(&after_unicode_9, character)) {
            fits = flush(to, &pending, form) && array_append(to, text.data + at, next - at, 1);
        } else if ((fits = array_reserve(&pending, LONGEST_DECOMPOSITION, sizeof character))) {
            pending.count +=
                (size_t)utf8proc_decompose_char(character, (int32_t *)pending.items + pending.count,
                                                LONGEST_DECOMPOSITION, options, NULL);
        }
    }
    fits = fits && flush(to, &pending, form);
    free(pending.items);
    return fits;
}

static int32_t lowered(int32_t character) {
    /* The capitals of Unicode 16 and 17, and where each range's first goes. */
    static const int32_t recent[][3] = {{0x1c89, 0x1c89, 0x1c8a},    {0xa7cb, 0xa7cb, 0x264},
                                        {0xa7cc, 0xa7cc, 0xa7cd},    {0xa7ce, 0xa7ce, 0xa7cf},
                                        {0xa7d2, 0xa7d2, 0xa7d3},    {0xa7d4, 0xa7d4, 0xa7d5},
                                        {0xa7da, 0xa7da, 0xa7db},    {0xa7dc, 0xa7dc, 0x19b},
                                        {0x10d50, 0x10d65, 0x10d70}, {0x16ea0, 0x16eb8, 0x16ebb}};
    for (size_t i = 0; i < sizeof recent / sizeof *recent && recent[i][0] <= character; i++) {
        if (character <= recent[i][1]) {
            return recent[i][2] + character - recent[i][0];
        }
    }
    return utf8proc_tolower(character);
}

bool append_lowercase(array *to, span text) {
    enum { DOTTED_I = 0x130, DOT_ABOVE = 0x307 };
    bool fits = true;
    for (size_t at = 0, next = 0; fits && at < text.length; at = next) {
        int32_t character = utf8_next(text, &next);
        fits = character == STRAY_BYTE
                   ? array_append(to, text.data + at, next - at, 1)
                   : append_character(to, lowered(character)) &&
                         (character != DOTTED_I || append_character(to, DOT_ABOVE));
    }
    return fits;
}

/* The visible Latin-1 bytes stand for themselves, and the other 68, in order, for U+0100 onwards.
 */
bool append_spelled_bytes(array *to, span text) {
    if (!array_reserve(to, 2 * text.length, 1)) {
        return false;
    }
    uint8_t *start = to->items, *end = start + to->count;
    for (size_t i = 0; i < text.length; i++) {
        unsigned byte = (uint8_t)text.data[i];
        unsigned character = byte <= ' '                    ? 0x100 + byte
                             : byte >= 0x7f && byte <= 0xa0 ? 0x121 + byte - 0x7f
                             : byte == 0xad                 ? 0x143
                                                            : byte;
        if (character >= 0x80) {
            *end++ = (uint8_t)(0xc0 | character >> 6);
        }
        *end++ = (uint8_t)(character >= 0x80 ? 0x80 | (character & 0x3f) : character);
    }
    to->count = (size_t)(end - start);
    return true;
}

int byte_spelled_by(int32_t character) {
    if (character < 0x100) {
        bool visible = character > ' ' && (character < 0x7f || character > 0xa0);
        return visible && character != 0xad ? character : -1;
    }
    int index = character - 0x100;
    return index <= ' ' ? index : index < 67 ? index - 33 + 0x7f : index == 67 ? 0xad : -1;
}
