/* The end of a matmul on wgmma. A block has 128 rows of the result, and a lane two neighbours. */
#pragma once

#include "products.cuh"
#include "wgmma.cuh"

DEVICE u32 first_own_row() {
    return 16 * warp() + lane() / 4 * 2;
}

struct ColumnNotes {
    Target target;
    float power;
};
static_assert(sizeof(ColumnNotes) == COLUMN_NOTES_BYTES);

/* Into dense rows of f32, each sum times its column's power and the factor. */
template <u32 EIGHTS>
DEVICE void keep_sums(const Tile &tile, u32 row, const ColumnNotes *columns,
                      float (&sums)[EIGHTS][4], float factor) {
    const product_parameters &p = tile.p;
    /* The addend may be the result, so no load can pass a store: they come 16 at a time. */
    auto keep = [&](auto load_pair, auto store_pair) {
        UNROLLED for (u32 first = 0; first < 2 * EIGHTS; first += 16) {
            float2 addends[16] = {};
            auto column = [&](u32 i) {
                return columns + (first + i) / 2 * 8 + lane() % 4 * 2 + i % 2;
            };
            if (is_present(p.addend) && tile.slot == NONE) {
                UNROLLED for (u32 i = 0; i < 16; i++) {
                    const char *addend = column(i)->target.addend;
                    addends[i] = load_pair((addend ? addend : p.addend.address) + 4ull * row);
                }
            }
            UNROLLED for (u32 i = 0; i < 16; i++) {
                const float *own = &sums[(first + i) / 2][i % 2];
                float2 pair = {fmaf(own[0] * column(i)->power, factor, addends[i].x),
                               fmaf(own[2] * column(i)->power, factor, addends[i].y)};
                char *target = column(i)->target.row;
                if (target) {
                    store_pair(target + 4ull * row, pair);
                }
            }
        }
    };
    if (row >= p.result.shape[0]) {
        return;
    }
    if (p.result.is_wide && (!is_present(p.addend) || p.addend.is_wide)) {
        keep([](const char *from) { return load<float2>(from); },
             [](char *to, float2 pair) { store(to, pair); });
        return;
    }
    u32 gap = row + 1 < p.result.shape[0] ? 4 : 0; /* a last row alone is stored over its partner */
    keep(
        [&](const char *from) {
            return float2{load<float>(from), load<float>(from + gap)};
        },
        [&](char *to, float2 pair) {
            store(to + gap, pair.y);
            store(to, pair.x);
        });
}
