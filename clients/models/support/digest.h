/* A hash for keys and checksums; not for security. Saved sequences hold it, so it may not change.
 */
#ifndef SUPPORT_DIGEST_H
#define SUPPORT_DIGEST_H

#include <stdint.h>
#include <string.h>

/* FNV-1a, on eight bytes at a time and with a rotation that brings the high bits down. */
static inline uint64_t digest(uint64_t sum, const void *data, uint64_t bytes) {
    for (uint64_t at = 0; at < bytes; at += sizeof sum) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + at, bytes - at < sizeof word ? bytes - at : sizeof word);
        sum = (sum ^ word) * UINT64_C(0x100000001b3);
        sum = sum << 29 | sum >> 35;
    }
    return sum;
}

#endif
