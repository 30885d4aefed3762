#include "storage.h"

#include "pages.h"

#include <stdlib.h>

/* An extent starts constant, so that it may be packed: ggml marks weights late, or over RPC never.
 * It is replaced by a writable one when a node writes it, or the program does after a graph. */
typedef struct extent {
    uint64_t start, end;
    tenon_buffer *buffer;
    bool is_constant, is_in_a_graph;
} extent;

struct arena {
    uint64_t bytes;
    char *memory; /* the program's, which always has the current bytes; or null */
    bool drops_pages;
    extent *extents; /* in order, and disjoint */
    size_t count;
    uint8_t background; /* the value of each byte outside them, if there is no memory */
    bool has_lost_data, holds_expert_cache;

    /* Of an adopted buffer. */
    struct arena *next;
    const ggml_buffer *buffer;
    void (*release)(ggml_buffer *);
};

struct storage storage = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool is_in_tenon(const ggml_tensor *x) {
    const ggml_buffer *buffer = root_of(x)->buffer;
    return buffer && buffer_state(buffer)->type == storage.type;
}

bool is_in_host_buffer(const ggml_tensor *x) {
    const ggml_buffer *buffer = root_of(x)->buffer;
    return storage.takes_host_buffers && buffer && ggml.is_host(buffer_state(buffer)->type);
}

tenon_status check_place(const ggml_tensor *x, tenon_error *error) {
    if (is_empty(x) || (x->data && (is_in_tenon(x) || is_in_host_buffer(x)))) {
        return TENON_OK;
    }
    return TENON_FAIL(error, TENON_INVALID, "tensor \"%s\" is not in a Tenon buffer", x->name);
}

static arena *new_arena(void *memory, uint64_t bytes) {
    arena *a = malloc(sizeof *a);
    if (a) {
        *a = (arena){bytes, memory, .drops_pages = memory && pages_can_be_dropped(memory, bytes)};
        storage.bytes += memory ? 0 : bytes;
        storage.arena_count++;
    }
    return a;
}

arena *arena_create(void *memory, uint64_t bytes) {
    pthread_mutex_lock(&storage.lock);
    arena *a = new_arena(memory, bytes);
    pthread_mutex_unlock(&storage.lock);
    return a;
}

static arena **adopted_link(const ggml_buffer *buffer) {
    arena **link = &storage.adopted;
    while (*link && (*link)->buffer != buffer) {
        link = &(*link)->next;
    }
    return link;
}

static arena *arena_in(const ggml_buffer *buffer) {
    const ggml_buffer_state *state = buffer_state(buffer);
    return state->type == storage.type ? state->context : *adopted_link(buffer);
}

bool arena_adopt(ggml_buffer *buffer, const buffer_functions *replacements) {
    pthread_mutex_lock(&storage.lock);
    arena **link = adopted_link(buffer);
    if (!*link && (*link = new_arena(ggml.buffer_base(buffer), buffer_state(buffer)->bytes))) {
        (*link)->buffer = buffer;
        (*link)->release = functions_of(buffer).release;
        replace_functions(buffer, replacements);
    }
    bool is_adopted = *link;
    pthread_mutex_unlock(&storage.lock);
    return is_adopted;
}

void arena_holds_expert_cache(arena *a) {
    pthread_mutex_lock(&storage.lock);
    storage.expert_caches += !a->holds_expert_cache;
    a->holds_expert_cache = true;
    pthread_mutex_unlock(&storage.lock);
}

static void drop_extents(arena *a) {
    for (size_t i = 0; i < a->count; i++) {
        tenon_buffer_destroy(a->extents[i].buffer);
    }
    a->count = 0;
    storage.epoch++;
}

