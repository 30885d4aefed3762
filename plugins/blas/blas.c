/* Products of float weights and f32 columns, by any CBLAS. The library brings its own threads. */
#include <cblas.h>
#include <limits.h>
#include <stdbool.h>
#include <tenon/plugin.h>

/* Nominal, for one thread: above Tenon's portable kernels, and below its tuned ones. */
static const double MULTIPLY_ADDS_PER_NANOSECOND = 7, BYTES_PER_NANOSECOND = 2;

/* Weights of 16 bits are widened a band of rows at a time. */
enum { BAND_VALUES = 1 << 20, FEWEST_BAND_ROWS = 64 };

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_ACCELERATOR;
    info->description = "f32 products by CBLAS";
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    (void)index, (void)error;
    traits->description = "CBLAS";
    traits->switch_nanoseconds = 20000; /* for its threads to take over from the host's */
    *device = (void *)host;
    return TENON_OK;
}

static void close_device(void *device) {
    (void)device;
}

/* The distance between rows, in values. */
static int64_t row_step(const tenon_operand *x) {
    return x->shape[1] > 1 ? x->strides[1] / tenon_type(x->type)->block_bytes : x->shape[0];
}

static bool is_matrix(const tenon_operand *x) {
    return tenon_has_dense_rows(x) && row_step(x) >= x->shape[0] && row_step(x) <= INT_MAX &&
           x->shape[1] <= INT_MAX;
}

static int64_t band_rows(const tenon_operand *weights) {
    int64_t rows = BAND_VALUES / weights->shape[0];
    rows = rows > FEWEST_BAND_ROWS ? rows : FEWEST_BAND_ROWS;
    return weights->type == TENON_TYPE_F32 || rows > weights->shape[1] ? weights->shape[1] : rows;
}

static const char *query(void *device, const tenon_node *node, tenon_bid *given) {
    if (node->op != TENON_OP_MATMUL) {
        return "it runs matmul alone";
    }
    const tenon_operand *weights = node->inputs[0], *x = node->inputs[1];
    if (!tenon_type_is_float(weights->type) || x->type != TENON_TYPE_F32 ||
        node->output->type != TENON_TYPE_F32) {
        return "it needs float weights, and f32 columns and results";
    }
    if (weights->shape[0] == 0 || !is_matrix(weights) || !is_matrix(x) ||
        !is_matrix(node->output)) {
        return "its rows must be consecutive values, apart from each other and not empty";
    }
    const tenon_host *host = device;
    double multiply_adds = (double)tenon_elements(node->output) * (double)weights->shape[0];
    double bytes = sizeof(float) * multiply_adds / (double)x->shape[1];
    double nanoseconds = multiply_adds / (MULTIPLY_ADDS_PER_NANOSECOND * host->threads) +
                         bytes / BYTES_PER_NANOSECOND;
    tenon_bid bid = {sizeof bid, nanoseconds < 1e18 ? (uint64_t)nanoseconds : UINT64_MAX,
                     .precision = 24};
    if (weights->type != TENON_TYPE_F32) {
        bid.workspace_bytes = sizeof(float) * (uint64_t)(band_rows(weights) * weights->shape[0]);
    }
    tenon_write_sized(given, &bid);
    return NULL;
}

static float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A subnormal is its fraction times 2^-24; the largest exponent stays the largest. */
static float from_f16(uint32_t bits) {
    uint32_t rest = bits & 0x7fff;
    float magnitude = rest < 0x400
                          ? (float)rest * 0x1p-24f
                          : from_bits((rest << 13) + ((rest >= 0x7c00 ? 224u : 112u) << 23));
    return bits >> 15 ? -magnitude : magnitude;
}

static void widen(float *to, const char *from, const tenon_operand *weights, int64_t rows) {
    for (int64_t row = 0; row < rows; row++, to += weights->shape[0]) {
        const uint16_t *values = (const void *)(from + row * weights->strides[1]);
        for (int64_t i = 0; i < weights->shape[0]; i++) {
            to[i] = weights->type == TENON_TYPE_F16 ? from_f16(values[i])
                                                    : from_bits((uint32_t)values[i] << 16);
        }
    }
}

static void multiply(const tenon_node *node, int64_t i2, int64_t i3, float *workspace) {
    const tenon_operand *weights = node->inputs[0], *x = node->inputs[1], *out = node->output;
    int64_t length = weights->shape[0], band = band_rows(weights);
    for (int64_t first = 0; first < weights->shape[1]; first += band) {
        int64_t rows = weights->shape[1] - first < band ? weights->shape[1] - first : band;
        const void *values = tenon_row_at(weights, first, i2 / (out->shape[2] / weights->shape[2]),
                                          i3 / (out->shape[3] / weights->shape[3]));
        bool is_widened = weights->type != TENON_TYPE_F32;
        if (is_widened) {
            widen(workspace, values, weights, rows);
        }
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)x->shape[1], (int)rows,
                    (int)length, 1, tenon_row_at(x, 0, i2, i3), (int)row_step(x),
                    is_widened ? workspace : values, (int)(is_widened ? length : row_step(weights)),
                    0, (float *)tenon_row_at(out, 0, i2, i3) + first, (int)row_step(out));
    }
}

static tenon_status run(void *device, const tenon_node *node, const tenon_launch *launch,
                        tenon_error *error) {
    (void)device, (void)error;
    for (int64_t i3 = 0; i3 < node->output->shape[3]; i3++) {
        for (int64_t i2 = 0; i2 < node->output->shape[2]; i2++) {
            multiply(node, i2, i3, launch->workspace);
        }
    }
    return TENON_OK;
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    (void)abi_version, (void)host;
    static const tenon_plugin plugin = {
        sizeof plugin, TENON_ABI_VERSION, describe, open_device, close_device, query, .run = run};
    return &plugin;
}
