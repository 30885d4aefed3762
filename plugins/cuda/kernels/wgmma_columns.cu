/* Putting the columns of a product in tiles, for wgmma_quantized.cuh.
 *
 * A stage has every other group of a step. Its quad i has pair i of each of those four groups, so
 * that the lanes of a row meet their own. */
#include "columns.cuh"
#include "products.cuh"

/* An f16 and what its rounding lost. */
DEVICE u32 two_terms(float value) {
    u32 high = to_f16(value);
    return high | to_f16(value - from_f16(high)) << 16;
}

/* A block has a column, whose place is its tile of rows. A thread makes two quads at a time. */
KERNEL(wgmma_columns, product_parameters, THREADS, 1) {
    Tile tile(p, p.width, whole_tile(p, blockIdx.x));
    u32 place = tile.row_tile;
    if (tile.matrix[0] >= SKIPPED || tile.result_row(place) == NONE) {
        return;
    }
    const char *column = tile.column(place);
    char *to = row_address(p.tiles, {0, tile.column_tile, tile.batch, 0});
    u32 stages = 2 * pieces(p.columns.shape[0], 256),
        exponent = exponent_for_f16(p.columns, column);
    u64 stage_bytes = (u64)p.width * STAGE_BYTES;
    float factor = __uint_as_float((254 - exponent) << 23);
    ROLLED for (u32 first = threadIdx.x; first - lane() < 8 * stages; first += blockDim.x) {
        u32 stage = first / 8, word = first % 8, pairs[2][4], means[4];
        float values[4][4];
        UNROLLED for (u32 i = 0; i < 4; i++) {
            load_run<4>(p.columns, column, stage / 2 * 256 + (2 * i + stage % 2) * 32 + 4 * word,
                        values[i]);
        }
        UNROLLED for (u32 i = 0; i < 4; i++) {
            float sum = 0;
            UNROLLED for (u32 j = 0; j < 2; j++) {
                pairs[j][i] = to_f16_pair(factor * values[i][2 * j], factor * values[i][2 * j + 1]);
                sum += from_f16(pairs[j][i]) + from_f16(pairs[j][i] >> 16);
            }
            sum = over_lanes<Sum, 4>(sum);
            means[i] =
                two_terms(p.summed_values == 16 ? sum / 16 : (sum + from_partner(sum, 4)) / 32);
        }
        if (stage >= stages) {
            continue;
        }
        UNROLLED for (u32 j = 0; j < 2; j++) {
            u32 quad = (word % 4 * 2 + j) ^ place % 8;
            store(to + stage * stage_bytes + 128 * (word / 4 * p.width + place) + 16 * quad,
                  uint4{pairs[j][0], pairs[j][1], pairs[j][2], pairs[j][3]});
        }
        bool is_by_16 = p.summed_values == 16; /* else the second stage has the sums of both */
        if (word % (is_by_16 ? 4 : 8) == 0) {
            store(to + (is_by_16 ? stage : stage | 1) * stage_bytes + p.width * STAGE_VALUE_BYTES +
                      16 * ((is_by_16 ? word / 4 : stage % 2) * p.width + place),
                  uint4{means[0], means[1], means[2], means[3]});
        }
    }
    if (threadIdx.x == 0) {
        store(to + stages * stage_bytes + 4 * place, exponent << 23);
    }
}
