/* Attention in f32 over any type and layout. A warp has four rows. Its lanes first have a key each,
 * and then four values each. */
#include "attention.cuh"
#include "formats/all.cuh"

constexpr u32 WARP_ROWS = 4, PANEL_QUADS = PLAIN_VALUES / 4;

/* The queries follow it, each padded to whole groups. */
struct Shared {
    float4 panel[PLAIN_KEYS][PANEL_QUADS + 1]; /* 128 values of each key, or of each value */
    float4 weights[PLAIN_ROWS / WARP_ROWS][PLAIN_KEYS];
};
static_assert(sizeof(Shared) == PLAIN_SHARED_BYTES);

/* Each thread writes one group. A row of NONE, and values past the head's end, are zeros. */
DEVICE void stage_panel(Shared &shared, const kernel_operand &x, Index at) {
    at.x += 32 * warp();
    float4 *to = &shared.panel[lane()][8 * warp()];
    bool exists = at.x < x.shape[0] && at.y != NONE;
    float v[8];
    if (exists && x.type == F8) {
        ROLLED for (u32 i = 0; i < 8; i += 2) {
            from_f8_codes(load_f8_codes(x, row_address(x, at), at.x + 4 * i), v);
            to[i] = {v[0], v[1], v[2], v[3]};
            to[i + 1] = {v[4], v[5], v[6], v[7]};
        }
        return;
    }
    if (exists && is_float(x.type)) {
        const char *row = row_address(x, at);
        UNROLLED for (u32 i = 0; i < 8; i++) {
            load_run<4>(x, row, at.x + 4 * i, v);
            to[i] = {v[0], v[1], v[2], v[3]};
        }
        return;
    }
    Group g = exists ? load_any_group(x, at) : Group{};
    UNROLLED for (u32 i = 0; i < 8; i++) {
        decode_word(g.codes[i], g.scale[i / 4], g.offset[i / 4], v);
        to[i] = {v[0], v[1], v[2], v[3]};
    }
}

struct WarpRow {
    RowMask mask;
    float product, peak, total, sums[4];

    /* Of this lane's key. */
    METHOD float take_weight(const attention_parameters &p, u32 key, bool is_hidden) {
        float score = masked(p.softcap != 0 ? capped_score(p, product) : product * p.scale,
                             mask.slope, is_hidden ? -INFINITY : mask.at(p, key));
        float risen = fmaxf(peak, over_lanes<Greatest>(score));
        float fading = weight_of(peak, risen), weight = weight_of(score, risen);
        peak = risen;
        total = total * fading + weight;
        product = 0;
        UNROLLED for (int i = 0; i < 4; i++) {
            sums[i] *= fading;
        }
        return weight;
    }

    METHOD void add(float weight, float4 values) {
        sums[0] += weight * values.x;
        sums[1] += weight * values.y;
        sums[2] += weight * values.z;
        sums[3] += weight * values.w;
    }
};

KERNEL(attention_plain, attention_parameters, ATTENTION_THREADS, 2) {
    Shared &shared = *shared_memory<Shared>();
    AttentionTile tile(p, PLAIN_ROWS);
    tile.check_table();
    u32 quads = 8 * pieces(p.keys.shape[0], 32), first_value = tile.slice * PLAIN_VALUES;
    float4 *queries = reinterpret_cast<float4 *>(&shared + 1) + warp() * WARP_ROWS * quads;
    WarpRow rows[WARP_ROWS];
    UNROLLED for (u32 r = 0; r < WARP_ROWS; r++) {
        rows[r] = {tile.mask_of(warp() * WARP_ROWS + r), 0, LOWEST_PEAK, 0, {}};
        const char *from = row_address(p.queries, tile.query(warp() * WARP_ROWS + r));
        ROLLED for (u32 quad = lane(); quad < quads; quad += WARP) {
            float v[4];
            load_run<4>(p.queries, from, 4 * quad, v);
            queries[quad * WARP_ROWS + r] = {v[0], v[1], v[2], v[3]};
        }
    }
    KeyRange own = tile.own_keys(PLAIN_KEYS);
    const char *map = tile.map_row();
    bool has_rows = warp() * WARP_ROWS < tile.row_count;
    for (u32 key = own.start; (key = next_visible(map, key, own.end, PLAIN_KEYS)) < own.end;
         key += PLAIN_KEYS) {
        u32 own_row = cache_row(p, tile.batch, key + lane(), own.end);
        /* The last panel is the values, so that the decoders are compiled once. */
        ROLLED for (u32 done = 0; done < quads + PANEL_QUADS; done += PANEL_QUADS) {
            bool is_keys = done < quads;
            __syncthreads();
            stage_panel(shared, is_keys ? p.keys : p.values,
                        tile.cell(is_keys ? 4 * done : first_value, own_row));
            __syncthreads();
            for (u32 quad = done; has_rows && quad < min(quads, done + PANEL_QUADS); quad++) {
                float4 k = shared.panel[lane()][quad - done];
                UNROLLED for (u32 r = 0; r < WARP_ROWS; r++) {
                    float4 q = queries[quad * WARP_ROWS + r];
                    rows[r].product += q.x * k.x + q.y * k.y + q.z * k.z + q.w * k.w;
                }
            }
        }
        if (has_rows) {
            float own_weights[WARP_ROWS];
            UNROLLED for (u32 r = 0; r < WARP_ROWS; r++) {
                own_weights[r] = rows[r].take_weight(p, key + lane(), own_row == NONE);
            }
            shared.weights[warp()][lane()] = {own_weights[0], own_weights[1], own_weights[2],
                                              own_weights[3]};
            __syncwarp();
            UNROLLED_BY_8 for (u32 i = 0; i < PLAIN_KEYS; i++) {
                float4 weights = shared.weights[warp()][i], values = shared.panel[i][lane()];
                rows[0].add(weights.x, values);
                rows[1].add(weights.y, values);
                rows[2].add(weights.z, values);
                rows[3].add(weights.w, values);
            }
        }
    }
    UNROLLED for (u32 r = 0; r < WARP_ROWS; r++) {
        if (warp() * WARP_ROWS + r < tile.row_count) {
            RowOutput to = tile.finish_row(warp() * WARP_ROWS + r, rows[r].peak,
                                           over_lanes<Sum>(rows[r].total), lane() == 0);
            UNROLLED for (u32 i = 0; i < 4; i++) {
                if (first_value + 4 * lane() + i < p.values.shape[0]) {
                    store(to.values + first_value + 4 * lane() + i, rows[r].sums[i] * to.factor);
                }
            }
        }
    }
}
