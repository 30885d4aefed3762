#include "formats/alphabets.h"

#include "formats/codebooks.h"

#include <math.h>
#include <pthread.h>

alphabet iq4_alphabet, fp4_alphabet, sign_alphabet, iq1_s_alphabet, iq1_m_alphabet;
alphabet iq2_xxs_alphabet, iq2_xs_alphabet, iq2_s_alphabet, iq3_xxs_alphabet, iq3_s_alphabet;

/* A code is its level's index. Among equal levels the first is taken. */
static void fill_cells(alphabet *letters, const int8_t *levels, int count) {
    float low = 0;
    for (int code = 0; code < count; code++) {
        low = fminf(low, levels[code]);
    }
    for (int cell = 0; cell < CELLS; cell++) {
        float middle = low + (float)cell / 2 + 0.25f;
        int nearest = 0;
        for (int code = 1; code < count; code++) {
            if (fabsf(levels[code] - middle) < fabsf(levels[nearest] - middle)) {
                nearest = code;
            }
        }
        letters->codes[cell] = (uint8_t)nearest;
        letters->levels[cell] = levels[nearest];
    }
}

static int half_of(const book *b, const uint8_t *codes) {
    int half = 0;
    for (int i = b->length / 2 - 1; i >= 0; i--) {
        half = half * b->base + codes[i] % CODE_DOWN;
    }
    return half;
}

int entry_index(const alphabet *letters, const uint8_t *codes) {
    const book *b = letters->book;
    return b->indices[half_of(b, codes)][half_of(b, codes + b->length / 2)];
}

uint32_t sign_bits(const uint8_t *codes) {
    uint32_t bits = 0;
    for (int i = 0; i < 8; i++) {
        bits |= (uint32_t)(codes[i] / CODE_DOWN) << i;
    }
    return bits;
}

typedef struct codebook {
    alphabet *letters;
    const uint64_t *octets; /* one of these two */
    const uint32_t *quartets;
    int count;
    sign_rule signs;
    int8_t bytes[8]; /* that the entries are made of */
} codebook;

static void list_entries(book *b, const codebook *source) {
    bool is_entry[MOST_HALVES][MOST_HALVES] = {{false}};
    for (int index = 0; index < source->count; index++) {
        uint64_t entry = source->octets ? source->octets[index] : source->quartets[index];
        uint8_t digits[8] = {0};
        for (int i = 0; i < b->length; i++) {
            while (source->bytes[digits[i]] != (int8_t)(entry >> 8 * i)) {
                digits[i]++;
            }
        }
        int first = half_of(b, digits), second = half_of(b, digits + b->length / 2);
        is_entry[first][second] = true;
        b->indices[first][second] = (uint16_t)index;
    }
    for (int first = 0, count = 0; first < MOST_HALVES; first++) {
        for (int second = 0; second < MOST_HALVES; second++) {
            if (is_entry[first][second]) {
                b->seconds[count++] = (uint8_t)second;
            }
        }
        b->starts[first + 1] = (uint16_t)count;
    }
}

/* A shifted book counts in eighths, so that its levels are whole. */
static void fill_book(book *b, const codebook *source) {
    bool is_shifted = source->signs >= SHIFTED_ENTRIES;
    b->length = source->octets ? 8 : 4;
    b->base = source->octets ? 3 : 8;
    b->signs = source->signs;
    int8_t levels[2 * CODE_DOWN];
    for (int digit = 0; digit < CODE_DOWN; digit++) {
        int level = source->bytes[digit < b->base ? digit : 0] * (is_shifted ? 8 : 1);
        b->levels[digit] = (float)level;
        levels[digit] = (int8_t)(is_shifted ? level + 1 : level);
        levels[CODE_DOWN + digit] = (int8_t)(is_shifted ? level - 1 : -level);
    }
    list_entries(b, source);
    fill_cells(source->letters, levels, 2 * CODE_DOWN);
    source->letters->book = b;
}

static void fill_all(void) {
    /* clang-format off */
    static const codebook sources[] = {
        {&iq1_s_alphabet,   iq1_codebook,     NULL, 2048, SHIFTED_GROUPS,  {-1, 0, 1}},
        {&iq1_m_alphabet,   iq1_codebook,     NULL, 2048, SHIFTED_ENTRIES, {-1, 0, 1}},
        {&iq2_xxs_alphabet, iq2_xxs_codebook, NULL, 256,  EVEN_SIGNS,      {8, 25, 43}},
        {&iq2_xs_alphabet,  iq2_xs_codebook,  NULL, 512,  EVEN_SIGNS,      {8, 25, 43}},
        {&iq2_s_alphabet,   iq2_s_codebook,   NULL, 1024, FREE_SIGNS,      {8, 25, 43}},
        {&iq3_xxs_alphabet, NULL, iq3_xxs_codebook, 256,  EVEN_SIGNS,      {4, 12, 20, 28, 36, 44, 52, 62}},
        {&iq3_s_alphabet,   NULL, iq3_s_codebook,   512,  FREE_SIGNS,      {1, 3, 5, 7, 9, 11, 13, 15}},
    };
    /* clang-format on */
    enum { BOOKS = sizeof sources / sizeof *sources };
    static book books[BOOKS];
    for (int i = 0; i < BOOKS; i++) {
        fill_book(&books[i], &sources[i]);
    }
    fill_cells(&iq4_alphabet, iq4_values, 16);
    fill_cells(&fp4_alphabet, fp4_values, 16);
    fill_cells(&sign_alphabet, (const int8_t[]){-1, 1}, 2);
}

void alphabets_fill(void) {
    static pthread_once_t filled = PTHREAD_ONCE_INIT;
    pthread_once(&filled, fill_all);
}
