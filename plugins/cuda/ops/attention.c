#include "ops.h"

/* A kernel, and its tile. */
typedef struct tiling {
    CUfunction kernel;
    uint32_t rows, keys, values, shared_bytes;
    enum { FEW, VECTOR, TENSOR, PLAIN } family;
    uint32_t threads;
} tiling;

/* The types that caches are written in. Those with blocks have one scale for 32 values. */
static bool suits_vectors(const program *p, const tenon_operand *x) {
    return x->shape[0] <= VECTOR_LONGEST_HEAD &&
           (is_quantized(x->type) ? is_encoded(x->type)
                                  : x->type != TENON_TYPE_F32 && is_wide(p, x));
}

static bool is_coded(const tenon_operand *x) {
    return !tenon_type_is_float(x->type);
}

/* A quantized cache is first decoded to f16. That would lose the range of bf16 and f32. */
static bool suits_tensor_cores(const program *p, const tenon_operand *x) {
    return is_coded(x) ? x->shape[0] % 8 == 0 : x->type == TENON_TYPE_F16 && is_wide(p, x);
}

static tiling vector_tiling(const kernel_set *kernels, int64_t rows, int64_t longest_head) {
    uint32_t lanes = 4;
    while (8 * (int64_t)lanes < longest_head) {
        lanes *= 2;
    }
    return (tiling){rows == 1 ? kernels->attention_vector_1 : kernels->attention_vector_4,
                    rows == 1 ? 1 : VECTOR_ROWS,
                    4 * ATTENTION_THREADS / lanes,
                    VECTOR_LONGEST_HEAD,
                    VECTOR_SHARED_BYTES,
                    VECTOR,
                    ATTENTION_THREADS};
}

static tiling few_tiling(const cuda_device *device, int64_t rows, int64_t longest_head) {
    const kernel_set *kernels = &device->kernels;
    uint32_t length = longest_head <= 64 ? 64 : longest_head <= 128 ? 128 : 256;
    return (tiling){kernels->attention_few[length / 128],
                    FEW_ROWS,
                    (uint32_t)device->tuned.attention_keys,
                    length,
                    FEW_NOTES_BYTES + THREADS * length / 2 +
                        (uint32_t)MIN(rows, FEW_ROWS) * (THREADS / WARP) * 4 * (length + 4),
                    FEW,
                    THREADS};
}

static tiling plain_tiling(const kernel_set *kernels, const tenon_operand *k) {
    int64_t query_bytes = PLAIN_ROWS * roundup(k->shape[0], 32) * (int64_t)sizeof(float);
    return (tiling){kernels->attention_plain,
                    PLAIN_ROWS,
                    PLAIN_KEYS,
                    PLAIN_VALUES,
                    (uint32_t)MIN(PLAIN_SHARED_BYTES + query_bytes, UINT32_MAX),
                    PLAIN,
                    ATTENTION_THREADS};
}

/* `rows` is the queries times the heads that share a key head. */
static tiling choose_tiling(const program *p, const tenon_node *node, int64_t rows) {
    const cuda_device *device = p->device;
    const tenon_operand *q = node->inputs[0], *k = node->inputs[1], *v = node->inputs[2];
    int64_t longest_head = MAX(k->shape[0], v->shape[0]);
    bool needs_decoding = is_coded(k) || is_coded(v);
    bool is_few = rows <= (needs_decoding ? 16 : 8);
    bool has_wide_queries = q->type == TENON_TYPE_F32 && is_wide(p, q);
    tiling few = few_tiling(device, rows, longest_head);
    if (few.kernel && rows <= 2 * (int64_t)FEW_ROWS && k->shape[0] == few.values &&
        v->shape[0] == few.values && has_wide_queries && !needs_decoding &&
        suits_tensor_cores(p, k) && suits_tensor_cores(p, v) &&
        few.shared_bytes <= (uint32_t)device->shared_bytes) {
        return few;
    }
    if (is_few && suits_vectors(p, k) && suits_vectors(p, v)) {
        return vector_tiling(&device->kernels, rows, longest_head);
    }
    if (suits_tensor_cores(p, k) && suits_tensor_cores(p, v) && !(is_few && needs_decoding)) {
        if (device->tuned.wgmma && longest_head <= 128 && has_wide_queries) {
            uint32_t length = longest_head <= 64 ? 64 : 128;
            return (tiling){device->kernels.wgmma_attention[length / 128],
                            WGMMA_ATTENTION_ROWS,
                            WGMMA_ATTENTION_KEYS,
                            length,
                            2 * (WGMMA_ATTENTION_ROWS + 4 * WGMMA_ATTENTION_KEYS) * length,
                            TENSOR,
                            THREADS};
        }
        for (size_t i = 0; i < MOST_ATTENTION_SHAPES; i++) {
            attention_kernel s = device->kernels.attention_tensor[i];
            if (k->shape[0] <= s.key_length && s.shared_bytes <= (uint32_t)device->shared_bytes) {
                return (tiling){s.kernel,       s.rows, s.keys,   s.value_length,
                                s.shared_bytes, TENSOR, s.threads};
            }
        }
    }
    return plain_tiling(&device->kernels, k);
}

