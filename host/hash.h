/* A fast hash of 128 bits, for the keys of caches. It is no defence against chosen inputs. */
#ifndef HOST_HASH_H
#define HOST_HASH_H

#include <stddef.h>
#include <stdint.h>

struct hash {
    uint64_t words[2];
};

/* Mixes bytes into a hash, which starts as zeros. How the bytes are cut into calls matters. */
void hash_add(struct hash *hash, const void *bytes, size_t count);
/* Null is not the empty text. */
void hash_add_text(struct hash *hash, const char *text);

#endif
