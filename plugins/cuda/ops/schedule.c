#include "schedule.h"

#include "gpu/common.h"

enum { MOST_SHARES_OF_A_TILE = 16 };

/* A late block has the units of its tile that come before the next share. */
static int64_t order_late_blocks(tile_schedule *s, int64_t shared_tiles) {
    int64_t count = 0;
    uint32_t earlier[MOST_SHARED_TILES]; /* the units of the same share that come before each */
    for (int64_t tile = 1; tile < shared_tiles && s->units % s->share_units; tile++) {
        uint32_t own = (uint32_t)(tile * s->units % s->share_units);
        if (own == 0) {
            continue;
        }
        int64_t place = count++;
        for (; place > 0 && earlier[place - 1] > own; place--) {
            earlier[place] = earlier[place - 1];
            s->late_tiles[place] = s->late_tiles[place - 1];
        }
        earlier[place] = own;
        s->late_tiles[place] = (uint8_t)tile;
    }
    return count;
}

int64_t schedule_tiles(tile_demand wanted, tile_schedule *s) {
    int64_t units = MAX(howmany(wanted.depth, UNIT_LENGTH), 1),
            shared_tiles = wanted.tiles % wanted.wave;
    int64_t share_units =
        MAX(howmany(shared_tiles * units, wanted.wave), howmany(units, MOST_SHARES_OF_A_TILE));
    bool is_alone = shared_tiles == wanted.tiles;
    bool pays = (is_alone && 2 * share_units <= units) ||
                (units - share_units) * UNIT_LENGTH >= wanted.least_saving;
    if (!pays || shared_tiles > MOST_SHARED_TILES ||
        (!is_alone && (wanted.may_be_empty || wanted.shares_all))) {
        shared_tiles = wanted.shares_all ? wanted.tiles : 0;
        share_units = units;
    }
    *s = (tile_schedule){(uint32_t)(wanted.tiles - shared_tiles),
                         (uint32_t)howmany(shared_tiles * units, share_units),
                         .units = (uint32_t)units, .share_units = (uint32_t)share_units};
    return order_late_blocks(s, shared_tiles);
}
