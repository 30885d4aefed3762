#include "schemes.h"

#include "support/failure.h"

#include <float.h>
#include <strings.h>
#include <tenon/models/convert.h>
#include <tenon/tenon.h>

#define F16_MAX 65504.0f
#define BF16_MAX 0x1.fep127f

/* Each numeric type. Its reach is the largest scale times what the codes multiply that by;
 * encoders saturate beyond it. q8_1 and q8_K have no file type, and borrow that of q8_0. */
static const struct {
    uint32_t file_type;
    uint32_t fallback;
    float reach;
    fitting fitting;
} writable[TENON_TYPE_LIMIT] = {
    [TENON_TYPE_F32] = {0, TENON_TYPE_F32, FLT_MAX, FITS_NEVER},
    [TENON_TYPE_F16] = {1, TENON_TYPE_F16, F16_MAX, FITS_NEVER},
    [TENON_TYPE_BF16] = {32, TENON_TYPE_BF16, BF16_MAX, FITS_NEVER},
    [TENON_TYPE_Q4_0] = {2, TENON_TYPE_F16, F16_MAX * 7, FITS_IF_GUIDED},
    [TENON_TYPE_Q4_1] = {3, TENON_TYPE_F16, F16_MAX, FITS_IF_GUIDED},
    [TENON_TYPE_Q5_0] = {8, TENON_TYPE_F16, F16_MAX * 15, FITS_IF_GUIDED},
    [TENON_TYPE_Q5_1] = {9, TENON_TYPE_F16, F16_MAX, FITS_IF_GUIDED},
    [TENON_TYPE_Q8_0] = {7, TENON_TYPE_F16, F16_MAX * 127, FITS_IF_GUIDED},
    [TENON_TYPE_Q8_1] = {7, TENON_TYPE_F16, F16_MAX * 127, FITS_NEVER},
    [TENON_TYPE_Q2_K] = {10, TENON_TYPE_Q4_0, F16_MAX * 15, FITS_ALWAYS},
    [TENON_TYPE_Q3_K] = {11, TENON_TYPE_Q4_0, F16_MAX * 31 * 3, FITS_ALWAYS},
    [TENON_TYPE_Q4_K] = {14, TENON_TYPE_Q5_0, F16_MAX * 63, FITS_ALWAYS},
    [TENON_TYPE_Q5_K] = {16, TENON_TYPE_Q5_1, F16_MAX * 63, FITS_ALWAYS},
    [TENON_TYPE_Q6_K] = {18, TENON_TYPE_Q8_0, F16_MAX * 127 * 31, FITS_ALWAYS},
    [TENON_TYPE_Q8_K] = {7, TENON_TYPE_Q8_0, FLT_MAX, FITS_NEVER},
    [TENON_TYPE_IQ1_S] = {24, TENON_TYPE_IQ4_NL, F16_MAX * 13, FITS_ALWAYS},
    [TENON_TYPE_IQ1_M] = {31, TENON_TYPE_IQ4_NL, F16_MAX * 13, FITS_ALWAYS},
    [TENON_TYPE_IQ2_XXS] = {19, TENON_TYPE_IQ4_NL, F16_MAX * 31, FITS_ALWAYS},
    [TENON_TYPE_IQ2_XS] = {20, TENON_TYPE_IQ4_NL, F16_MAX * 31, FITS_ALWAYS},
    [TENON_TYPE_IQ2_S] = {28, TENON_TYPE_IQ4_NL, F16_MAX * 31, FITS_ALWAYS},
    [TENON_TYPE_IQ3_XXS] = {23, TENON_TYPE_IQ4_NL, F16_MAX * 31, FITS_ALWAYS},
    [TENON_TYPE_IQ3_S] = {26, TENON_TYPE_IQ4_NL, F16_MAX * 31, FITS_ALWAYS},
    [TENON_TYPE_IQ4_NL] = {25, TENON_TYPE_F16, F16_MAX * 113, FITS_ALWAYS},
    [TENON_TYPE_IQ4_XS] = {30, TENON_TYPE_IQ4_NL, F16_MAX * 31 * 113, FITS_ALWAYS},
    [TENON_TYPE_TQ1_0] = {36, TENON_TYPE_Q4_0, F16_MAX, FITS_ALWAYS},
    [TENON_TYPE_TQ2_0] = {37, TENON_TYPE_Q4_0, F16_MAX, FITS_ALWAYS},
    [TENON_TYPE_MXFP4] = {38, TENON_TYPE_F16, FLT_MAX, FITS_IF_GUIDED},
    [TENON_TYPE_NVFP4] = {39, TENON_TYPE_Q4_0, 448 * 6, FITS_ALWAYS},
    [TENON_TYPE_Q1_0] = {40, TENON_TYPE_Q4_0, F16_MAX, FITS_IF_GUIDED},
    [TENON_TYPE_Q2_0] = {41, TENON_TYPE_Q4_0, F16_MAX, FITS_ALWAYS},
    [TENON_TYPE_F8_E4M3] = {42, TENON_TYPE_F8_E4M3, 448, FITS_NEVER},
};

