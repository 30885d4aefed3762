/* Attention of many rows on the tensor cores, over aligned f16 keys and values. Each of four warps
 * has a quarter of the rows, whose scores and sums stay in its registers. A tile's values arrive
 * while its keys are multiplied, and the next keys while the values are. */
#include "attention_rows.cuh"
#include "mma.cuh"

/* Rows of f16 in shared memory, by quads. Each quad's rows are permuted, so that neither eight rows
 * of a quad nor eight quads of a row share a bank. */
template <u32 ROWS, u32 LENGTH> struct HalfRows {
    static constexpr u32 QUADS = LENGTH / 8;
    uint4 quads[QUADS][ROWS];

    /* `eights` is a multiple of 8, which stays out of the permutation so that it can be a constant
     * offset. Likewise `even`. */
    METHOD uint4 *at(u32 eights, u32 row, u32 even, u32 quad) {
        return &quads[quad][row ^ quad % 8 ^ even % 8] + (even * ROWS + eights);
    }

    /* Row i is number `source_of(i)` from `first`. It is zeros if that is NONE, as are the values
     * from `length` on. */
    template <class Source>
    METHOD void start_copies(const char *first, int64_t stride, u32 length, Source source_of) {
        u32 row = threadIdx.x / 8, quad = threadIdx.x % 8, sources[ROWS / 16];
        UNROLLED for (u32 i = 0; i < ROWS / 16; i++) {
            sources[i] = source_of(16 * i + row);
        }
        UNROLLED for (u32 rows = 0; rows < ROWS; rows += 16) {
            bool exists = sources[rows / 16] != NONE;
            const char *from = first + (exists ? sources[rows / 16] : 0) * stride + 16 * quad;
            UNROLLED for (u32 done = 0; done < QUADS; done += 8) {
                if (done + 8 <= QUADS || done + quad < QUADS) {
                    start_copy(at(rows, row, done, quad), from + 16 * done,
                               exists && 8 * (done + quad) < length);
                }
            }
        }
        end_batch_of_copies();
    }
};

template <u32 KEY_LENGTH, u32 VALUE_LENGTH, u32 ROWS, u32 KEYS> struct TensorAttention {
    static constexpr u32 M = ROWS / 64;
    struct Shared {
        HalfRows<ROWS, KEY_LENGTH> queries;
        HalfRows<KEYS, KEY_LENGTH> keys;
        HalfRows<KEYS, VALUE_LENGTH> values;
    };

    const attention_parameters &p;
    Shared &shared;
    WarpRows<M, VALUE_LENGTH, ROWS, KEYS> own;

    /* Four rows are loaded together, since their latency is much of a short prompt's time. */
    METHOD void stage_queries(const AttentionTile &tile) {
        ROLLED for (u32 rows = 0; rows < ROWS; rows += 64) {
            const char *from[4];
            UNROLLED for (u32 i = 0; i < 4; i++) {
                from[i] = row_address(p.queries, tile.query(rows + 16 * i + threadIdx.x / 8));
            }
            ROLLED for (u32 quad = threadIdx.x % 8; quad < KEY_LENGTH / 8; quad += 8) {
                float values[4][8];
                UNROLLED for (u32 i = 0; i < 4; i++) {
                    load_run<8>(p.queries, from[i], 8 * quad, values[i]);
                }
                UNROLLED for (u32 i = 0; i < 4; i++) {
                    *shared.queries.at(rows + 16 * i, threadIdx.x / 8, 0, quad) =
                        to_f16_quad(values[i]);
                }
            }
        }
    }

    METHOD void multiply_keys() {
        UNROLLED for (u32 r = 0; r < 2 * M; r++) {
            own.along(own.scores, r, [](float &score, u32) { score = 0; });
        }
        UNROLLED for (u32 quad = 0; quad < KEY_LENGTH / 8; quad += 2) {
            uint4 a[M];
            UNROLLED for (u32 m = 0; m < M; m++) {
                a[m] = ldmatrix_x4<false>(
                    shared.queries.at(16 * m, own.first_row + a_row(), quad, a_quad()));
            }
            UNROLLED for (u32 key = 0; key < KEYS; key += 16) {
                uint4 b = ldmatrix_x4<false>(shared.keys.at(key, b_column(), quad, b_quad()));
                UNROLLED for (u32 i = 0; i < 2 * M; i++) {
                    add_f16_product(own.scores[i / 2][key / 8 + i % 2], a[i / 2],
                                    half_of(b, i % 2));
                }
            }
        }
    }

    METHOD void multiply_values() {
        UNROLLED for (u32 key = 0; key < KEYS; key += 16) {
            uint4 a[M];
            UNROLLED for (u32 m = 0; m < M; m++) {
                a[m] = own.weights_from(m, key);
            }
            UNROLLED for (u32 quad = 0; quad < VALUE_LENGTH / 8; quad += 2) {
                uint4 b = ldmatrix_x4<true>(shared.values.at(key, a_row(), quad, a_quad()));
                UNROLLED for (u32 i = 0; i < 2 * M; i++) {
                    add_f16_product(own.sums[i / 2][quad + i % 2], a[i / 2], half_of(b, i % 2));
                }
            }
        }
    }

    METHOD explicit TensorAttention(const attention_parameters &parameters)
        : p(parameters), shared(*shared_memory<Shared>()), own(parameters) {
    }

    METHOD void run() {
        AttentionTile tile(p, ROWS);
        tile.check_table();
        KeyRange range = tile.own_keys(KEYS),
                 seen_by_all = {tile.seen_by(ROWS).start, tile.seen_by(0).end};
        const char *map = tile.map_row(), *keys = address_of(p.keys, tile.cell(0, 0));
        const char *values = row_address(p.values, tile.cell(0, 0)) + 2 * tile.slice * VALUE_LENGTH;
        u32 value_count = p.values.shape[0] - tile.slice * VALUE_LENGTH;
        auto rows_from = [&](u32 key) {
            return [&, key](u32 i) { return cache_row(p, tile.batch, key + i, range.end); };
        };
        auto start_keys_from = [&](u32 key) {
            key = next_visible(map, key, range.end, KEYS);
            if (key < range.end) {
                shared.keys.start_copies(keys, p.keys.strides[1], p.keys.shape[0], rows_from(key));
            }
            return key;
        };
        u32 key = start_keys_from(range.start);
        bool has_rows = own.first_row < tile.row_count;
        if (key < range.end) {
            stage_queries(tile);
        }
        ROLLED while (key < range.end) {
            finish_copies<0>();
            shared.values.start_copies(values, p.values.strides[1], value_count, rows_from(key));
            if (has_rows) {
                multiply_keys();
            }
            finish_copies<0>();
            u32 next = start_keys_from(key + KEYS);
            if (has_rows) {
                own.make_weights(tile.batch, key, range.end, is_clear(seen_by_all, map, key, KEYS));
                own.fade_sums();
                multiply_values();
            }
            key = next;
        }
        own.finish();
    }
};

#define SHAPE(key_length, value_length, rows, keys)                                                \
    KERNEL(attention_tensor_##key_length, attention_parameters, ATTENTION_THREADS, 2) {            \
        TensorAttention<key_length, value_length, rows, keys>(p).run();                            \
    }
ATTENTION_SHAPES(SHAPE)
