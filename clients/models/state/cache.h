/* The memory that a sequence and its forks keep between batches: rows of keys and values, and slots
 * of recurrent state. */
#ifndef STATE_CACHE_H
#define STATE_CACHE_H

#include "pages.h"
#include "settings.h"

/* The full layers number their rows together, as do the window layers. */
enum { POOL_COUNT = LAYER_WINDOW + 1 };

enum { KEY_ROWS, VALUE_ROWS, ROW_SIDES };

/* [head size, rows, heads], so that attention reads one head's rows consecutively. */
typedef struct cache_rows {
    tenon_buffer *buffer; /* null if the layer has none */
    tenon_operand layout;
} cache_rows;

/* The recurrent layers' state at one position of a sequence. Slot 0 is all zeros, for ever. */
typedef struct cache_slot {
    uint32_t users;
    tenon_buffer **buffers; /* by layer: the delta net's matrices, then its last inputs */
} cache_slot;

typedef struct cache {
    tenon_context *context;
    const model_settings *settings;
    tenon_group *const *groups; /* by layer */
    bool has[LAYER_KINDS];
    bool drops_rows; /* of window layers, once nothing can see them */
    uint32_t types[ROW_SIDES];
    uint32_t most_tokens; /* of a sequence */

    row_pool pools[POOL_COUNT];
    uint32_t capacities[POOL_COUNT]; /* the rows that every buffer of the pool has */
    cache_rows (*rows)[ROW_SIDES];   /* by layer */
    cache_slot *slots;
    uint32_t slot_count;
} cache;

/* Completes one whose first three fields are set, with no rows yet. `config` has every field set.
 * Close it even after a failure. */
tenon_status cache_open(cache *c, const tenon_sequence_config *config, tenon_error *error);
void cache_close(cache *c);

/* Whether rows have been taken that the buffers lack. */
bool cache_is_short(const cache *c);
/* Replaces the pool's buffers, unless they have that many rows. No run may be queued. */
tenon_status cache_reserve(cache *c, layer_kind pool, uint32_t rows, tenon_error *error);
/* The same for the rows that have been taken, and some more. */
tenon_status cache_grow(cache *c, tenon_error *error);

/* The first slot after `previous` that has no user, made now if need be. */
tenon_status cache_find_slot(cache *c, uint32_t previous, uint32_t *slot, tenon_error *error);
/* The layouts of a slot's two parts. The second starts where the first ends. */
tenon_operand slot_matrices(const model_settings *s);
tenon_operand slot_inputs(const model_settings *s);

/* Whether no sequence has anything in it. */
bool cache_is_empty(const cache *c);
/* For an empty one: takes back any buffers that were lost with their device. */
tenon_status cache_revive(const cache *c, tenon_error *error);

#endif
