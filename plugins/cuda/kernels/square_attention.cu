/* Attention of many rows in squares, over aligned f16 keys and values. A square's columns are
 * queries, and its rows are first keys and then values. A team has a run of 16 queries for each 32
 * lanes. Its weights pass through shared memory, since most units leave a result in another form
 * than they take. The next keys and values wait in registers while a tile is multiplied. */
#include "attention.cuh"
#include "squares.cuh"

/* Weights are raised by this, since gfx90a takes a subnormal f16 for 0. */
constexpr float WEIGHT_FACTOR = 0x1p14f;

template <u32 LENGTH, u32 ROWS, u32 KEYS> struct SquareAttention {
    static constexpr u32 QUADS = LENGTH / 8, BLOCK = 2 * ROWS, LOADS = KEYS * QUADS / BLOCK;
    using Halves = Lines<TENON_TYPE_F16>;
    /* The padding and the order of the values spread a warp's stores over the banks. */
    struct Shared {
        uint4 queries[QUADS][ROWS + 1], keys[QUADS][KEYS + 1], weights[KEYS / 8][ROWS];
        uint4 values[KEYS / 8][LENGTH]; /* transposed: value 8q + i is in line i * QUADS + q */
    };
    static_assert(sizeof(Shared) == SQUARE_ATTENTION_BYTES(LENGTH, ROWS, KEYS));

    const attention_parameters &p;
    Shared &shared;
    AttentionTile tile;
    u32 first_query;
    uint4 next_keys[LOADS] = {}, next_values[LOADS] = {};
    float sums[2][LENGTH / 16][8] = {}, peaks[2][4] = {}, totals[2][4] = {};

    METHOD explicit SquareAttention(const attention_parameters &parameters)
        : p(parameters), shared(*shared_memory<Shared>()), tile(p, ROWS),
          first_query(team_start() / 2) {
        for_queries([&](u32 run, u32 c, u32) { peaks[run][c] = LOWEST_PEAK; });
    }

    static METHOD u32 runs() {
        return team_lanes() / WARP;
    }

    /* Calls `visit(run, c, place)` for this lane's cth query of each run. */
    template <class Visit> METHOD void for_queries(Visit visit) const {
        UNROLLED for (u32 i = 0; i < runs() * own_columns(); i++) {
            u32 run = i / own_columns(), c = i % own_columns();
            visit(run, c, first_query + 16 * run + own_column(c));
        }
    }

    /* Calls `visit(value, row)` for what this lane has of its cth column. */
    template <u32 SQUARES, class Visit>
    static METHOD void along(float (&all)[SQUARES][8], u32 c, Visit visit) {
        UNROLLED for (u32 i = 0; i < SQUARES * own_rows(); i++) {
            u32 n = i / own_rows(), r = i % own_rows();
            visit(all[n][place_of(r, c)], own_first_row() + 16 * n + row_step(r));
        }
    }

    METHOD void stage_queries() {
        ROLLED for (u32 row = threadIdx.x / QUADS; row < ROWS; row += BLOCK / QUADS) {
            float eight[8];
            load_run<8>(p.queries, row_address(p.queries, tile.query(row)), threadIdx.x % QUADS * 8,
                        eight);
            shared.queries[threadIdx.x % QUADS][row] = to_f16_quad(eight);
        }
    }

    /* A thread has the same quad of the keys, and of the values, of pairs of neighbouring cells. */
    static METHOD u32 loaded_quad() {
        return threadIdx.x / 4 % QUADS;
    }

    static METHOD u32 loaded_key(u32 i) {
        return 8 * ((threadIdx.x + i / 2 * BLOCK) / (4 * QUADS)) + threadIdx.x % 4 * 2 + i % 2;
    }

    METHOD void fetch(u32 first_key, u32 end) {
        u32 first = 8 * loaded_quad(), first_value = first + tile.slice * LENGTH;
        UNROLLED for (u32 i = 0; i < LOADS; i++) {
            u32 row = cache_row(p, tile.batch, first_key + loaded_key(i), end);
            auto quad_of = [&](const kernel_operand &cache, u32 start) {
                return row != NONE && start < cache.shape[0]
                           ? load_constant<uint4>(address_of(cache, tile.cell(start, row)))
                           : uint4{};
            };
            next_keys[i] = quad_of(p.keys, first);
            next_values[i] = quad_of(p.values, first_value);
        }
    }

    METHOD void stage_cells() {
        UNROLLED for (u32 i = 0; i < LOADS; i++) {
            shared.keys[loaded_quad()][loaded_key(i)] = next_keys[i];
        }
        UNROLLED for (u32 i = 0; i < LOADS; i += 2) {
            u32 key = loaded_key(i);
            UNROLLED for (u32 j = 0; j < 8; j++) {
                reinterpret_cast<u32 *>(
                    &shared.values[key / 8][j * QUADS + loaded_quad()])[key / 2 % 4] =
                    __byte_perm(word_in(next_values[i], j / 2), word_in(next_values[i + 1], j / 2),
                                j % 2 ? 0x7632 : 0x5410);
            }
        }
    }

    /* Over depth_of_halves(), by the team's own columns. */
    template <u32 SQUARES, u32 ROW_STRIDE, u32 COLUMN_STRIDE>
    METHOD void multiply(float (&to)[2][SQUARES][8], const uint4 (&all_rows)[ROW_STRIDE],
                         const uint4 (&all_columns)[COLUMN_STRIDE]) const {
        Halves rows, columns[2];
        UNROLLED for (u32 run = 0; run < runs(); run++) {
            columns[run].load(all_columns + first_query + 16 * run, COLUMN_STRIDE,
                              depth_of_halves(), true);
        }
        UNROLLED for (u32 n = 0; n < SQUARES; n++) {
            rows.load(all_rows + 16 * n, ROW_STRIDE, depth_of_halves(), false);
            UNROLLED for (u32 run = 0; run < runs(); run++) {
                add_square(to[run][n], rows, columns[run]);
            }
        }
    }

    METHOD void make_scores(float (&scores)[KEYS / 16][8], u32 c, u32 place, u32 first_key, u32 end,
                            bool is_clear) const {
        if (p.softcap != 0) {
            along(scores, c, [&](float &score, u32) { score = capped_score(p, score); });
        } else {
            along(scores, c, [&](float &score, u32) { score *= p.scale; });
        }
        if (!is_clear) {
            RowMask mask = tile.mask_of(place);
            along(scores, c, [&](float &score, u32 key) {
                score = masked(score, mask.slope, mask.at(p, first_key + key));
            });
        }
        if (is_present(p.table)) {
            along(scores, c, [&](float &score, u32 key) {
                score = cache_row(p, tile.batch, first_key + key, end) == NONE ? -INFINITY : score;
            });
        }
    }

    METHOD void add_tile(u32 first_key, u32 end, bool is_clear) {
        float scores[2][KEYS / 16][8] = {};
        ROLLED for (u32 quad = 0; 8 * quad < p.keys.shape[0]; quad += depth_of_halves()) {
            multiply(scores, shared.keys[quad], shared.queries[quad]);
        }
        for_queries([&](u32 run, u32 c, u32 place) {
            make_scores(scores[run], c, place, first_key, end, is_clear);
            float peak = peaks[run][c];
            along(scores[run], c, [&](float score, u32) { peak = fmaxf(peak, score); });
            peak = over_rows<Greatest>(peak);
            float fading = weight_of(peaks[run][c], peak);
            peaks[run][c] = peak;
            totals[run][c] *= fading;
            along(scores[run], c, [&](float score, u32 key) {
                float weight = weight_of(score, peak);
                totals[run][c] += weight;
                reinterpret_cast<u16 *>(&shared.weights[key / 8][place])[key % 8] =
                    (u16)to_f16(weight * WEIGHT_FACTOR);
            });
            along(sums[run], c, [&](float &sum, u32) { sum *= fading; });
        });
        sync_team();
        ROLLED for (u32 quad = 0; quad < KEYS / 8; quad += depth_of_halves()) {
            multiply(sums, shared.values[quad], shared.weights[quad]);
        }
    }

    METHOD void finish() {
        for_queries([&](u32 run, u32 c, u32 place) {
            float total = over_rows<Sum>(totals[run][c]);
            if (place < tile.row_count) {
                RowOutput to = tile.finish_row(place, peaks[run][c], total, own_first_row() == 0);
                along(sums[run], c, [&](float sum, u32 line) {
                    u32 i = tile.slice * LENGTH + line % QUADS * 8 + line / QUADS;
                    if (i < p.values.shape[0]) {
                        store(to.values + i, sum * (to.factor / WEIGHT_FACTOR));
                    }
                });
            }
        });
    }

    METHOD void run() {
        tile.check_table();
        KeyRange range = tile.own_keys(KEYS),
                 seen_by_all = {tile.seen_by(ROWS).start, tile.seen_by(0).end};
        const char *map = tile.map_row();
        u32 key = next_visible(map, range.start, range.end, KEYS);
        fetch(key, range.end);
        if (key < range.end) {
            stage_queries();
        }
        ROLLED while (key < range.end) {
            __syncthreads();
            stage_cells();
            __syncthreads();
            u32 next = next_visible(map, key + KEYS, range.end, KEYS);
            fetch(next, range.end);
            if (first_query < tile.row_count) {
                add_tile(key, range.end, is_clear(seen_by_all, map, key, KEYS));
            }
            key = next;
        }
        finish();
    }
};

#define SHAPE(length, rows, keys)                                                                  \
    KERNEL(square_attention_##length, attention_parameters, 2 * (rows), 1) {                       \
        SquareAttention<length, rows, keys>(p).run();                                              \
    }
SQUARE_ATTENTION_SHAPES(SHAPE)
