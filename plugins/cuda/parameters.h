/* What the host code and the kernels agree on. Each kernel takes one of these structs by value.
 * Each starts with a header and then its operands. */
#ifndef CUDA_PARAMETERS_H
#define CUDA_PARAMETERS_H

#include "gpu/steps.h"

enum { WIDEST_PHASE = 8, MOST_COUNTED_TILES = 256 };

/* The first bad data that a queue's kernels met. It is in host memory. */
typedef struct failure_record {
    uint32_t status;
    char node_name[NODE_NAME_BYTES];
} failure_record;

/* A queue's words in the card's own memory. */
typedef struct queue_state {
    uint32_t valid_length;
    uint32_t has_failed; /* so that only one thread writes across the bus */
    /* For each launch of a phase, how many blocks have finished their part of a tile. The last
     * leaves 0. */
    uint32_t finished_parts[WIDEST_PHASE][MOST_COUNTED_TILES];
} queue_state;

typedef struct step_header {
    failure_record *failure;
    queue_state *state;
    uint32_t *finished_parts; /* this launch's own, in the state */
    char node_name[NODE_NAME_BYTES];
} step_header;

/* An absent one is all zeros. */
typedef struct kernel_operand {
    char *address;
    int64_t strides[4];
    uint32_t shape[4];
    uint32_t type;
    uint16_t is_wide;   /* as gpu/blocks.h defines it */
    uint16_t unit_rows; /* of its packing */
} kernel_operand;

/* Kernels that give each thread a few values have blocks of this size. */
enum { THREADS = 256, WARP = 32 };
/* The shared memory of a sum or a maximum over a block. */
enum { REDUCTION_BYTES = 8 * WARP };

/* A COPY with indices [c, b], a table of paged_attention, copies only the rows that they name. */
typedef struct move_parameters {
    step_header step;
    kernel_operand result, source, indices;
    uint32_t op;
    uint32_t stops_at_valid_length; /* later rows are left alone */
    uint32_t saturates;             /* f16 results stay finite */
    uint32_t skips;                 /* an index of -1 gives zeros */
    float fill_value, fill_step;
} move_parameters;

typedef struct elementwise_parameters {
    step_header step;
    kernel_operand result, a, b;
    uint32_t op;
    uint32_t fields[4]; /* the bits of the op's own parameters */
} elementwise_parameters;

typedef struct norm_parameters {
    step_header step;
    kernel_operand result, x, weight;
    uint32_t op;
    float epsilon;
} norm_parameters;

typedef struct softmax_parameters {
    step_header step;
    kernel_operand result, x, mask, sinks;
    uint32_t takes_logarithm;
    float scale, max_bias;
} softmax_parameters;

typedef struct rotation {
    uint32_t pairs, pairs_halves, flags, offset, sections[4];
    float exponent_step, frequency_scale, magnitude, yarn_mix, yarn_low, yarn_span;
} rotation;

enum { ROPE_HEADS = 8 }; /* that share the work of an angle */

typedef struct rope_parameters {
    step_header step;
    kernel_operand result, x, positions, factors;
    rotation rope;
} rope_parameters;

typedef struct hadamard_parameters {
    step_header step;
    kernel_operand result, x;
    float scale;
} hadamard_parameters;

typedef struct cumsum_parameters {
    step_header step;
    kernel_operand result, x;
} cumsum_parameters;

enum { SINKHORN_THREADS = 128 };

typedef struct sinkhorn_parameters {
    step_header step;
    kernel_operand result, x;
    uint32_t rounds;
    float epsilon;
} sinkhorn_parameters;

typedef struct mix_parameters {
    step_header step;
    kernel_operand result, x, weights, base;
} mix_parameters;

typedef struct sort_parameters {
    step_header step;
    kernel_operand result; /* i32 indices in the last pass, and else `entries` */
    kernel_operand x, entries;
    uint32_t descends;
    uint32_t length; /* of a row of entries: a power of two */
    uint32_t run;    /* the length of the runs that are being made; one tile's is made from x */
    uint32_t gap;    /* between the entries compared; within a tile, all smaller gaps follow */
} sort_parameters;

typedef struct window_parameters {
    step_header step;
    kernel_operand result, image, filters;
    uint32_t op;
    uint32_t window[2], stride[2], dilation[2], padding[2];
    uint32_t groups, skips_padding;
} window_parameters;

/* As in gpu/sliding.h. */
typedef struct slide_parameters {
    step_header step;
    kernel_operand result, window, kept, cache, cell, input, filters, bias;
    uint32_t has_silu;
} slide_parameters;

/* The forms in which products read their columns, padded with zeros to G groups of 32 values:
 *
 *     AS_F32         4G quads that start each 8 values, and then the 4G that end them
 *     AS_BYTES       two terms and a word. A term is G quads of 8-bit codes that start each group,
 *                    the G that end them, and G notes, padded to a quad. The second has what the
 *                    first lost beside outliers, and scales of 0 elsewhere. The word has bit g % 32
 *                    set if the second term has anything in group g
 *     AS_F16         the values over a power of two, and then that power
 *     AS_BF16_PAIRS  for each group, its values rounded, and then what the rounding lost */
