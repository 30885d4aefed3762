/* The fields of every block: their one source, for all plugins and for shaders/numbers.awk, which
 * reads a member from each line. Each format's own file says what their bits mean. */
#ifndef FORMATS_BLOCKS_H
#define FORMATS_BLOCKS_H

#include <stddef.h>
#include <stdint.h>

/* Where a field starts in its block. */
#define AT(type, field) ((int)offsetof(struct block_##type, field))

struct k_header {
    uint16_t scale;   /* f16 */
    uint16_t minimum; /* f16 */
    uint8_t groups[12];
};

struct iq2_xxs_group {
    uint8_t indices[4];
    uint8_t word[4];
};

struct block_q4_0 {
    uint16_t scale; /* f16 */
    uint8_t codes[16];
};

struct block_q4_1 {
    uint16_t scale;   /* f16 */
    uint16_t minimum; /* f16 */
    uint8_t codes[16];
};

struct block_q5_0 {
    uint16_t scale; /* f16 */
    uint8_t high[4];
    uint8_t low[16];
};

struct block_q5_1 {
    uint16_t scale;   /* f16 */
    uint16_t minimum; /* f16 */
    uint8_t high[4];
    uint8_t low[16];
};

struct block_q8_0 {
    uint16_t scale; /* f16 */
    int8_t codes[32];
};

struct block_q8_1 {
    uint16_t scale; /* f16 */
    uint16_t sum;   /* f16: of the block's values; decoding ignores it */
    int8_t codes[32];
};

struct block_q2_K {
    uint8_t groups[16];
    uint8_t codes[64];
    uint16_t scale;   /* f16 */
    uint16_t minimum; /* f16 */
};

struct block_q3_K {
    uint8_t high[32];
    uint8_t low[64];
    uint8_t groups_low[8];
    uint8_t groups_high[4];
    uint16_t scale; /* f16 */
};

struct block_q4_K {
    struct k_header header;
    uint8_t codes[128];
};

struct block_q5_K {
    struct k_header header;
    uint8_t high[32];
    uint8_t low[128];
};

struct block_q6_K {
    uint8_t low[128];
    uint8_t high[64];
    int8_t groups[16];
    uint16_t scale; /* f16 */
};

struct block_q8_K {
    float scale;
    int8_t codes[256];
    int16_t sums[16]; /* of each 16 codes; decoding ignores them */
};

struct block_iq1_s {
    uint16_t scale; /* f16 */
    uint8_t low[8][4];
    uint16_t groups[8];
};

struct block_iq1_m {
    uint8_t low[32];
    uint8_t nibbles[16];
    uint16_t words[4];
};

struct block_iq2_xxs {
    uint16_t scale; /* f16 */
    struct iq2_xxs_group groups[8];
};

struct block_iq2_xs {
    uint16_t scale; /* f16 */
    uint16_t entries[32];
    uint8_t groups[8];
};

struct block_iq2_s {
    uint16_t scale; /* f16 */
    uint8_t low[32];
    uint8_t signs[32];
    uint8_t high[8];
    uint8_t groups[8];
};

struct block_iq3_xxs {
    uint16_t scale; /* f16 */
    uint8_t indices[8][4][2];
    uint8_t words[8][4];
};

struct block_iq3_s {
    uint16_t scale; /* f16 */
    uint8_t low[64];
    uint8_t high[8];
    uint8_t signs[32];
    uint8_t groups[4];
};

struct block_iq4_nl {
    uint16_t scale; /* f16 */
    uint8_t codes[16];
};

struct block_iq4_xs {
    uint16_t scale; /* f16 */
    uint16_t groups_high;
    uint8_t groups_low[4];
    uint8_t codes[128];
};

struct block_tq1_0 {
    uint8_t fractions[52];
    uint16_t scale; /* f16 */
};

struct block_tq2_0 {
    uint8_t codes[64];
    uint16_t scale; /* f16 */
};

struct block_mxfp4 {
    uint8_t exponent;
    uint8_t codes[16];
};

struct block_nvfp4 {
    uint8_t scales[4]; /* E4M3 */
    uint8_t codes[4][8];
};

struct block_q1_0 {
    uint16_t scale; /* f16 */
    uint8_t signs[16];
};

struct block_q2_0 {
    uint16_t scale; /* f16 */
    uint8_t codes[16];
};

#endif
