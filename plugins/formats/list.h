/* Every format. To add one: write its file, name it here and in local.mk, and give it a struct in
 * blocks.h and a row in formats.c. A field of more than one byte is in the machine's own byte
 * order. */
#ifndef FORMATS_LIST_H
#define FORMATS_LIST_H

#include "formats/blocks.h"
#include "formats/formats.h"

extern const format format_f32, format_f16, format_bf16;
extern const format format_q4_0, format_q4_1, format_q5_0, format_q5_1, format_q8_0, format_q8_1;
extern const format format_q2_K, format_q3_K, format_q4_K, format_q5_K, format_q6_K, format_q8_K;
extern const format format_iq1_s, format_iq1_m, format_iq2_xxs, format_iq2_xs, format_iq2_s;
extern const format format_iq3_xxs, format_iq3_s, format_iq4_nl, format_iq4_xs;
extern const format format_tq1_0, format_tq2_0, format_mxfp4, format_nvfp4;
extern const format format_q1_0, format_q2_0, format_f8_e4m3;

#endif
