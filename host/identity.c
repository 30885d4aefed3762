/* What a weight is called in every process: a hash of its contents. */
#include "buffer.h"

#include <stdlib.h>

enum { PIECE_BYTES = 1 << 20 };

static bool hash_contents(const tenon_buffer *buffer, struct hash *hash) {
    const char *original = buffer->config.memory;
    char *piece = original ? NULL : malloc(PIECE_BYTES);
    bool is_read = original || piece;
    *hash = (struct hash){0};
    for (uint64_t at = 0; at < buffer->config.bytes && is_read; at += PIECE_BYTES) {
        size_t bytes = (size_t)min_u64(PIECE_BYTES, buffer->config.bytes - at);
        is_read = original || buffer_read_plain(buffer, at, piece, bytes, NULL) == TENON_OK;
        if (is_read) {
            hash_add(hash, original ? original + at : piece, bytes);
        }
    }
    free(piece);
    return is_read;
}

bool weight_identity(const struct traced_operand *x, struct hash *identity) {
    tenon_buffer *buffer = x->weight;
    if (buffer && !buffer->has_identity) {
        pthread_rwlock_wrlock(&buffer->lock);
        buffer->has_identity = buffer->has_identity || hash_contents(buffer, &buffer->identity);
        pthread_rwlock_unlock(&buffer->lock);
    }
    if (!buffer || !buffer->has_identity) {
        return false;
    }
    *identity = buffer->identity;
    const tenon_operand *layout = &x->operand;
    hash_add(identity, (uint64_t[]){x->weight_offset, layout->type}, 2 * sizeof(uint64_t));
    hash_add(identity, layout->shape, sizeof layout->shape);
    hash_add(identity, layout->strides, sizeof layout->strides);
    return true;
}
