/* The tables that define the IQ and FP4 formats, for every backend. The IQ tables are the work of
 * the ggml authors (https://github.com/ggml-org/ggml), used under the MIT licence: see LICENSE.
 * Each is a bare initializer list in codebooks/, so that device code can include it too.
 *
 * An entry holds consecutive values, one a byte, with the first in the lowest byte. */
#ifndef FORMATS_CODEBOOKS_H
#define FORMATS_CODEBOOKS_H

#include <stdint.h>

/* Magnitudes of 8, 25 or 43. */
extern const uint64_t iq2_xxs_codebook[256];
extern const uint64_t iq2_xs_codebook[512];
extern const uint64_t iq2_s_codebook[1024];
/* Signed bytes of -1, 0 or 1, for iq1_s and iq1_m. */
extern const uint64_t iq1_codebook[2048];
/* Magnitudes from 4 to 62. */
extern const uint32_t iq3_xxs_codebook[256];
/* Odd magnitudes from 1 to 15. */
extern const uint32_t iq3_s_codebook[512];
/* Ascending levels, for iq4_nl and iq4_xs. */
extern const int8_t iq4_values[16];
/* Twice the E2M1 value, for mxfp4 and nvfp4. */
extern const int8_t fp4_values[16];

#endif