enum { AS_F32, AS_BYTES, AS_F16, AS_BF16_PAIRS };

typedef struct columns_parameters {
    step_header step;
    kernel_operand columns, x;
    uint32_t form;
} columns_parameters;

/* A row of `routes` is a tile of a matmul_id: its expert and then its (slot, token) pairs, with all
 * bits set wherever there is none. Skipped pairs have tiles of their own. */
typedef struct route_parameters {
    step_header step;
    kernel_operand routes, ids;
    uint32_t experts, skips;
} route_parameters;

enum { GEMV_WARPS = THREADS / WARP, GEMV_WARP_ROWS = 4, GEMV_COLUMNS = 8 };
enum { GEMV_SHARED_BYTES = 2 * GEMV_WARPS * GEMV_WARP_ROWS * GEMV_COLUMNS * 4 };
enum {
    GEMM_SIDE = 128,
    GEMM_SHARED_BYTES = 49952, /* two blocks fit a card with 100 KiB */
    GEMM_Q2_K_SHARED_BYTES = 52800,
    GEMM_BF16_SHARED_BYTES = 74912
};
enum { FLOAT_TILE_ROWS = 128, FLOAT_TILE_COLUMNS = 64, FLOAT_TILE_SHARED_BYTES = 12800 };

/* Stream-K. The tiles that would leave the card's last wave part empty are laid end to end, in
 * units of depth, and cut into equal shares. A share that crosses into another tile goes on there
 * in a block of its own, a late one. The blocks are those of the whole tiles, of the shares, and
 * then the late ones, longest first, so that each starts where the rest of its share has just
 * ended. */
enum { UNIT_LENGTH = 256, MOST_SHARED_TILES = 256 };
typedef struct tile_schedule {
    uint32_t whole_tiles, shares;
    uint32_t units, share_units;           /* in a tile and in a share */
    uint8_t late_tiles[MOST_SHARED_TILES]; /* counted from the first that is shared */
} tile_schedule;

typedef struct product_parameters {
    step_header step;
    kernel_operand result, weights, columns;
    kernel_operand routes; /* the ids, or the table of route_parameters */
    kernel_operand addend; /* it repeats, as in ADD */
    kernel_operand tiles;  /* for wgmma on quantized weights: [bytes, column tiles] */
    /* f32 [rows, columns, slots]: the sums of each share, and then of each shared tile's late block
     */
    kernel_operand partial;
    uint32_t routing, skips, row_tiles, column_tiles;
    uint32_t parts;         /* the warps of a GEMV that share a dot product */
    uint32_t width;         /* of a GEMM's tile */
    uint32_t summed_values; /* of `tiles` */
    tile_schedule schedule;
} product_parameters;

/* A tile of columns is stages of 128 values, two for each 256, and then each column's power of two,
 * as for AS_F16. A stage has 256 bytes of values for each column, and then 32 of sums. */
enum { STAGE_VALUE_BYTES = 256, STAGE_BYTES = STAGE_VALUE_BYTES + 32, COLUMN_STAGES = 4 };
/* After the stages in shared memory: their barriers, and for each column, where it goes and its
 * settled sums. */
enum { STAGE_NOTES_BYTES = 128, COLUMN_NOTES_BYTES = 24, COLUMN_SUMS_BYTES = 4 * GEMM_SIDE };
/* The tensor cores round their sums toward zero, so the error grows with each product. After this
 * many values, a sum is settled: added to one in plain f32, and begun again. The widest tile has no
 * room for that, and takes only rows of up to twice as many. */
enum { SETTLED_LENGTH = 2048 };
/* wgmma on float weights has stages of 64 values of each row and column. */
enum { FLOAT_STAGES = 4, FLOAT_STAGE_BYTES = 128 };

enum { MOST_PROJECTION_THREADS = 512 };
/* The sums of each warp's squares and of each pair of rows come before the column. */
enum { PROJECTION_SUMS_BYTES = 4 * WARP + 8 * MOST_PROJECTION_THREADS };
/* A warp takes this much of two rows at a time. */
enum { QUANTIZED_CHUNK = 2048, FLOAT_CHUNK = 1024 };
/* In shared memory: 16-bit codes and three floats for each 32, or f32. */
enum { QUANTIZED_CHUNK_BYTES = QUANTIZED_CHUNK / 32 * 76, FLOAT_CHUNK_BYTES = 4 * FLOAT_CHUNK };

