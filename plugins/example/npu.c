/* An accelerator with its own memory and a compiler. It takes whole feed-forward blocks of q8_0
 * weights, for 32 columns, and nothing else. Plain C stands in for the hardware. */
#include "memory.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <tenon/plugin_claim.h>
#include <tenon/plugin_packing.h>
#include <unistd.h>

enum { GATE, UP, ACTIVATION, DOWN, BLOCK_NODES };
enum { COLUMNS = 32, PATH_BYTES = 4096 };

/* A block of q8_0 is a scale of two bytes and 32 codes. This device pads it to whole words. */
enum { CODES = 32, PLAIN_BYTES = 2 + CODES, PADDED_BYTES = 4 + CODES };

static int64_t blocks_in(const tenon_operand *weights) {
    return tenon_elements(weights) / CODES;
}

static const char *block_at(const tenon_operand *weights, int64_t block, const int8_t **codes) {
    int64_t bytes = weights->flags & TENON_OPERAND_PACKED ? PADDED_BYTES : PLAIN_BYTES;
    const char *start = (const char *)weights->memory + weights->offset + block * bytes;
    *codes = (const int8_t *)start + bytes - CODES;
    return start;
}

/* The compiler. Its product is a weight's scales as floats, kept in the cache under the weight's
 * identity. */

static bool find_program(const tenon_host *host, const tenon_operand *weights, char *path) {
    uint64_t identity[2];
    const char *folder = host->cache_folder(host);
    return folder && host->identify(host, weights, (uint8_t *)identity) &&
           snprintf(path, PATH_BYTES, "%s/%016llx%016llx", folder, (unsigned long long)identity[0],
                    (unsigned long long)identity[1]) < PATH_BYTES;
}

