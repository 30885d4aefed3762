#include "storage.h"

#include <stdlib.h>

/* An extent starts constant, so that it may be packed: ggml marks weights late, or over RPC never.
 * It is replaced by a writable one when a node writes it, or the program does after a graph. */
typedef struct extent {
    uint64_t start, end;
    tenon_buffer *buffer;
    bool is_constant, is_in_a_graph;
} extent;

struct arena {
    storage *store;
    uint64_t bytes;
    extent *extents; /* in order, and disjoint */
    size_t count;
    uint8_t background; /* the value of each byte outside them */
    bool has_lost_data;
};

arena *arena_create(storage *store, uint64_t bytes) {
    arena *a = malloc(sizeof *a);
    if (a) {
        *a = (arena){.store = store, .bytes = bytes};
        store->bytes += bytes;
    }
    return a;
}

void arena_destroy(arena *a) {
    storage *store = a->store;
    pthread_mutex_lock(&store->lock);
    for (size_t i = 0; i < a->count; i++) {
        tenon_buffer_destroy(a->extents[i].buffer);
    }
    store->epoch++;
    store->bytes -= a->bytes;
    for (size_t i = 0; store->bytes == 0 && i < MOST_LAYERS; i++) {
        tenon_group_destroy(store->layers[i]); /* the next model gets homes of its own */
        store->layers[i] = NULL;
    }
    pthread_mutex_unlock(&store->lock);
    free(a->extents);
    free(a);
}

static arena *arena_of(const ggml_tensor *x) {
    return buffer_state(root_of(x)->buffer)->context;
}

static uint64_t start_of(const ggml_tensor *x) {
    return (uintptr_t)x->data - ARENA_BASE;
}

/* The index of the first extent that ends after `offset`. */
static size_t find(const arena *a, uint64_t offset) {
    size_t low = 0;
    for (size_t high = a->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (a->extents[middle].end > offset) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

/* Of llama.cpp's "blk.7.attn_q.weight" and "cache_k_l7"; otherwise negative. */
static long layer_in(const char *name) {
    if (strncmp(name, "blk.", 4) == 0) {
        return strtol(name + 4, NULL, 10);
    }
    const char *last = strrchr(name, '_');
    return strncmp(name, "cache_", 6) == 0 && last[1] == 'l' ? strtol(last + 2, NULL, 10) : -1;
}

/* A layer's weights and cache share a home. Groups fill devices in the order of their creation. */
static tenon_status find_group(storage *store, const char *name, tenon_group **group,
                               tenon_error *error) {
    long layer = layer_in(name);
    tenon_status status = TENON_OK;
    for (long i = 0; i <= layer && i < MOST_LAYERS && status == TENON_OK; i++) {
        if (!store->layers[i]) {
            char text[32];
            snprintf(text, sizeof text, "layer %ld", i);
            status = tenon_group_create(store->context, text, &store->layers[i], error);
        }
        *group = store->layers[i];
    }
    return status;
}

/* Gives `made` a buffer with the contents of its range, which covers `count` older extents. */
static tenon_status materialize(const arena *a, extent *made, const char *name, const extent *older,
                                size_t count, tenon_error *error) {
    tenon_buffer_config config = TENON_INIT(tenon_buffer_config);
    config.flags = made->is_constant ? TENON_BUFFER_CONSTANT : 0;
    config.bytes = made->end - made->start;
    config.name = name;
    tenon_status status = find_group(a->store, name, &config.group, error);
    status =
        status ? status : tenon_buffer_create(a->store->context, &config, &made->buffer, error);
    if (status == TENON_OK && a->background) {
        status = tenon_buffer_fill(made->buffer, 0, a->background, config.bytes, error);
    }
    for (const extent *it = older; it < older + count && status == TENON_OK; it++) {
        status = tenon_buffer_copy(made->buffer, it->start - made->start, it->buffer, 0,
                                   it->end - it->start, error);
    }
    if (status != TENON_OK) {
        tenon_buffer_destroy(made->buffer);
    }
    return status;
}

/* Puts `made` in place of all the extents that it meets, and widens it to cover them. */
static tenon_status insert(arena *a, extent made, const char *name, tenon_error *error) {
    extent *grown = realloc(a->extents, (a->count + 1) * sizeof *grown);
    if (!grown) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of host memory");
    }
    a->extents = grown;
    extent *first = grown + find(a, made.start), *after = first, *end = grown + a->count;
    for (; after < end && after->start < made.end; after++) {
        made.start = after->start < made.start ? after->start : made.start;
        made.end = after->end > made.end ? after->end : made.end;
        made.is_constant = false;
    }
    size_t replaced = (size_t)(after - first);
    tenon_status status = materialize(a, &made, name, first, replaced, error);
    if (status != TENON_OK) {
        return status;
    }
    for (size_t i = 0; i < replaced; i++) {
        tenon_buffer_destroy(first[i].buffer);
    }
    a->store->epoch += replaced;
    memmove(first + 1, after, (size_t)(end - after) * sizeof *first);
    *first = made;
    a->count = a->count + 1 - replaced;
    return TENON_OK;
}

/* The extent that holds all of `x`, or null. */
static extent *extent_of(const ggml_tensor *x) {
    const arena *a = arena_of(x);
    size_t i = find(a, start_of(x));
    bool holds = i < a->count && a->extents[i].start <= start_of(x) &&
                 start_of(x) + ggml.tensor_bytes(x) <= a->extents[i].end;
    return holds ? &a->extents[i] : NULL;
}

tenon_status storage_reserve(const ggml_tensor *x, bool is_written, tenon_error *error) {
    const ggml_tensor *root = root_of(x);
    arena *a = arena_of(x);
    if (a->has_lost_data) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "\"%s\" is in a buffer that missed a write",
                          x->name);
    }
    const extent *present = extent_of(x);
    if (present && !(is_written && present->is_constant)) {
        return TENON_OK;
    }
    uint64_t end = start_of(x) + ggml.tensor_bytes(x);
    uint64_t root_end = start_of(root) + ggml.tensor_bytes(root);
    extent made = {
        .start = start_of(root) - start_of(root) % ARENA_ALIGNMENT,
        .end = end > root_end ? end : root_end,
        .is_constant = !is_written && buffer_state(root->buffer)->usage != GGML_USAGE_COMPUTE,
    };
    return insert(a, made, root->name, error);
}

