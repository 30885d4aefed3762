/* The contract between the CPU engine, which owns loops, packing and threads, and a tier, which
 * supplies microkernels. Counts are at least 1, and no kernel touches memory past them. */
#ifndef CPU_KERNELS_H
#define CPU_KERNELS_H

#include "formats/formats.h"

#include <tenon/ops.h>

enum { CPU_IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };

enum {
    CPU_PANEL_BYTES = 24 * 1024, /* an unpacked panel stays in the first-level cache */
    CPU_PANEL_ROOM = 48 * 1024,  /* though one span of 32 lanes is larger */
    CPU_MOST_TILE_ROWS = 64      /* every tile's row count divides it */
};

/* How the columns of a matmul are prepared: cut into spans, each stored in `span_bytes`. Weight
 * types whose forms are equal share one preparation. */
typedef struct cpu_column_form {
    /* Span s goes to `to + s * span_stride`. `count` is a whole number of the weights' blocks.
     * Columns come in pairs, `span_bytes` apart, whose spans may hold parts of each other's; `side`
     * is 0 or 1. A last column has room for a partner. */
    void (*prepare)(void *to, size_t span_stride, const float *x, int64_t count, int32_t offset,
                    int side);
    int32_t offset; /* what the weights' unsigned codes exceed their values by */
    uint32_t span_length;
    uint32_t span_bytes;
    /* Null unless the form rounds to 8 bits. If a few large values would swamp the rest, cuts the
     * column into what the form keeps exactly and the remainder, and returns true. */
    bool (*split)(float *coarse, float *remainder, const float *x, int64_t count);
} cpu_column_form;

/* One panel of weights times many prepared columns. */
typedef struct cpu_gemm {
    float *sums; /* row r of column c is added to sums[c * sums_stride + r] */
    size_t sums_stride;
    const void *panel;
    const char *columns; /* span s of column c: columns + s * span_stride + c * span_bytes */
    size_t span_stride;
    int64_t depth;
    int64_t column_count;
    /* The strips of the next panel, to be fetched into the cache meanwhile; null for none. */
    const char *next;
    size_t next_bytes;
    size_t strip_stride;
} cpu_gemm;

/* Puts `depth` values of one strip in a panel. The tile's next strip goes `panel_strip_bytes`
 * further on. */
typedef void cpu_unpack_kernel(void *panel, const char *strip, int64_t depth);

/* Consecutive strips times a few prepared columns. The fields are as in cpu_gemm. */
typedef struct cpu_gemv {
    float *sums;
    size_t sums_stride;

    const char *strips;
    int64_t strip_count;
    const char *columns;
    size_t span_stride;
    int64_t depth;
    int64_t column_count;
    void *scratch; /* of a panel's size */
} cpu_gemv;

typedef void cpu_gemv_kernel(const cpu_gemv *call);

/* Weights are read in strips: `strip_rows` rows interleaved block by block, so that one vector
 * holds the same field of every row. Inside a block the first `lead_bytes` are one field, each
 * following four bytes are another, and so is any remainder. Four bytes are stored as one number,
 * whose low bits have the first of the block's numbers. A tile is a few whole strips. */
typedef struct cpu_weight_kernels {
    uint32_t strip_rows;
    uint32_t lead_bytes;
    uint32_t tile_rows;
    uint32_t tile_columns; /* a GEMM is fastest on a multiple of these */
    uint32_t gemv_columns; /* at most; with more, the GEMM is faster */
    uint32_t panel_depth;  /* values of each row in a panel: whole spans */
    uint32_t panel_strip_bytes;
    cpu_column_form form;
    cpu_gemv_kernel *gemv;
    cpu_unpack_kernel *unpack;
    void (*gemm)(const cpu_gemm *call);
} cpu_weight_kernels;

/* sums[c][r] = the sum over k of panel[k][r] * x[c * column_step + k * depth_step], for r below the
 * attention tile's rows. It is one chain, which starts from the old sums if `accumulate`. */
typedef struct cpu_tile_product {
    float *sums;
    const float *panel;
    const float *x;
    size_t column_step;
    size_t depth_step;
    int64_t depth;
    int64_t column_count;
    bool accumulate;
} cpu_tile_product;