static float from_f16(uint16_t bits) {
    int exponent = bits >> 10 & 31;
    float magnitude =
        ldexpf((float)((bits & 1023) + (exponent ? 1024 : 0)), (exponent ? exponent : 1) - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

/* Null when out of memory. A file that is still being written is too short, and is made again. */
static float *load_program(const tenon_host *host, const tenon_operand *weights) {
    size_t count = (size_t)blocks_in(weights);
    char path[PATH_BYTES];
    bool has_path = find_program(host, weights, path);
    float *scales = malloc(count * sizeof *scales);
    FILE *file = scales && has_path ? fopen(path, "rb") : NULL;
    bool is_cached = file && fread(scales, sizeof *scales, count, file) == count;
    if (file) {
        fclose(file);
    }
    if (scales && !is_cached) {
        host->log(host, TENON_LOG_INFO, "compiling a weight");
        for (size_t i = 0; i < count; i++) {
            const int8_t *codes;
            scales[i] =
                from_f16(*(const uint16_t *)(const void *)block_at(weights, (int64_t)i, &codes));
        }
        if (has_path && (file = fopen(path, "wb"))) {
            fwrite(scales, sizeof *scales, count, file);
            fclose(file);
        }
    }
    return scales;
}

/* Claims. */

static bool is_columns(const tenon_operand *x) {
    return x->type == TENON_TYPE_F32 && tenon_is_dense(x) && x->shape[1] == COLUMNS &&
           tenon_rows(x) == COLUMNS;
}

static bool multiplies(const tenon_node *node, const tenon_operand *x) {
    const tenon_operand *weights = node->inputs[0];
    return node->op == TENON_OP_MATMUL && node->inputs[1] == x && is_columns(x) &&
           weights->type == TENON_TYPE_Q8_0 && weights->flags & TENON_OPERAND_CONSTANT &&
           tenon_is_dense(weights) && blocks_in(weights) > 0;
}

static uint32_t match(void *device, const tenon_segment *claim, uint64_t *inner) {
    (void)device;
    const tenon_node *const *nodes = claim->nodes, *last = nodes[claim->node_count - 1];
    if (last->input_count < 2 || !is_columns(last->output)) {
        return 0;
    }
    switch (claim->node_count - 1) {
    case GATE:
    case UP:
        return multiplies(last, nodes[GATE]->inputs[1]) ? TENON_CLAIM_OPEN : 0;
    case ACTIVATION:
        return last->op == TENON_OP_SWIGLU && last->inputs[0] == nodes[GATE]->output &&
                       last->inputs[1] == nodes[UP]->output &&
                       tenon_same_shape(last->inputs[0], last->inputs[1])
                   ? TENON_CLAIM_OPEN
                   : 0;
    default:
        *inner = 1 << GATE | 1 << UP | 1 << ACTIVATION;
        return multiplies(last, nodes[ACTIVATION]->output) ? TENON_CLAIM_WHOLE : 0;
    }
}

static const char *query_claim(void *device, const tenon_segment *claim, tenon_bid *bid) {
    char path[PATH_BYTES];
    for (int i = 0; i < BLOCK_NODES; i++) {
        const tenon_operand *weights = claim->nodes[i]->inputs[0];
        if (i != ACTIVATION) {
            bool is_cached = find_program(device, weights, path) && access(path, R_OK) == 0;
            bid->nanoseconds += (uint64_t)tenon_elements(weights) * COLUMNS / 2000;
            bid->first_nanoseconds += is_cached ? 0 : (uint64_t)tenon_elements(weights);
        }
    }
    bid->workspace_bytes = tenon_span(claim->nodes[ACTIVATION]->output);
    bid->precision = 24;
    return NULL;
}

/* Segments, which hold nothing but claims. */

typedef struct prepared {
    const tenon_segment *segment;
    float *programs[]; /* by node; null until its first run */
} prepared;

static float product(const tenon_node *node, const float *scales, int64_t row, const float *x) {
    int64_t count = node->inputs[0]->shape[0] / CODES;
    float sum = 0;
    for (int64_t block = row * count; block < (row + 1) * count; block++, x += CODES) {
        const int8_t *codes;
        block_at(node->inputs[0], block, &codes);
        float part = 0;
        for (int i = 0; i < CODES; i++) {
            part += (float)codes[i] * x[i];
        }
        sum += scales[block] * part;
    }
    return sum;
}

static void run_block(const tenon_node *const *nodes, float *const *programs, float *hidden) {
    int64_t width = nodes[GATE]->output->shape[0];
    for (int64_t i = 0; i < COLUMNS * width; i++) {
        const float *x = tenon_row_at(nodes[GATE]->inputs[1], i / width, 0, 0);
        float gate = product(nodes[GATE], programs[GATE], i % width, x);
        hidden[i] = gate / (1 + expf(-gate)) * product(nodes[UP], programs[UP], i % width, x);
    }
    for (int64_t column = 0; column < COLUMNS; column++) {
        float *out = tenon_row_at(nodes[DOWN]->output, column, 0, 0);
        for (int64_t row = 0; row < nodes[DOWN]->output->shape[0]; row++) {
            out[row] = product(nodes[DOWN], programs[DOWN], row, hidden + column * width);
        }
    }
}

static tenon_status prepare(void *device, const tenon_segment *segment, tenon_bid *bid, void **made,
                            tenon_error *error) {
    (void)device, (void)bid;
    prepared *it = calloc(1, sizeof *it + segment->node_count * sizeof *it->programs);
    if (!it) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
    }
    it->segment = segment;
    *made = it;
    return TENON_OK;
}

static tenon_status run_segment(void *device, void *made, const tenon_launch *launch,
                                tenon_error *error) {
    prepared *it = made;
    const tenon_node *const *nodes = it->segment->nodes;
    for (uint32_t n = 0; n < it->segment->node_count; n++) {
        if (n % BLOCK_NODES != ACTIVATION && !it->programs[n] &&
            !(it->programs[n] = load_program(device, nodes[n]->inputs[0]))) {
            return TENON_FAIL(error, TENON_NO_MEMORY, "%s: out of memory", nodes[n]->name);
        }
        if (n % BLOCK_NODES == DOWN) {
            run_block(nodes + n - DOWN, it->programs + n - DOWN, launch->workspace);
        }
    }
    return TENON_OK;
}

static void release_segment(void *device, void *made) {
    (void)device;
    prepared *it = made;
    for (uint32_t n = 0; n < it->segment->node_count; n++) {
        free(it->programs[n]);
    }
    free(it);
}

/* Its own format. */

static uint32_t use(void *device, const tenon_node *node, uint32_t input) {
    (void)device;
    return node->op == TENON_OP_MATMUL && input == 0 ? TENON_PACKING_WANTED
                                                     : TENON_PACKING_UNREADABLE;
}

static uint32_t unit_rows(void *device, const tenon_operand *weights) {
    (void)device, (void)weights;
    return 1;
}

static uint64_t unit_bytes(void *device, const tenon_operand *weights) {
    (void)device;
    return (uint64_t)weights->shape[0] / CODES * PADDED_BYTES;
}

static void respace(const tenon_operand *weights, char *to, int to_bytes, const char *from,
                    int from_bytes) {
    for (int64_t i = 0; i < weights->shape[0] / CODES; i++, to += to_bytes, from += from_bytes) {
        memcpy(memset(to, 0, 4), from, 2);
        memcpy(to + to_bytes - CODES, from + from_bytes - CODES, CODES);
    }
}

static void pack(void *device, const tenon_operand *weights, void *to, const void *from) {
    (void)device;
    respace(weights, to, PADDED_BYTES, from, PLAIN_BYTES);
}

static void unpack(void *device, const tenon_operand *weights, void *to, const void *from) {
    (void)device;
    respace(weights, to, PLAIN_BYTES, from, PADDED_BYTES);
}

/* The device. */

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_ACCELERATOR;
    info->description = "feed-forward blocks";
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    (void)index, (void)error;
    static const uint32_t sizes[] = {COLUMNS, 0};
    traits->memory_bytes = 1 << 30;
    traits->link_bytes_per_second = 8000000000;
    traits->switch_nanoseconds = 5000;
    traits->batch_sizes = sizes;
    *device = (void *)host;
    return TENON_OK;
}