tenon_buffer *storage_locate(const ggml_tensor *x, uint64_t *offset) {
    extent *e = extent_of(x);
    e->is_in_a_graph = true;
    *offset = start_of(x) - e->start;
    return e->buffer;
}

/* Unlocks, and returns whether the access succeeded. */
static bool end_access(arena *a, tenon_status status, const tenon_error *error) {
    if (status != TENON_OK && !a->has_lost_data) {
        library_log(GGML_LOG_ERROR, "%s", error->message);
        a->has_lost_data = true;
        a->store->epoch++;
    }
    pthread_mutex_unlock(&a->store->lock);
    return status == TENON_OK;
}

/* Locks. On success gives the buffer, and turns an offset in the tensor into one in the buffer. */
static tenon_status begin_access(const ggml_tensor *x, bool writes, tenon_buffer **buffer,
                                 size_t *offset, tenon_error *error) {
    pthread_mutex_lock(&arena_of(x)->store->lock);
    const extent *e = extent_of(x);
    tenon_status status = storage_reserve(x, writes && e && e->is_in_a_graph, error);
    if (status == TENON_OK) {
        e = extent_of(x);
        *buffer = e->buffer;
        *offset += start_of(x) - e->start;
    }
    return status;
}

void storage_fill(const ggml_tensor *x, uint8_t value, size_t offset, size_t bytes) {
    tenon_error error = TENON_INIT(tenon_error);
    tenon_buffer *buffer;
    tenon_status status = begin_access(x, true, &buffer, &offset, &error);
    status = status ? status : tenon_buffer_fill(buffer, offset, value, bytes, &error);
    end_access(arena_of(x), status, &error);
}

bool storage_write(const ggml_tensor *x, const void *from, size_t offset, size_t bytes) {
    tenon_error error = TENON_INIT(tenon_error);
    tenon_buffer *buffer;
    tenon_status status = begin_access(x, true, &buffer, &offset, &error);
    status = status ? status : tenon_buffer_write(buffer, offset, from, bytes, &error);
    return end_access(arena_of(x), status, &error);
}

bool storage_read(const ggml_tensor *x, void *to, size_t offset, size_t bytes) {
    tenon_error error = TENON_INIT(tenon_error);
    tenon_buffer *buffer;
    tenon_status status = begin_access(x, false, &buffer, &offset, &error);
    status = status ? status : tenon_buffer_read(buffer, offset, to, bytes, &error);
    if (status != TENON_OK) {
        memset(to, 0xff, bytes);
    }
    return end_access(arena_of(x), status, &error);
}

void arena_clear(arena *a, uint8_t value) {
    tenon_error error = TENON_INIT(tenon_error);
    tenon_status status = TENON_OK;
    pthread_mutex_lock(&a->store->lock);
    a->background = value;
    a->has_lost_data = false;
    for (size_t i = 0; i < a->count && status == TENON_OK; i++) {
        const extent *e = &a->extents[i];
        status = tenon_buffer_fill(e->buffer, 0, value, e->end - e->start, &error);
    }
    end_access(a, status, &error);
}