/* Cells of an attention cache, read where they are. `length` is a whole number of vectors. */
typedef struct cpu_cells {
    const char *first;
    size_t stride;
    int64_t count;
    int64_t length;
    /* Unless null, cell i is rows[i] strides from `first`. CPU_CELLS_AHEAD more can be read. */
    const int32_t *rows;
} cpu_cells;

enum { CPU_CELLS_AHEAD = 32 };

static inline const char *cpu_cell(const cpu_cells *cells, int64_t index) {
    return cells->first + (cells->rows ? cells->rows[index] : index) * cells->stride;
}

/* Attention of a few queries. Rows of `queries` and `sums` are cells->length long; rows of
 * `scores` and `weights` are `stride` apart, with room for whole vectors and a multiple of 16 keys.
 */
typedef struct cpu_cell_kernels {
    void (*score)(float *scores, size_t stride, const float *queries, int64_t rows,
                  const cpu_cells *keys);
    void (*weigh)(float *sums, const float *weights, size_t stride, int64_t rows,
                  const cpu_cells *values);
} cpu_cell_kernels;

/* Of some keys, for one row or for a tile: the highest score, the total of the weights at that
 * peak, and the weighted values. */
typedef struct cpu_softmax {
    float *peak, *total, *sums;
} cpu_softmax;

/* A row has the same bits from the kernels for a tile and from those for a few rows. */
typedef struct cpu_attention_kernels {
    uint32_t lanes;
    uint32_t tile_rows;
    void (*multiply)(const cpu_tile_product *product);
    /* The same with the bits of `score`, for a `depth_step` of 1. The panel has every `lanes`th k
     * together, in runs of equal room. */
    void (*score_tile)(const cpu_tile_product *product);
    /* These turn a part's scores into weights, and give their finite peak and their total: of
     * scores[key][row] for a tile, or of one row with room for whole vectors. */
    void (*soften_tile)(float *scores, int64_t keys, const cpu_softmax *part);
    void (*soften_row)(float *scores, int64_t keys, const cpu_softmax *part);
    /* Add a part to the earlier ones. A tile has sums[length][row], and a row whole vectors. */
    void (*merge_tile)(const cpu_softmax *all, const cpu_softmax *part, int64_t length);
    void (*merge_row)(const cpu_softmax *all, const cpu_softmax *part, int64_t length);
    /* to[row] += the sum over columns c of weights[c] * max(sums[c][row], 0) */
    void (*add_rectified)(float *to, const float *sums, const float *weights, int64_t columns);
    cpu_cell_kernels cells[TENON_TYPE_LIMIT];       /* f32 is required */
    cpu_cell_kernels paged_cells[TENON_TYPE_LIMIT]; /* for those with `rows` */
} cpu_attention_kernels;

/* In the kernels below, `to` may be exactly one of the inputs. */

/* An elementwise op with its parameters; one of a single input ignores `b`. */
typedef void cpu_map_kernel(float *to, const float *a, const float *b, int64_t count,
                            const void *params);

enum { CPU_SCAN_HEADS = 64, CPU_TAP_CHANNELS = 64 };

/* One token of a scan, for heads of one channel. The results replace x. */
typedef struct cpu_scan_block {
    int64_t size;
    float *state, *a; /* [size][CPU_SCAN_HEADS] */
    float *dt, *x;    /* [CPU_SCAN_HEADS] */
    float *b, *c;     /* [size] */
} cpu_scan_block;

/* One token of a delta rule, for some rows of a state. With u = row . probe, each row becomes
 * row * decay + value * key + u * erased; or if `erased` is null, row * decay + beta * (value - u)
 * * key. Its value is then replaced by row . query. */
typedef struct cpu_delta_step {
    float *to; /* may be `from` */
    const float *from;
    size_t from_stride;   /* in floats; the rows of `to` are consecutive */
    int64_t rows, length; /* the length is whole vectors */
    const float *decay, *probe, *key, *erased, *query;
    float beta;
    float *values;
} cpu_delta_step;

