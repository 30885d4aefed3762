/* Element types. The numbers are GGUF's and are permanent. Any thread may call these functions.
 * A value or a block's field of more than one byte is in the machine's own byte order. */
#ifndef TENON_TYPES_H
#define TENON_TYPES_H

#include <tenon/base.h>

enum {
    TENON_TYPE_F32 = 0,
    TENON_TYPE_F16 = 1,
    TENON_TYPE_Q4_0 = 2,
    TENON_TYPE_Q4_1 = 3,
    TENON_TYPE_Q5_0 = 6,
    TENON_TYPE_Q5_1 = 7,
    TENON_TYPE_Q8_0 = 8,
    TENON_TYPE_Q8_1 = 9,
    TENON_TYPE_Q2_K = 10,
    TENON_TYPE_Q3_K = 11,
    TENON_TYPE_Q4_K = 12,
    TENON_TYPE_Q5_K = 13,
    TENON_TYPE_Q6_K = 14,
    TENON_TYPE_Q8_K = 15,
    TENON_TYPE_IQ2_XXS = 16,
    TENON_TYPE_IQ2_XS = 17,
    TENON_TYPE_IQ3_XXS = 18,
    TENON_TYPE_IQ1_S = 19,
    TENON_TYPE_IQ4_NL = 20,
    TENON_TYPE_IQ3_S = 21,
    TENON_TYPE_IQ2_S = 22,
    TENON_TYPE_IQ4_XS = 23,
    TENON_TYPE_I8 = 24,
    TENON_TYPE_I16 = 25,
    TENON_TYPE_I32 = 26,
    TENON_TYPE_I64 = 27,
    TENON_TYPE_IQ1_M = 29,
    TENON_TYPE_BF16 = 30,
    TENON_TYPE_TQ1_0 = 34,
    TENON_TYPE_TQ2_0 = 35,
    TENON_TYPE_MXFP4 = 39,
    TENON_TYPE_NVFP4 = 40,
    /* Since 1.1. */
    TENON_TYPE_Q1_0 = 41,
    TENON_TYPE_Q2_0 = 42,
    TENON_TYPE_F8_E4M3 = 43 /* a quantized type, not a float: only weights and caches have it */
};

/* One more than the largest type number in this header; it grows with releases. */
#define TENON_TYPE_LIMIT 44u

typedef struct tenon_type_info {
    uint32_t block_length; /* values in a block; 1 for floats, integers and f8_e4m3 */
    uint32_t block_bytes;
    char name[12]; /* no pointer, which each copy of the table would relocate */
} tenon_type_info;

/* Static facts about a type, or null for a number that this header does not know. */
static inline const tenon_type_info *tenon_type(uint32_t type) {
    /* clang-format off */
    static const tenon_type_info types[TENON_TYPE_LIMIT] = {
        /*  0 */ {1, 4, "f32"},        {1, 2, "f16"},         {32, 18, "q4_0"},     {32, 20, "q4_1"},
        /*  4 */ {0, 0, ""},           {0, 0, ""},            {32, 22, "q5_0"},     {32, 24, "q5_1"},
        /*  8 */ {32, 34, "q8_0"},     {32, 36, "q8_1"},      {256, 84, "q2_K"},    {256, 110, "q3_K"},
        /* 12 */ {256, 144, "q4_K"},   {256, 176, "q5_K"},    {256, 210, "q6_K"},   {256, 292, "q8_K"},
        /* 16 */ {256, 66, "iq2_xxs"}, {256, 74, "iq2_xs"},   {256, 98, "iq3_xxs"}, {256, 50, "iq1_s"},
        /* 20 */ {32, 18, "iq4_nl"},   {256, 110, "iq3_s"},   {256, 82, "iq2_s"},   {256, 136, "iq4_xs"},
        /* 24 */ {1, 1, "i8"},         {1, 2, "i16"},         {1, 4, "i32"},        {1, 8, "i64"},
        /* 28 */ {0, 0, ""},           {256, 56, "iq1_m"},    {1, 2, "bf16"},       {0, 0, ""},
        /* 32 */ {0, 0, ""},           {0, 0, ""},            {256, 54, "tq1_0"},   {256, 66, "tq2_0"},
        /* 36 */ {0, 0, ""},           {0, 0, ""},            {0, 0, ""},           {32, 17, "mxfp4"},
        /* 40 */ {64, 36, "nvfp4"},     {128, 18, "q1_0"},     {64, 18, "q2_0"},     {1, 1, "f8_e4m3"},
    };
    /* clang-format on */
    return type < TENON_TYPE_LIMIT && types[type].block_length ? &types[type] : NULL;
}

static inline int tenon_type_is_float(uint32_t type) {
    return type == TENON_TYPE_F32 || type == TENON_TYPE_F16 || type == TENON_TYPE_BF16;
}

static inline int tenon_type_is_integer(uint32_t type) {
    return type >= TENON_TYPE_I8 && type <= TENON_TYPE_I64;
}

/* Bytes in `length` consecutive values, a whole number of blocks; 0 for an unknown type. */
static inline int64_t tenon_row_bytes(uint32_t type, int64_t length) {
    const tenon_type_info *info = tenon_type(type);
    return info ? length / info->block_length * info->block_bytes : 0;
}

#endif
