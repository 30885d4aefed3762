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

/* Into dense rows of f32, each sum times its column's power and its row's unit. */
template <u32 EIGHTS>
DEVICE void keep_sums(const product_parameters &p, u32 row, const ColumnNotes *columns,
                      float (&sums)[EIGHTS][4], const float units[2]) {
    bool is_wide = p.result.is_wide && (!is_present(p.addend) || p.addend.is_wide);
    if (row >= p.result.shape[0]) {
        return;
    }
    bool has_second = row + 1 < p.result.shape[0];
    /* The addend may be the result, so no load can pass a store: they come 16 at a time. */
    auto keep = [&](auto load_pair, auto store_pair) {
        UNROLLED for (u32 first = 0; first < 2 * EIGHTS; first += 16) {
            auto for_columns = [&](auto visit) {
                UNROLLED for (u32 c = first; c < first + 16; c++) {
                    visit(columns[c / 2 * 8 + lane() % 4 * 2 + c % 2], sums[c / 2][c % 2],
                          sums[c / 2][2 + c % 2]);
                }
            };
            for_columns([&](const ColumnNotes &column, float &a, float &b) {
                float2 addends =
                    column.target.addend ? load_pair(column.target.addend + 4ull * row) : float2{};
                a = fmaf(a * column.power, units[0], addends.x);
                b = fmaf(b * column.power, units[1], addends.y);
            });
            for_columns([&](const ColumnNotes &column, float a, float b) {
                if (column.target.row) {
                    store_pair(column.target.row + 4ull * row, float2{a, b});
                }
            });
        }
    };
    if (is_wide) {
        keep([](const char *from) { return load<float2>(from); },
             [](char *to, float2 pair) { store(to, pair); });
        return;
    }
    keep(
        [&](const char *from) {
            return float2{load<float>(from), has_second ? load<float>(from + 4) : 0};
        },
        [&](char *to, float2 pair) {
            store(to, pair.x);
            if (has_second) {
                store(to + 4, pair.y);
            }
        });
}
