/* Quantized data, made without an encoder: any bytes are a valid block once its scales are set. */
#include "case.h"

typedef enum scale_form {
    HALVES,  /* consecutive f16 */
    SINGLE,  /* one f32 */
    NIBBLES, /* one f16, in the top four bits of four 16-bit words */
    E8M0,
    E4M3,
    SIGNED_E4M3 /* the value itself */
} scale_form;

typedef struct block_facts {
    scale_form form;
    int scales_start, scale_count;
    int shift;                      /* a scale of 2^-shift gives values of about 1 */
    int factors_start, factors_end; /* the bytes that scale parts of the block */
} block_facts;

static const block_facts formats[TENON_TYPE_LIMIT] = {
    [TENON_TYPE_Q4_0] = {HALVES, 0, 1, 3, 0, 0},
    [TENON_TYPE_Q4_1] = {HALVES, 0, 2, 4, 0, 0},
    [TENON_TYPE_Q5_0] = {HALVES, 0, 1, 4, 0, 0},
    [TENON_TYPE_Q5_1] = {HALVES, 0, 2, 5, 0, 0},
    [TENON_TYPE_Q8_0] = {HALVES, 0, 1, 7, 0, 0},
    [TENON_TYPE_Q8_1] = {HALVES, 0, 2, 7, 0, 0},
    [TENON_TYPE_Q2_K] = {HALVES, 80, 2, 5, 0, 16},
    [TENON_TYPE_Q3_K] = {HALVES, 108, 1, 6, 96, 108},
    [TENON_TYPE_Q4_K] = {HALVES, 0, 2, 9, 4, 16},
    [TENON_TYPE_Q5_K] = {HALVES, 0, 2, 10, 4, 16},
    [TENON_TYPE_Q6_K] = {HALVES, 208, 1, 11, 192, 208},
    [TENON_TYPE_Q8_K] = {SINGLE, 0, 1, 7, 0, 0},
    [TENON_TYPE_IQ2_XXS] = {HALVES, 0, 1, 6, 0, 0},
    [TENON_TYPE_IQ2_XS] = {HALVES, 0, 1, 6, 66, 74},
    [TENON_TYPE_IQ2_S] = {HALVES, 0, 1, 6, 74, 82},
    [TENON_TYPE_IQ3_XXS] = {HALVES, 0, 1, 8, 66, 98},
    [TENON_TYPE_IQ3_S] = {HALVES, 0, 1, 8, 106, 110},
    [TENON_TYPE_IQ1_S] = {HALVES, 0, 1, 3, 34, 50},
    [TENON_TYPE_IQ1_M] = {NIBBLES, 48, 1, 3, 48, 56},
    [TENON_TYPE_IQ4_NL] = {HALVES, 0, 1, 7, 0, 0},
    [TENON_TYPE_IQ4_XS] = {HALVES, 0, 1, 11, 2, 8},
    [TENON_TYPE_TQ1_0] = {HALVES, 52, 1, 1, 0, 0},
    [TENON_TYPE_TQ2_0] = {HALVES, 64, 1, 1, 0, 0},
    [TENON_TYPE_MXFP4] = {E8M0, 0, 1, 3, 0, 0},
    [TENON_TYPE_NVFP4] = {E4M3, 0, 4, 3, 0, 0},
    [TENON_TYPE_Q1_0] = {HALVES, 0, 1, 0, 0, 0},
    [TENON_TYPE_Q2_0] = {HALVES, 0, 1, 1, 0, 0},
    [TENON_TYPE_F8_E4M3] = {SIGNED_E4M3, 0, 1, 1, 0, 0},
};

/* By form. The extremes of the wide forms leave room for a product in f32. */
static const struct {
    int bytes, fraction_bits, bias;
    uint32_t sign, smallest, largest;
} encodings[] = {
    [HALVES] = {2, 10, 15, 0x8000, 1, 0x7bff},
    [SINGLE] = {4, 23, 127, 0x80000000, 67u << 23, 187u << 23},
    [NIBBLES] = {2, 10, 15, 0x8000, 1, 0x7bff},
    [E8M0] = {1, 0, 127, 0, 67, 187},
    [E4M3] = {1, 3, 7, 0, 1, 0x7e},
    [SIGNED_E4M3] = {1, 3, 7, 0x80, 1, 0x7e},
};

static void set_scale(const block_facts *facts, uint8_t *block, int index, uint32_t bits) {
    int bytes = encodings[facts->form].bytes;
    uint8_t *to = &block[facts->scales_start + index * bytes];
    if (facts->form == NIBBLES) {
        uint16_t words[4];
        memcpy(words, to, sizeof words);
        for (int i = 0; i < 4; i++) {
            words[i] = (uint16_t)((words[i] & 0xfff) | (bits >> 4 * i & 15) << 12);
        }
        memcpy(to, words, sizeof words);
    } else if (bytes == 4) {
        memcpy(to, &bits, sizeof bits);
    } else if (bytes == 2) {
        memcpy(to, &(uint16_t){(uint16_t)bits}, sizeof(uint16_t));
    } else {
        *to = (uint8_t)bits;
    }
}

static const block_facts *draw_codes(check_spot *spot, uint8_t *block) {
    uint32_t bytes = tenon_type(spot->tensor->type)->block_bytes;
    for (uint32_t i = 0; i < bytes; i += 2) {
        uint64_t bits = check_random(&spot->random);
        block[i] = (uint8_t)bits;
        block[i + 1 < bytes ? i + 1 : i] = (uint8_t)(bits >> 8);
    }
    return &formats[spot->tensor->type];
}

void fill_random_block(check_spot *spot, uint8_t *block) {
    const block_facts *facts = draw_codes(spot, block);
    int fraction_bits = encodings[facts->form].fraction_bits;
    uint32_t least = (uint32_t)(encodings[facts->form].bias - facts->shift - 1) << fraction_bits;
    uint32_t free_bits = encodings[facts->form].sign;
    for (int i = 0; i < facts->scale_count; i++) {
        uint32_t bits = (uint32_t)check_random(&spot->random);
        set_scale(facts, block, i, (least + bits % (2u << fraction_bits)) | (bits & free_bits));
    }
}

void fill_largest_block(check_spot *spot, uint8_t *block) {
    static const uint8_t patterns[8] = {0x00, 0xff, 0x7f, 0x80, 0x77, 0x88, 0x55, 0xaa};
    const block_facts *facts = &formats[spot->tensor->type];
    memset(block, patterns[spot->at[1] % 8], tenon_type(spot->tensor->type)->block_bytes);
    memset(block + facts->factors_start, patterns[spot->at[1] / 8 % 8],
           (size_t)(facts->factors_end - facts->factors_start));
    for (int i = 0; i < facts->scale_count; i++) {
        set_scale(facts, block, i, encodings[facts->form].largest);
    }
}

void fill_smallest_block(check_spot *spot, uint8_t *block) {
    const block_facts *facts = draw_codes(spot, block);
    for (int i = 0; i < facts->scale_count; i++) {
        set_scale(facts, block, i, encodings[facts->form].smallest);
    }
}
