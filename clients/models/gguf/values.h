/* Metadata values. An array's `elements` point at its numbers in the file, at a list of the
 * addresses of its strings' lengths, or at the tenon_gguf_value of each array inside it. */
#ifndef GGUF_VALUES_H
#define GGUF_VALUES_H

#include <stdbool.h>
#include <tenon/models/gguf.h>

/* 0 unless the type is a number or a bool. */
uint32_t gguf_number_bytes(uint32_t type);
bool gguf_is_float(uint32_t type);
bool gguf_is_integer(uint32_t type);
/* Whether the value is an integer from 0 to UINT32_MAX. */
bool gguf_is_u32(const tenon_gguf_value *value);

/* Between a value, whose type is set, and its bytes in a file, which need no alignment. */
void gguf_decode_number(tenon_gguf_value *value, const uint8_t *bytes);
void gguf_encode_number(const tenon_gguf_value *value, uint8_t *bytes);

#endif
