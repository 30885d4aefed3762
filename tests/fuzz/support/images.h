/* Model files made from JSON, so that the JSON mutator can change them and keep their lengths
 * right. Tensor data is small finite numbers in every float type, and ends with huge ones and NaNs.
 * A result lasts until the next call. */
#ifndef FUZZ_IMAGES_H
#define FUZZ_IMAGES_H

#include "fuzz/fuzz.h"

/* The header's length, the header and 16 KiB of data. */
bytes safetensors_image(bytes header);

/* From an object of keys and values. A number is a u32, an i64 or an f32 unless it is wrapped in
 * its type, as in {"i16": 7}; an array has its first element's type. Two keys are not metadata:
 *     "tensors": {NAME: [type, offset, dimension...]}, "data": the bytes of tensor data
 * Text that is not JSON is its own image. */
bytes gguf_image(bytes description);

#endif
