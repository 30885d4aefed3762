/* What a file can be written as: one type, or a mix that gives some matrices more bits. */
#ifndef QUANTIZE_SCHEMES_H
#define QUANTIZE_SCHEMES_H

#include <tenon/types.h>

typedef enum mix { MIX_NONE, MIX_Q3_K_M, MIX_Q4_K_S, MIX_Q4_K_M, MIX_Q5_K_M } mix;

typedef struct scheme {
    uint32_t type;      /* of most matrices */
    uint32_t file_type; /* the value of general.file_type */
    mix mix;
} scheme;

/* Fails with the reason if the name is not one that can be written. */
tenon_status scheme_find(const char *name, scheme *found, tenon_error *error);

/* These take a type that can be written. */

/* The type itself if rows of this length are whole blocks of it; else one with as many bits. */
uint32_t type_for_rows(uint32_t type, int64_t length);
/* The magnitude up to which it holds values of either sign. */
float type_reach(uint32_t type);

#endif