void arena_destroy(ggml_buffer *buffer) {
    pthread_mutex_lock(&storage.lock);
    arena *a = arena_in(buffer);
    if (a->buffer) {
        *adopted_link(buffer) = a->next;
    }
    drop_extents(a);
    storage.bytes -= a->memory ? 0 : a->bytes;
    storage.expert_caches -= a->holds_expert_cache;
    storage.arena_count--;
    for (size_t i = 0; storage.arena_count == 0 && i < MOST_LAYERS; i++) {
        tenon_group_destroy(storage.layers[i]); /* the next model gets homes of its own */
        storage.layers[i] = NULL;
    }
    pthread_mutex_unlock(&storage.lock);
    if (a->release) {
        a->release(buffer);
    }
    free(a->extents);
    free(a);
}

static arena *arena_of(const ggml_tensor *x) {
    return arena_in(root_of(x)->buffer);
}

void *arena_base(const arena *a) {
    return a->memory ? a->memory : (void *)ARENA_BASE; // NOLINT(performance-no-int-to-ptr)
}

static uint64_t start_of(const ggml_tensor *x) {
    return (uintptr_t)x->data - (uintptr_t)arena_base(arena_of(x));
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
static tenon_status find_group(const char *name, tenon_group **group, tenon_error *error) {
    long layer = layer_in(name);
    tenon_status status = TENON_OK;
    for (long i = 0; i <= layer && i < MOST_LAYERS && status == TENON_OK; i++) {
        if (!storage.layers[i]) {
            char text[32];
            snprintf(text, sizeof text, "layer %ld", i);
            status = tenon_group_create(storage.context, text, &storage.layers[i], error);
        }
        *group = storage.layers[i];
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
    config.memory = a->memory ? a->memory + made->start : NULL;
    config.copied = a->drops_pages ? pages_drop : NULL;
    /* What the program left on the host gets a device only after the layers that it offloaded. */
    tenon_status status = a->buffer ? TENON_OK : find_group(name, &config.group, error);
    status = status ? status : tenon_buffer_create(storage.context, &config, &made->buffer, error);
    if (a->memory) {
        return status;
    }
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
    storage.epoch += replaced;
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

/* llama.cpp changes a model's matrices only through ggml, or after it has flagged them as trained.
 */
static bool is_named_as_by_llama_cpp(const char *name) {
    return strstr(name, "blk.") || strcmp(name, "output.weight") == 0 ||
           strcmp(name, "token_embd.weight") == 0;
}

/* The program and ggml's CPU backend write its memory unseen, so a packed copy could go stale. Only
 * weights that are mapped from a file, or are llama.cpp's, are known to stay. */
static bool may_be_constant(const arena *a, const ggml_tensor *root) {
    int usage = buffer_state(root->buffer)->usage;
    if (!a->memory) {
        return usage != GGML_USAGE_COMPUTE;
    }
    return usage == GGML_USAGE_WEIGHTS && (a->drops_pages || is_named_as_by_llama_cpp(root->name));
}

tenon_status storage_reserve(const ggml_tensor *x, bool is_written, tenon_error *error) {
    const ggml_tensor *root = root_of(x);
    arena *a = arena_of(x);
    if (a->has_lost_data) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "\"%s\" is in a buffer that missed a write",
                          x->name);
    }
    is_written |= a->memory && root->flags & GGML_FLAG_TRAINED;
    const extent *present = extent_of(x);
    if (present && !(is_written && present->is_constant)) {
        return TENON_OK;
    }
    uint64_t end = start_of(x) + ggml.tensor_bytes(x);
    uint64_t root_end = start_of(root) + ggml.tensor_bytes(root);
    extent made = {
        .start = start_of(root) - (a->memory ? 0 : start_of(root) % ARENA_ALIGNMENT),
        .end = end > root_end ? end : root_end,
        .is_constant = !is_written && may_be_constant(a, root),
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
static bool end_access(const ggml_buffer *buffer, tenon_status status, const tenon_error *error) {
    arena *a = arena_in(buffer);
    if (status != TENON_OK && !a->has_lost_data) {
        library_log(GGML_LOG_ERROR, "%s", error->message);
        a->has_lost_data = true;
        storage.epoch++;
    }
    pthread_mutex_unlock(&storage.lock);
    return status == TENON_OK;
}

/* Tenon writes no constant memory of the program's, even before a graph has used it. */
static tenon_status reserve_for_access(const ggml_tensor *x, bool writes, tenon_error *error) {
    const extent *e = extent_of(x);
    return storage_reserve(x, writes && (arena_of(x)->memory || (e && e->is_in_a_graph)), error);
}

/* Gives a reserved tensor's buffer, and turns an offset in the tensor into one in the buffer. */
static tenon_buffer *place_of(const ggml_tensor *x, size_t *offset) {
    const extent *e = extent_of(x);
    *offset += start_of(x) - e->start;
    return e->buffer;
}

/* Locks, and on success is as place_of. */
static tenon_status begin_access(const ggml_tensor *x, bool writes, tenon_buffer **buffer,
                                 size_t *offset, tenon_error *error) {
    pthread_mutex_lock(&storage.lock);
    tenon_status status = reserve_for_access(x, writes, error);
    *buffer = status ? NULL : place_of(x, offset);
    return status;
}

void storage_fill(const ggml_tensor *x, uint8_t value, size_t offset, size_t bytes) {
    tenon_error error = TENON_INIT(tenon_error);
    tenon_buffer *buffer;
    tenon_status status = begin_access(x, true, &buffer, &offset, &error);
    status = status ? status : tenon_buffer_fill(buffer, offset, value, bytes, &error);
    end_access(root_of(x)->buffer, status, &error);
}

bool storage_write(tenon_stream *stream, const ggml_tensor *x, const void *from, size_t offset,
                   size_t bytes) {
    tenon_error error = TENON_INIT(tenon_error);
    tenon_buffer *buffer;
    tenon_status status = begin_access(x, true, &buffer, &offset, &error);
    if (status == TENON_OK) {
        status = stream ? tenon_stream_write(stream, buffer, offset, from, bytes, &error)
                        : tenon_buffer_write(buffer, offset, from, bytes, &error);
    }
    return end_access(root_of(x)->buffer, status, &error);
}

bool storage_read(const ggml_tensor *x, void *to, size_t offset, size_t bytes) {
    tenon_error error = TENON_INIT(tenon_error);
    tenon_buffer *buffer;
    tenon_status status = begin_access(x, false, &buffer, &offset, &error);
    status = status ? status : tenon_buffer_read(buffer, offset, to, bytes, &error);
    if (status != TENON_OK) {
        memset(to, 0xff, bytes);
    }
    return end_access(root_of(x)->buffer, status, &error);
}

void storage_copy(tenon_stream *stream, const ggml_tensor *to, const ggml_tensor *from) {
    tenon_error error = TENON_INIT(tenon_error);
    size_t to_offset = 0, from_offset = 0, bytes = ggml.tensor_bytes(from);
    pthread_mutex_lock(&storage.lock);
    tenon_status status = reserve_for_access(from, false, &error);
    status = status ? status : reserve_for_access(to, true, &error);
    if (status == TENON_OK) {
        tenon_buffer *target = place_of(to, &to_offset), *source = place_of(from, &from_offset);
        status = stream ? tenon_stream_copy(stream, target, to_offset, source, from_offset, bytes,
                                            &error)
                        : tenon_buffer_copy(target, to_offset, source, from_offset, bytes, &error);
    }
    end_access(root_of(to)->buffer, status, &error);
}

void arena_clear(const ggml_buffer *buffer, uint8_t value) {
    tenon_error error = TENON_INIT(tenon_error);
    tenon_status status = TENON_OK;
    pthread_mutex_lock(&storage.lock);
    arena *a = arena_in(buffer);
    a->background = value;
    a->has_lost_data = false;
    if (a->memory) {
        drop_extents(a);
        memset(a->memory, value, a->bytes);
    }
    for (size_t i = 0; i < a->count && status == TENON_OK; i++) {
        const extent *e = &a->extents[i];
        status = tenon_buffer_fill(e->buffer, 0, value, e->end - e->start, &error);
    }
    end_access(buffer, status, &error);
}
