/* GGUF files are in the machine's byte order. The files that are converted are little-endian. */
#ifndef GGUF_BYTE_ORDER_H
#define GGUF_BYTE_ORDER_H

#include <stddef.h>
#include <stdint.h>

enum { MACHINE_IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };

/* Where the `width` least significant bytes of a 64-bit integer start. */
static inline size_t low_bytes_offset(size_t width) {
    return MACHINE_IS_BIG_ENDIAN ? sizeof(uint64_t) - width : 0;
}

/* Puts `count` little-endian numbers of `width` bytes in the machine's order. */
static inline void from_little_endian(void *numbers, size_t count, size_t width) {
    for (uint8_t *at = numbers; MACHINE_IS_BIG_ENDIAN && count > 0; count--, at += width) {
        for (size_t low = 0, high = width - 1; low < high; low++, high--) {
            uint8_t byte = at[low];
            at[low] = at[high];
            at[high] = byte;
        }
    }
}

#endif
