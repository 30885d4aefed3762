/* The levels that codes stand for, where those are not evenly spaced or not freely combined, in the
 * forms that the search reads. */
#ifndef FORMATS_ALPHABETS_H
#define FORMATS_ALPHABETS_H

#include <stdbool.h>
#include <stdint.h>

enum { CELLS = 512, MOST_HALVES = 81, MOST_ENTRIES = 2048 };

typedef enum sign_rule {
    FREE_SIGNS,      /* the digits are magnitudes, and each value has a sign bit */
    EVEN_SIGNS,      /* likewise, but of each 8 values an even number are negative */
    SHIFTED_ENTRIES, /* 1 is added to an entry's levels, or taken off them */
    SHIFTED_GROUPS   /* likewise, but the same for all entries of a group */
} sign_rule;

/* A codebook. An entry is two halves, and a half is a number whose digits stand for levels, with
 * the first value's lowest. */
typedef struct book {
    int length,
        base; /* values in an entry, and the levels that each can have: 8 and 3, or 4 and 8 */
    float levels[8];
    sign_rule signs;
    /* The entries' second halves, by their first. Those of half h start at starts[h]. */
    uint16_t starts[MOST_HALVES + 1];
    uint8_t seconds[MOST_ENTRIES];
    uint16_t indices[MOST_HALVES][MOST_HALVES]; /* in the codebook, by the two halves */
} book;

/* In a book's code, above the digit: the value is negative, or its shift is. */
enum { CODE_DOWN = 8 };

/* Levels are whole, so the nearest one changes only at multiples of 1/2. Cell c starts at the
 * lowest level + c / 2. */
typedef struct alphabet {
    float levels[CELLS];
    uint8_t codes[CELLS];
    book *book; /* null if any level may follow any other */
} alphabet;

/* They are empty until alphabets_fill has returned. Any thread may call it. */
extern alphabet iq4_alphabet, fp4_alphabet, sign_alphabet, iq1_s_alphabet, iq1_m_alphabet;
extern alphabet iq2_xxs_alphabet, iq2_xs_alphabet, iq2_s_alphabet, iq3_xxs_alphabet, iq3_s_alphabet;
void alphabets_fill(void);

/* The index of the entry that starts with these codes. */
int entry_index(const alphabet *letters, const uint8_t *codes);
/* Bit i is CODE_DOWN of codes[i], for 8 of them. */
uint32_t sign_bits(const uint8_t *codes);

#endif