/* llama-quantize's names. Any other type's name is MIX_OUTPUT. */
static const struct {
    const char *name;
    scheme scheme;
} mixes[] = {
    {"q4_0", {TENON_TYPE_Q4_0, 2, MIX_USUAL}},
    {"q4_1", {TENON_TYPE_Q4_1, 3, MIX_USUAL}},
    {"q5_0", {TENON_TYPE_Q5_0, 8, MIX_USUAL}},
    {"q5_1", {TENON_TYPE_Q5_1, 9, MIX_USUAL}},
    {"q1_0", {TENON_TYPE_Q1_0, 40, MIX_USUAL}},
    {"q2_0", {TENON_TYPE_Q2_0, 41, MIX_USUAL}},
    {"iq1_s", {TENON_TYPE_IQ1_S, 24, MIX_IQ1}},
    {"iq1_m", {TENON_TYPE_IQ1_M, 31, MIX_IQ1}},
    {"iq2_xxs", {TENON_TYPE_IQ2_XXS, 19, MIX_IQ2}},
    {"iq2_xs", {TENON_TYPE_IQ2_XS, 20, MIX_IQ2}},
    {"iq2_s", {TENON_TYPE_IQ2_XS, 28, MIX_IQ2_S}},
    {"iq2_m", {TENON_TYPE_IQ2_S, 29, MIX_IQ2_S}},
    {"iq3_xxs", {TENON_TYPE_IQ3_XXS, 23, MIX_IQ3_XXS}},
    {"iq3_xs", {TENON_TYPE_IQ3_S, 22, MIX_IQ3_XS}},
    {"iq3_s", {TENON_TYPE_IQ3_S, 26, MIX_IQ3_S}},
    {"iq3_m", {TENON_TYPE_IQ3_S, 27, MIX_IQ3_M}},
    {"q2_K_S", {TENON_TYPE_Q2_K, 21, MIX_Q2_K_S}},
    {"q2_K", {TENON_TYPE_Q2_K, 10, MIX_Q2_K}},
    {"q3_K", {TENON_TYPE_Q3_K, 12, MIX_Q3_K_M}},
    {"q3_K_S", {TENON_TYPE_Q3_K, 11, MIX_Q3_K_S}},
    {"q3_K_M", {TENON_TYPE_Q3_K, 12, MIX_Q3_K_M}},
    {"q3_K_L", {TENON_TYPE_Q3_K, 13, MIX_Q3_K_L}},
    {"q4_K", {TENON_TYPE_Q4_K, 15, MIX_Q4_K_M}},
    {"q4_K_S", {TENON_TYPE_Q4_K, 14, MIX_Q4_K_S}},
    {"q4_K_M", {TENON_TYPE_Q4_K, 15, MIX_Q4_K_M}},
    {"q5_K", {TENON_TYPE_Q5_K, 17, MIX_Q5_K_M}},
    {"q5_K_S", {TENON_TYPE_Q5_K, 16, MIX_USUAL}},
    {"q5_K_M", {TENON_TYPE_Q5_K, 17, MIX_Q5_K_M}},
    {"q6_K", {TENON_TYPE_Q6_K, 18, MIX_USUAL}},
    {"iq4_nl", {TENON_TYPE_IQ4_NL, 25, MIX_IQ4}},
    {"iq4_xs", {TENON_TYPE_IQ4_XS, 30, MIX_IQ4}},
    {"tq1_0", {TENON_TYPE_TQ1_0, 36, MIX_USUAL}},
    {"tq2_0", {TENON_TYPE_TQ2_0, 37, MIX_USUAL}},
    {"mxfp4_moe", {TENON_TYPE_MXFP4, 38, MIX_MXFP4_MOE}},
    {"copy", {TENON_TYPE_F16, 1, MIX_COPY}},
};

static tenon_status fail_unknown(const char *name, tenon_error *error) {
    char names[480];
    int used = 0;
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        if (type_reach(type) > 0) {
            used += snprintf(names + used, sizeof names - used, " %s", tenon_type(type)->name);
        }
    }
    for (size_t i = 0; i < sizeof mixes / sizeof *mixes; i++) {
        uint32_t type;
        if (tenon_type_from_name(mixes[i].name, &type) != TENON_OK) {
            used += snprintf(names + used, sizeof names - used, " %s", mixes[i].name);
        }
    }
    return TENON_FAIL(error, TENON_INVALID, "'%.32s' is not a type for weights; there are%s", name,
                      names);
}

tenon_status scheme_find(const char *name, scheme *found, tenon_error *error) {
    name = name ? name : "";
    for (size_t i = 0; i < sizeof mixes / sizeof *mixes; i++) {
        if (strcasecmp(name, mixes[i].name) == 0) {
            *found = mixes[i].scheme;
            return TENON_OK;
        }
    }
    uint32_t type;
    if (tenon_type_from_name(name, &type) != TENON_OK || tenon_type_is_integer(type)) {
        return fail_unknown(name, error);
    }
    *found = (scheme){type, writable[type].file_type, MIX_OUTPUT};
    return TENON_OK;
}

/* The mix that is named iq2_s is mostly iq2_xs. */
scheme scheme_made_pure(scheme mixed) {
    uint32_t type = mixed.mix == MIX_IQ2_S ? TENON_TYPE_IQ2_S : mixed.type;
    return mixed.mix == MIX_COPY ? mixed : (scheme){type, writable[type].file_type, MIX_PURE};
}

tenon_status tenon_convert_check_type(const char *type, tenon_error *error) {
    scheme found;
    return on_one_line(scheme_find(type, &found, error), error);
}

uint32_t type_for_rows(uint32_t type, int64_t length) {
    while (length % tenon_type(type)->block_length != 0) {
        type = writable[type].fallback;
    }
    return type;
}

float type_reach(uint32_t type) {
    return writable[type].reach;
}

fitting type_fitting(uint32_t type) {
    return writable[type].fitting;
}