static void close_device(void *device) {
    (void)device;
}

static const char *query(void *device, const tenon_node *node, tenon_bid *bid) {
    (void)device, (void)node, (void)bid;
    return "it takes only whole feed-forward blocks";
}

static tenon_status run(void *device, const tenon_node *node, const tenon_launch *launch,
                        tenon_error *error) {
    (void)device, (void)node, (void)launch;
    return TENON_FAIL(error, TENON_UNSUPPORTED, "it runs no node alone");
}

static const void *extension(void *device, const char *name) {
    (void)device;
    static const tenon_claim_table claims = {sizeof claims, match, .query = query_claim};
    static const tenon_segment_table segments = {sizeof segments, prepare, run_segment,
                                                 release_segment};
    static const tenon_packing_table packing = {sizeof packing, use,    unit_rows,
                                                pack,           unpack, unit_bytes};
    return strcmp(name, TENON_EXTENSION_CLAIM) == 0     ? (const void *)&claims
           : strcmp(name, TENON_EXTENSION_SEGMENT) == 0 ? (const void *)&segments
           : strcmp(name, TENON_EXTENSION_PACKING) == 0 ? (const void *)&packing
           : strcmp(name, TENON_EXTENSION_MEMORY) == 0  ? &memory_table
                                                        : NULL;
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    (void)host;
    static const tenon_plugin plugin = {sizeof plugin, TENON_ABI_VERSION,     describe,
                                        open_device,   close_device,          query,
                                        run,           .extension = extension};
    return TENON_ABI_MINOR_OF(abi_version) >= 1 ? &plugin : NULL;
}