/* Ordering rows by i32 keys, the largest first. Each array has room for whole vectors. */
typedef struct cpu_order_kernels {
    /* Zeros get one key, and NaNs the least. */
    void (*make_keys)(int32_t *keys, const float *x, int64_t count, uint32_t order);
    /* peaks[i] is the largest of keys[i], keys[i + width] and so on, for `runs` whole vectors. */
    void (*find_peaks)(int32_t *peaks, const int32_t *keys, int64_t width, int64_t runs);
    /* Moves the keys of at least `least` to the front, notes where they were, and counts them. */
    int64_t (*collect)(int32_t *keys, int32_t *places, int64_t count, int32_t least);
    /* How many keys come before each. Its time is quadratic. */
    void (*rank)(int32_t *ranks, const int32_t *keys, int64_t count);
} cpu_order_kernels;

struct search_task;

typedef struct cpu_kernels {
    format codecs[TENON_TYPE_LIMIT]; /* i32 has one too */
    tenon_status (*search)(const struct search_task *task);
    cpu_weight_kernels weights[TENON_TYPE_LIMIT];
    cpu_attention_kernels attention;
    cpu_order_kernels order;
    cpu_map_kernel *maps[TENON_OP_LIMIT];

    /* to = (x - shift) * scale */
    void (*rescale)(float *to, const float *x, float shift, float scale, int64_t count);
    /* to += x * scale */
    void (*add_scaled)(float *to, const float *x, float scale, int64_t count);
    /* x = cap * tanh(x / cap) */
    void (*soft_cap)(float *x, float cap, int64_t count);
    /* x = exp(x - shift); returns the sum */
    float (*exponentiate)(float *x, float shift, int64_t count);
    float (*sum)(const float *x, int64_t count);
    /* Of x - shift. */
    float (*sum_squares)(const float *x, float shift, int64_t count);
    /* Never below `floor`; may overlook a NaN. */
    float (*peak)(const float *x, float floor, int64_t count);
    /* to[i] = x[i] * cosines[i] + x[partner of i] * sines[i], by TENON_ROPE_* pairing */
    void (*rotate[2])(float *to, const float *x, const float *cosines, const float *sines,
                      int64_t count);

    /* to[i] = value + step * (first + i) */
    void (*ramp)(float *to, float value, float step, int64_t first, int64_t count);
    /* to[i] += x[places[i]] * weights[i], for whole vectors */
    void (*add_gathered)(float *to, const float *x, const int32_t *places, const float *weights,
                         int64_t count);
    /* `spare` holds count + 2 * lanes values in these two. */
    void (*running_sums)(float *to, const float *x, int64_t count, float *spare);
    void (*hadamard)(float *to, const float *x, int64_t count, float *spare);
    /* In place, for a matrix in each lane: x[n][n][lanes]. */
    void (*sinkhorn)(float *x, int64_t n, const tenon_sinkhorn_params *params);
    /* Value j of row i of `from` becomes value i of row j of `to`. `bytes` is 2 or 4. */
    void (*transpose)(char *to, size_t to_stride, const char *from, size_t from_stride,
                      int64_t rows, int64_t columns, int bytes);

    /* to[c] = the sum over taps k, in order, of filters[k][c] * x[k][c], for CPU_TAP_CHANNELS */
    void (*sum_taps)(float *to, const float *filters, const float *x, int64_t taps);
    void (*delta_step)(const cpu_delta_step *step);
    void (*scan_lanes)(const cpu_scan_block *block);
    /* The counts of these two are whole vectors. */
    /* state = state * decay + x * b; returns state . c */
    float (*scan_row)(float *state, const float *decay, const float *b, const float *c, float x,
                      int64_t count);
    /* results += r * state; then state = state * decay + k * v */
    void (*mix_row)(float *results, float *state, const float *v, float r, float k, float decay,
                    int64_t count);
} cpu_kernels;

typedef struct cpu_tier {
    const char *name;
    /* Overwrites what this tier does better than those before it. */
    void (*install)(cpu_kernels *kernels);
    uint32_t float_rate; /* nominal f32 multiply-adds a nanosecond, on one thread */
    bool only_if_named;  /* it is faster at a cost in precision */
} cpu_tier;

#endif
