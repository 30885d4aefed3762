/* ggml's buffers, on Tenon's.
 *
 * ggml asks for one block and places tensors in it by address. Tenon packs and places a buffer as a
 * whole, so a block is only a range of addresses, an arena. Its extents, each a Tenon buffer,
 * appear as tensors are touched: one for each weight, and merged ones where ggml reuses addresses.
 * Where the block is the program's own memory, such as a mapped file, the extents wrap it. */
#ifndef GGML_ADAPTER_STORAGE_H
#define GGML_ADAPTER_STORAGE_H

#include "interface/library.h"

#include <pthread.h>
#include <stdatomic.h>
#include <tenon/plan.h>

/* An arena without memory starts at this address, which is never dereferenced. */
enum { ARENA_BASE = 4096, ARENA_ALIGNMENT = 64, MOST_LAYERS = 512 };

typedef struct arena arena;

/* The entry point sets the first three. */
extern struct storage {
    tenon_context *context;
    ggml_buffer_type *type;
    bool takes_host_buffers; /* graphs may use those of ggml's CPU backend too */

    pthread_mutex_t lock;
    /* Changes when an extent goes, and so outdates every plan. */
    _Atomic uint64_t epoch;
    _Atomic uint64_t bytes; /* of the arenas without memory */
    /* Arenas that llama.cpp caches experts in. It fills them when ggml copies host weights to the
     * device, so ggml must then think that the adapter cannot read those. */
    _Atomic uint32_t expert_caches;
    size_t arena_count;
    arena *adopted;
    tenon_group *layers[MOST_LAYERS];
} storage;

/* Whether ggml has put the tensor's memory in a buffer of the adapter's type. */
bool is_in_tenon(const ggml_tensor *x);
/* Whether it has put it in a host buffer that graphs may use. */
bool is_in_host_buffer(const ggml_tensor *x);
/* Fails unless the tensor is empty or has an address in one of those. */
tenon_status check_place(const ggml_tensor *x, tenon_error *error);

void *arena_base(const arena *a);

/* These take the lock. */

/* `memory` may be null. Null if memory is short. */
arena *arena_create(void *memory, uint64_t bytes);
/* Gives a host buffer an arena unless it has one, and then replaces these of its functions. Returns
 * false if memory is short. */
bool arena_adopt(ggml_buffer *buffer, const buffer_functions *replacements);
void arena_holds_expert_cache(arena *a);
/* Calls the release function that an adopted buffer had. */
void arena_destroy(ggml_buffer *buffer);

/* The tensors are in arenas, and the range is in the tensor. With a stream, the access is queued on
 * it. ggml cannot be told of a failure here: it is logged, and then reads give NaNs and graphs
 * fail. */
void arena_clear(const ggml_buffer *buffer, uint8_t value);
void storage_fill(const ggml_tensor *x, uint8_t value, size_t offset, size_t bytes);
bool storage_write(tenon_stream *stream, const ggml_tensor *x, const void *from, size_t offset,
                   size_t bytes);
bool storage_read(const ggml_tensor *x, void *to, size_t offset, size_t bytes);
void storage_copy(tenon_stream *stream, const ggml_tensor *to, const ggml_tensor *from);

/* These need the lock, and a tensor that is not empty. Reserve all of a graph's tensors before
 * locating any, since reserving can replace extents. */
tenon_status storage_reserve(const ggml_tensor *x, bool is_written, tenon_error *error);
tenon_buffer *storage_locate(const ggml_tensor *x, uint64_t *offset);

#endif