/* As projections in gpu/projections.h. A gate has one result, and its blocks have both weights. */
typedef struct projection_parameters {
    step_header step;
    kernel_operand results[MOST_PROJECTIONS], weights[MOST_PROJECTIONS], addends[MOST_PROJECTIONS],
        cells[MOST_PROJECTIONS];
    kernel_operand x, gains, ids, positions, factors;
    struct projection_layout {
        uint32_t first_block, blocks;
        uint32_t rotated_length; /* of its heads, or 0 without RoPE */
        uint32_t head_length;    /* of the result's, which lie `head_stride` apart */
        int64_t head_stride;
    } layouts[MOST_PROJECTIONS];
    uint32_t blocks; /* for each column */
    uint32_t parts;  /* the warps that share a pair of rows: a power of two */
    uint32_t is_normed, skips, gate_op, gate_fields[4];
    float epsilon;
    rotation rope;
} projection_parameters;

/* As list_chain_operands in gpu/chains.h. */
typedef struct chain_parameters {
    step_header step;
    kernel_operand outputs[CHAIN_OUTPUTS], inputs[CHAIN_INPUTS], cells, positions, factors;
    chain_code code;
    rotation rope;
} chain_parameters;

enum { ATTENTION_THREADS = 128, MOST_ATTENTION_PARTS = 64 };
enum { VECTOR_ROWS = 4, VECTOR_LONGEST_HEAD = 256, VECTOR_SHARED_BYTES = 22528 };
/* Shared memory has notes, and a quarter of each thread's query in f16; and then for each row and
 * warp, a head's sums and four more floats. */
enum { FEW_ROWS = 8, FEW_NOTES_BYTES = 24 * THREADS + 16 };
enum { PLAIN_ROWS = 16, PLAIN_KEYS = 32, PLAIN_VALUES = 128, PLAIN_SHARED_BYTES = 18944 };
enum { TILE_HIDDEN, TILE_MIXED, TILE_CLEAR }; /* its mask is all -infinity, anything, all 0 */

/* The tensor-core attention kernels: the longest key, the values in a slice, and a tile's rows and
 * keys. Shared memory holds the queries, keys and values of one tile, in f16. */
#define ATTENTION_SHAPES(SHAPE)                                                                    \
    SHAPE(64, 64, 128, 64)                                                                         \
    SHAPE(80, 80, 128, 64)                                                                         \
    SHAPE(96, 96, 128, 32)                                                                         \
    SHAPE(128, 128, 128, 32)                                                                       \
    SHAPE(192, 128, 64, 64)                                                                        \
    SHAPE(256, 256, 64, 32)                                                                        \
    SHAPE(320, 256, 64, 32)                                                                        \
    SHAPE(576, 256, 64, 16)

/* Those in squares: the longest key and the values in a slice, and a tile's rows and keys. They fit
 * AMD's 64 KiB, and have two threads for each row. */
#define SQUARE_ATTENTION_SHAPES(SHAPE) SHAPE(64, 128, 64) SHAPE(128, 128, 32) SHAPE(256, 64, 16)
#define SQUARE_ATTENTION_BYTES(length, rows, keys)                                                 \
    (2 * ((length) * ((rows) + 2 * (keys) + 2) + (keys) * (rows)))

/* The wgmma kernels, for heads of up to 64 and 128. Shared memory holds the queries, two tiles of
 * keys and two of values. */
enum { WGMMA_ATTENTION_ROWS = 128, WGMMA_ATTENTION_KEYS = 128 };

/* A row is a (query, head) pair of one key head, with the head counting fastest. */
typedef struct attention_parameters {
    step_header step;
    /* Dense rows of f32. If `is_partial`, it is [dv + 2, parts, rows]: the sums of each part of the
     * keys, and then their total weight and their peak score. */
    kernel_operand result;
    kernel_operand queries, keys, values, mask, sinks;
    kernel_operand tile_map; /* with a mask: TILE_* [key tiles, row tiles, key heads or 1, m3] */
    kernel_operand table, lengths; /* of paged_attention */
    kernel_operand merged;         /* if present, the last block of a tile joins the parts here */
    uint32_t is_partial, parts, value_slices, tile_rows, tile_keys;
    uint32_t is_causal, has_valid_length, window;
    float scale, max_bias, softcap;
} attention_parameters;

typedef struct merge_parameters {
    step_header step;
    kernel_operand result, parts, sinks;
} merge_parameters;

enum { KEY_SCORES_SHARED_BYTES = FLOAT_TILE_SHARED_BYTES + 16 * FLOAT_TILE_ROWS * 4 };

typedef struct key_scores_parameters {
    step_header step;
    kernel_operand result, queries, keys, weights, mask;
} key_scores_parameters;

/* The counts are those of cell_list in gpu/nodes.h. */
typedef struct keep_cells_parameters {
    step_header step;
    kernel_operand result, mask, picks, scores, members, extra;
    uint32_t pick_cells, row_cells;
} keep_cells_parameters;

enum { RECURRENCE_THREADS = 128, RECURRENCE_LANE_VALUES = 8 };

/* As recurrence in gpu/nodes.h. */
typedef struct recurrence_parameters {
    step_header step;
    kernel_operand result, states, inputs[6], kept;
    uint32_t is_transposed, sequences, tokens, snapshots, lanes;
} recurrence_parameters;

#endif
