/* ggml's buffers, on Tenon's.
 *
 * ggml asks for one block and places tensors in it by address. Tenon packs and places a buffer as a
 * whole, so a block is only a range of addresses, an arena. Its extents, each a Tenon buffer,
 * appear as tensors are touched: one for each weight, and merged ones where ggml reuses addresses.
 */
#ifndef GGML_ADAPTER_STORAGE_H
#define GGML_ADAPTER_STORAGE_H

#include "library.h"

#include <pthread.h>
#include <stdatomic.h>
#include <tenon/buffer.h>

/* Every arena starts at this address, which is never dereferenced. */
enum { ARENA_BASE = 4096, ARENA_ALIGNMENT = 64, MOST_LAYERS = 512 };

typedef struct storage {
    tenon_context *context;
    pthread_mutex_t lock;
    /* Changes when an extent goes, and so outdates every plan. */
    _Atomic uint64_t epoch;
    _Atomic uint64_t bytes; /* of all arenas */
    tenon_group *layers[MOST_LAYERS];
} storage;

typedef struct arena arena;

/* Null if memory is short. */
arena *arena_create(storage *store, uint64_t bytes);
void arena_destroy(arena *a);

/* These take the lock. The tensor is in an arena, and the range is in the tensor. ggml cannot be
 * told of a failure here: it is logged, and then reads give NaNs and graphs fail. */
void arena_clear(arena *a, uint8_t value);
void storage_fill(const ggml_tensor *x, uint8_t value, size_t offset, size_t bytes);
bool storage_write(const ggml_tensor *x, const void *from, size_t offset, size_t bytes);
bool storage_read(const ggml_tensor *x, void *to, size_t offset, size_t bytes);

/* These need the lock, and a tensor that is not empty. Reserve all of a graph's tensors before
 * locating any, since reserving can replace extents. */
tenon_status storage_reserve(const ggml_tensor *x, bool is_written, tenon_error *error);
tenon_buffer *storage_locate(const ggml_tensor *x, uint64_t *offset);

#endif