/* `attend` has all its operands but its result and the map. */
static tenon_operand add_tile_map(program *p, uint64_t *end, work attend, int64_t row_tiles) {
    const tenon_operand *k = attend.operands[2], *mask = attend.operands[4];
    int64_t key_tiles = howmany(mask->shape[0], (int64_t)attend.parameters.attention.tile_keys);
    tenon_operand map =
        program_workspace(p, end,
                          tenon_dense(TENON_TYPE_I8, key_tiles, row_tiles,
                                      mask->shape[2] == 1 ? 1 : k->shape[2], mask->shape[3]));
    attend.launch = over_values(p, p->device->kernels.map_mask, &map, 1, WARP);
    attend.operands[0] = &map;
    attend.bytes = (double)tenon_span(mask) + 1;
    program_add(p, &attend);
    return map;
}

static int64_t rows_of(const tenon_node *node) {
    return node->inputs[0]->shape[2] / node->inputs[1]->shape[2] * node->inputs[0]->shape[1];
}

/* If there are too few tiles to fill the card, the keys are split. Those parts, and any result that
 * the kernel cannot write, pass through the workspace. */
static void add_tiles(program *p, const tenon_node *node, tiling tile) {
    const tenon_attention_params *params = node->params;
    const tenon_operand *result = node->output, *q = node->inputs[0], *mask = node->inputs[3],
                        *sinks = node->inputs[4];
    tenon_operand k = *node->inputs[1], v = *node->inputs[2], target = *result, map;
    bool has_valid_length = params->flags & TENON_ATTENTION_VALID_LENGTH;
    uint64_t end = 0;
    paging pages = paging_of(node);
    if (tile.family == TENSOR) {
        k = is_coded(&k) ? add_f16_cache(p, &end, &k, has_valid_length, pages.table) : k;
        v = is_coded(&v) ? add_f16_cache(p, &end, &v, has_valid_length, pages.table) : v;
    }
    int64_t row_tiles = howmany(rows_of(node), (int64_t)tile.rows),
            slices = howmany(v.shape[0], (int64_t)tile.values);
    int64_t tiles = row_tiles * slices * k.shape[2] * q->shape[3];
    const tuning *tuned = &p->device->tuned;
    bool is_of_a_token = tile.family == FEW || tile.family == VECTOR;
    int64_t at_once = is_of_a_token ? tuned->attention_blocks
                      : tile.threads == THREADS || (tile.family == TENSOR && rows_of(node) > 32)
                          ? 1
                          : 2;
    int64_t fewest_keys = is_of_a_token ? tile.keys : 128;
    int64_t parts =
        MIN(MIN(at_once * p->device->multiprocessors / tiles, pages.cells / fewest_keys),
            MOST_ATTENTION_PARTS);
    parts = MAX(parts, 1);
    bool is_partial = parts > 1 || !is_dense_f32(result);
    bool merges_itself =
        is_partial && is_of_a_token && tiles <= MOST_COUNTED_TILES && tuned->fusion;
    work attend = {{tile.kernel, tiles * parts, tile.threads, tile.shared_bytes},
                   {&target, q, &k, &v, mask, sinks, NULL, pages.table, pages.lengths,
                    merges_itself ? result : NULL},
                   .parameters.attention = {.is_partial = is_partial,
                                            .parts = (uint32_t)parts,
                                            .value_slices = (uint32_t)slices,
                                            .tile_rows = tile.rows,
                                            .tile_keys = tile.keys,
                                            .is_causal = params->flags & TENON_ATTENTION_CAUSAL,
                                            .has_valid_length = has_valid_length,
                                            .window = params->window,
                                            .scale = params->scale,
                                            .max_bias = params->max_bias,
                                            .softcap = params->softcap}};
    if (mask && !is_of_a_token) {
        map = add_tile_map(p, &end, attend, row_tiles);
        attend.operands[6] = &map;
    }
    allow_for_parts(p, end);
    if (is_partial) {
        target = program_workspace(
            p, &end, tenon_dense(TENON_TYPE_F32, v.shape[0] + 2, parts, tenon_rows(result), 1));
    }
    attend.operations = 2.0 * (double)tenon_rows(q) * (double)pages.cells *
                        (double)(k.shape[0] + v.shape[0]) /
                        (tile.family == TENSOR ? TENSOR_SPEED : 1);
    attend.bytes = pages.bytes;
    attend.written = 1 | 1 << 9;
    program_add(p, &attend);
    if (is_partial && !merges_itself) {
        launch_shape launch = {p->device->kernels.merge_attention, tenon_rows(result),
                               ATTENTION_THREADS,
                               REDUCTION_BYTES + MOST_ATTENTION_PARTS * sizeof(float)};
        program_add(p, &(work){launch, .operands = {result, &target, sinks}});
    }
}

void add_attention(program *p, const tenon_node *node) {
    const tenon_operand *k = node->inputs[1], *v = node->inputs[2];
    if (!is_readable(k->type) || !is_readable(v->type)) {
        p->refusal = "it cannot read a cache of this type";
        return;
    }
    if (k->shape[0] == 0) {
        p->refusal = "the head size is 0";
        return;
    }
    add_tiles(p, node, choose_tiling(p, node, rows_of(node)));
}
