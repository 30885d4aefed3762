/* Every format. To add one: write its file, name it here and in local.mk, and give it a row in
 * formats.c. Fields of more than one byte are little-endian, as are the machines that Tenon runs
 * on.
 */
#ifndef FORMATS_LIST_H
#define FORMATS_LIST_H

#include "formats/formats.h"

extern const format format_f32, format_f16, format_bf16;
extern const format format_q4_0, format_q5_0, format_q8_0;
extern const format format_q4_K, format_q6_K;

#endif
