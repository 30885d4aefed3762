/* Attention of many rows on wgmma, over aligned f16 keys and values. A warp has 16 rows, whose
 * scores and sums stay in its registers. It takes the softmax of one tile of keys while
 * the tensor cores multiply the values of the tile before. */
#include "attention_rows.cuh"
#include "wgmma.cuh"

template <u32 LENGTH> struct WgmmaAttention {
    static constexpr u32 ROWS = WGMMA_ATTENTION_ROWS, KEYS = WGMMA_ATTENTION_KEYS;
    using Cells = SwizzledRows<KEYS>[LENGTH / 64];
    struct Shared {
        Cells keys[2], values[2];
        uint4 queries[LENGTH / 16][THREADS]; /* the softmax needs their registers */
    };

    const attention_parameters &p;
    Shared &shared;
    WarpRows<1, LENGTH, ROWS, KEYS> own;
    uint4 queries[LENGTH / 16], weights[KEYS / 16];

    /* Keys that have no row, and values past the head's end, are zeros. */
    METHOD void start_copies(Cells &to, const kernel_operand &cache, const char *start, u32 batch,
                             u32 key, u32 end) {
        constexpr u32 COPIED_ROWS = THREADS / 8; /* at a time */
        u32 place = threadIdx.x / 8, quad = threadIdx.x % 8;
        auto copy = [&](u32 first, const char *from, bool exists) {
            UNROLLED for (u32 i = 0; i < LENGTH / 64; i++) {
                cp_async(to[i].at(place, quad) + 8 * first, from + 16 * quad + 128 * i,
                         exists && 64 * i + 8 * quad < cache.shape[0]);
            }
        };
        if (key + KEYS <= end && !is_present(p.table) && cache.shape[0] == LENGTH) {
            const char *from = start + (key + place) * cache.strides[1];
            UNROLLED for (u32 first = 0; first < KEYS; first += COPIED_ROWS) {
                copy(first, from + first * cache.strides[1], true);
            }
        } else if (key < end) {
            UNROLLED for (u32 first = 0; first < KEYS; first += COPIED_ROWS) {
                u32 row = cache_row(p, batch, key + first + place, end);
                copy(first, start + (row == NONE ? 0 : row) * cache.strides[1], row != NONE);
            }
        }
    }

    static METHOD void finish_copies() {
        cp_async_commit_group();
        cp_async_wait_group<0>();
        fence_proxy_async();
        __syncthreads();
    }

    /* They are aligned f32. */
    METHOD void load_queries(const AttentionTile &tile) {
        const char *rows[2] = {row_address(p.queries, tile.query(own.own_row(0))),
                               row_address(p.queries, tile.query(own.own_row(1)))};
        UNROLLED for (u32 i = 0; i < LENGTH / 16; i++) {
            auto pair = [&](u32 r, u32 half) {
                u32 first = 16 * i + 8 * half + lane() % 4 * 2;
                float2 values =
                    first < p.queries.shape[0] ? load<float2>(rows[r] + 4 * first) : float2{};
                return cvt_f16x2(values.y, values.x);
            };
            shared.queries[i][threadIdx.x] = {pair(0, 0), pair(1, 0), pair(0, 1), pair(1, 1)};
        }
    }

    METHOD void start_scores(const Cells &keys) {
        UNROLLED for (u32 i = 0; i < LENGTH / 16; i++) {
            queries[i] = shared.queries[i][threadIdx.x];
        }
        pin(queries), pin(own.scores[0]);
        wgmma_fence();
        UNROLLED for (u32 i = 0; i < LENGTH / 16; i++) {
            wgmma_m64k16<KEYS>(own.scores[0], queries[i], along_rows(keys, i), i > 0);
        }
        wgmma_commit_group();
    }

    METHOD void start_sums(const Cells &values) {
        pin(weights), pin(own.sums[0]);
        wgmma_fence();
        UNROLLED for (u32 i = 0; i < KEYS / 16; i++) {
            wgmma_m64k16<LENGTH, true>(own.sums[0], weights[i], across_rows(values, i));
        }
        wgmma_commit_group();
    }

    METHOD void round_weights() {
        UNROLLED for (u32 i = 0; i < KEYS / 16; i++) {
            weights[i] = own.weights_from(0, 16 * i);
        }
    }

    METHOD explicit WgmmaAttention(const attention_parameters &parameters)
        : p(parameters), shared(*shared_memory<Shared>()), own(parameters) {
    }

    METHOD void run() {
        AttentionTile tile(p, ROWS);
        tile.check_table();
        KeyRange range = tile.own_keys(KEYS),
                 seen_by_all = {tile.seen_by(ROWS).start, tile.seen_by(0).end};
        const char *map = tile.map_row(), *keys = row_address(p.keys, tile.cell(0, 0)),
                   *values = row_address(p.values, tile.cell(0, 0));
        u32 key = next_visible(map, range.start, range.end, KEYS), turn = 0;
        if (key >= range.end) {
            return own.finish();
        }
        /* Of the tile at `key`, and the keys of the next, which it returns. */
        auto start_values = [&] {
            u32 next = next_visible(map, key + KEYS, range.end, KEYS);
            start_copies(shared.values[turn], p.values, values, tile.batch, key, range.end);
            start_copies(shared.keys[turn ^ 1], p.keys, keys, tile.batch, next, range.end);
            return next;
        };
        auto make_weights = [&] {
            pin(own.scores[0]);
            own.make_weights(tile.batch, key, range.end, is_clear(seen_by_all, map, key, KEYS));
        };
        start_copies(shared.keys[0], p.keys, keys, tile.batch, key, range.end);
        load_queries(tile);
        finish_copies();
        u32 next = start_values();
        start_scores(shared.keys[0]);
        wgmma_wait_group<0>();
        make_weights();
        round_weights();
        ROLLED while (next < range.end) {
            key = next;
            turn ^= 1;
            finish_copies();
            start_scores(shared.keys[turn]);
            start_sums(shared.values[turn ^ 1]);
            next = start_values();
            wgmma_wait_group<1>();
            make_weights();
            pin(own.scores[0]);
            wgmma_wait_group<0>();
            pin(own.sums[0]), pin(weights);
            own.fade_sums();
            round_weights();
        }
        finish_copies();
        start_sums(shared.values[turn]);
        wgmma_wait_group<0>();
        pin(own.sums[0]);
        own.finish();
    }
};

KERNEL(wgmma_attention_64, attention_parameters, THREADS, 1) {
    WgmmaAttention<64>(p).run();
}

KERNEL(wgmma_attention_128, attention_parameters, THREADS, 1) {
    WgmmaAttention<128>(p).run();
}
