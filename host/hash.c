#include "hash.h"

#include <string.h>

enum { LANES = 4 };

/* One to one, and each bit of the argument reaches every bit of the result. */
static uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 29) * UINT64_C(0xbb67ae8584caa73b);
    return x ^ x >> 32;
}

/* A word goes into two lanes, so that a difference lasts in more than 64 bits. */
static void absorb(uint64_t lanes[LANES], const uint64_t words[LANES]) {
    for (int i = 0; i < LANES; i++) {
        lanes[i] = scramble(lanes[i] ^ words[i]) + words[(i + 1) % LANES];
    }
}

void hash_add(struct hash *hash, const void *bytes, size_t count) {
    uint64_t lanes[LANES] = {hash->words[0], hash->words[1], count, 1}, words[LANES];
    const char *at = bytes;
    for (; count >= sizeof words; count -= sizeof words, at += sizeof words) {
        absorb(lanes, memcpy(words, at, sizeof words));
    }
    absorb(lanes, memcpy(memset(words, 0, sizeof words), at, count));
    for (int i = 0; i < LANES; i++) {
        hash->words[0] = scramble(hash->words[0] ^ lanes[i]);
        hash->words[1] = scramble(hash->words[1] + ~lanes[LANES - 1 - i]);
    }
}

void hash_add_text(struct hash *hash, const char *text) {
    hash_add(hash, text ? text : "", text ? strlen(text) + 1 : 0);
}
