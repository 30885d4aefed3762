/* What a file can be written as: one type, or a mix that gives some matrices more bits. */
#ifndef QUANTIZE_SCHEMES_H
#define QUANTIZE_SCHEMES_H

#include <tenon/types.h>

typedef enum mix {
    MIX_PURE,   /* one type for every matrix */
    MIX_OUTPUT, /* but for the output matrix */
    MIX_COPY,   /* each tensor keeps its own */
    MIX_MXFP4_MOE,
    MIX_USUAL, /* what llama.cpp does under any quantized type; the rest add to that */
    MIX_IQ1,
    MIX_IQ2,
    MIX_IQ2_S, /* and iq2_m */
    MIX_Q2_K_S,
    MIX_Q2_K,
    MIX_IQ3_XXS,
    MIX_IQ3_XS,
    MIX_IQ3_S,
    MIX_IQ3_M,
    MIX_Q3_K_S,
    MIX_Q3_K_M,
    MIX_Q3_K_L,
    MIX_IQ4,
    MIX_Q4_K_S,
    MIX_Q4_K_M,
    MIX_Q5_K_M
} mix;

typedef struct scheme {
    uint32_t type;      /* of most matrices */
    uint32_t file_type; /* the value of general.file_type */
    mix mix;
} scheme;

/* Fails with the reason if the name is not one that can be written. */
tenon_status scheme_find(const char *name, scheme *found, tenon_error *error);
scheme scheme_made_pure(scheme mixed);

/* Whether TENON_OP_ENCODE chooses a type's scales. Without a guide, those that llama-quantize takes
 * from a block's extremes are taken so here too. */
typedef enum fitting { FITS_NEVER, FITS_IF_GUIDED, FITS_ALWAYS } fitting;
fitting type_fitting(uint32_t type);

/* These take any type but an integer. */

/* The type itself if rows of this length are whole blocks of it; else one with as many bits. */
uint32_t type_for_rows(uint32_t type, int64_t length);
/* The magnitude up to which it holds values of either sign. */
float type_reach(uint32_t type);

#endif
