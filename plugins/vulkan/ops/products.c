/* matmul and matmul_id. */
#include "ops.h"

enum { AS_F32, AS_BYTES, AS_F16 }; /* shaders/columns.glsl */
enum { GEMV_COLUMNS = 8, TILE_SIDE = 64, MOST_ROUTED_EXPERTS = 2048 };
enum { MOST_PARTS = 16, SHORTEST_PART = 256, PART_SCALAR = 3 };

typedef struct tiling {
    uint32_t shader, threads, rows, columns, form;
    double speed;                /* over that of f32 */
    uint32_t bands, step_groups; /* on matrices */
} tiling;

/* The tuned tile, as far as the columns fill it and the device has room. */
static tiling matrix_tiling(const device_abilities *can, uint32_t type, int64_t columns) {
    bool by_blocks = type == TENON_TYPE_Q4_K || type == TENON_TYPE_Q5_K;
    const VkPhysicalDeviceLimits *limits = &can->properties.limits;
    uint32_t most_threads =
        MIN(MIN(limits->maxComputeWorkGroupInvocations, limits->maxComputeWorkGroupSize[0]),
            can->most_subgroups * can->subgroup_size);
    uint32_t band_threads = MATRIX_SUBGROUPS * can->subgroup_size,
             band_columns = can->tuned.gemm_across * can->matrix.n;
    uint32_t bands =
        columns > band_columns && 2 * band_threads <= most_threads ? can->tuned.gemm_bands : 1;
    tiling tile = {by_blocks ? SHADER_GEMM_K_BLOCKS : SHADER_GEMM_MATRIX,
                   .rows = MATRIX_SUBGROUPS * can->tuned.gemm_down * can->matrix.m,
                   .form = AS_F16,
                   .speed = 4,
                   .bands = bands,
                   .step_groups = can->tuned.gemm_groups};
    for (;; tile.step_groups > 1 ? tile.step_groups-- : tile.bands--) {
        tile.threads = tile.bands * band_threads;
        tile.columns = tile.bands * band_columns;
        uint32_t bytes = (tile.rows + tile.columns) * (16 + 64 * tile.step_groups) +
                         (by_blocks ? 40 * tile.rows + 32 * tile.columns
                                    : (2 * tile.rows + tile.columns) * 8 * tile.step_groups) +
                         20 * tile.columns;
        if (bytes <= limits->maxComputeSharedMemorySize ||
            (tile.step_groups <= 1 && tile.bands <= 1)) {
            return tile;
        }
    }
}

static tiling choose_tiling(const device_abilities *can, const tenon_operand *weights,
                            int64_t columns) {
    bool has_blocks = is_quantized(weights->type), uses_dot = has_blocks && can->integer_dot;
    uint32_t form = uses_dot ? AS_BYTES : AS_F32;
    double speed = uses_dot ? 2 : 1;
    if (columns <= GEMV_COLUMNS) {
        uint32_t width = columns <= 1 ? 1 : columns == 2 ? 2 : columns <= 4 ? 4 : 8;
        return (tiling){uses_dot ? SHADER_GEMV_DOT : SHADER_GEMV,
                        has_blocks ? 64 : THREADS,
                        width == 1 ? 4 : 2,
                        width,
                        form,
                        .speed = speed};
    }
    bool fits_f16 = weights->type != TENON_TYPE_F32 && weights->type != TENON_TYPE_BF16;
    if (can->matrix.m && fits_f16) {
        return matrix_tiling(can, weights->type, columns);
    }
    return (tiling){uses_dot ? SHADER_GEMM_DOT : SHADER_GEMM,
                    THREADS,
                    TILE_SIDE,
                    TILE_SIDE,
                    form,
                    .speed = speed};
}

static tenon_operand add_columns(program *p, const tenon_operand *x, uint32_t form) {
    int64_t groups = howmany(x->shape[0], 32);
    int64_t bytes = form == AS_F32     ? 128 * groups
                    : form == AS_BYTES ? 2 * roundup(40 * groups, 16) + 4
                                       : 72 * groups + 8;
    tenon_operand columns = program_workspace_at(
        p, 0,
        tenon_dense(TENON_TYPE_I8, roundup(bytes, 16), x->shape[1], x->shape[2], x->shape[3]));
    column_copy wanted = {x, form, range_of(x), range_of(&columns)};
    if (!copy_serves(&p->columns, &wanted)) {
        program_add(p, &(work){{SHADER_COLUMNS, {THREADS, format_constant(x), form}},
                               tenon_rows(x),
                               .operands = {&columns, x}});
        p->columns = wanted;
    }
    return columns;
}

/* Each expert that is used leaves at most one tile part empty. Skipped pairs count as those of one
 * more expert. */
static tenon_operand add_routes(program *p, const tenon_operand *columns, const tenon_operand *ids,
                                int64_t experts, bool skips, uint32_t width) {
    int64_t pairs = tenon_elements(ids), tiles = pairs / width + MIN(experts + skips, pairs);
    tenon_operand routes = program_workspace_at(
        p, tenon_span(columns), tenon_dense(TENON_TYPE_I32, 1 + width, tiles, 1, 1));
    program_add(p, &(work){{SHADER_ROUTE, {THREADS, MOST_ROUTED_EXPERTS}},
                           1,
                           {&routes, ids},
                           .scalars = {{(uint32_t)experts}, {skips}}});
    return routes;
}

/* A tile pays once an expert has a few tokens. */
bool is_routed(const tenon_operand *weights, int64_t pairs) {
    return pairs > 4 * MAX(weights->shape[2], 2) && weights->shape[2] <= MOST_ROUTED_EXPERTS;
}

/* If there are too few tiles to fill the device, several workgroups share each, and their results
 * pass through the workspace. Only small batches are split, but the host sets memory aside for the
 * largest, so that declares the room too. */
static void add_in_parts(program *p, work main, tiling tile, uint64_t offset) {
    const tenon_operand *result = main.operands[0], *addend = main.operands[4];
    int64_t room = (int64_t)p->device->can.cores * 2 * 128 * 64; /* values */
    int64_t parts = MIN(MIN(room / ((int64_t)main.workgroups * tile.rows * tile.columns),
                            main.operands[1]->shape[0] / SHORTEST_PART),
                        MOST_PARTS);
    program_workspace_at(p, offset, tenon_dense(TENON_TYPE_F32, room, 1, 1, 1));
    if (parts <= 1) {
        program_add(p, &main);
        return;
    }
    const int64_t *shape = result->shape;
    tenon_operand all = program_workspace_at(
        p, offset, tenon_dense(TENON_TYPE_F32, shape[0], tenon_rows(result), parts, 1));
    tenon_operand first = program_workspace_at(
        p, offset, tenon_dense(TENON_TYPE_F32, shape[0], shape[1], shape[2], shape[3]));
    main.workgroups *= parts;
    main.operands[0] = &first;
    main.operands[4] = NULL;
    main.operands[5] = &all;
    main.written = 1 << 5;
    main.scalars[PART_SCALAR].whole = (uint32_t)parts;
    main.scalars[PART_SCALAR + 1].whole = (uint32_t)all.strides[2];
    program_add(p, &main);
    program_add(p, &(work){{SHADER_SUM_PARTS, {THREADS}},
                           workgroups_over(p, result, 1),
                           .operands = {result, &all, addend}});
}

bool takes_addend(const tenon_node *product, fusion fused) {
    (void)product, (void)fused;
    return true;
}

void add_product(program *p, const tenon_node *node, fusion fused) {
    const device_abilities *can = &p->device->can;
    const tenon_operand *result = fused.result, *weights = node->inputs[0], *x = node->inputs[1];
    if (!is_readable(weights->type)) {
        p->refusal = "it cannot read weights of this type";
        return;
    }
    uint32_t routing = BATCHED;
    bool skips = node->op == TENON_OP_MATMUL_ID && tenon_index_skips(node->params);
    int64_t experts = weights->shape[2], column_count = x->shape[1];
    if (node->op == TENON_OP_MATMUL_ID) {
        routing = is_routed(weights, tenon_rows(result)) ? BY_ROUTES : BY_IDS;
        column_count = routing == BY_IDS ? 1 : tenon_rows(result);
    }
    tiling tile = choose_tiling(can, weights, column_count);
    bool can_split = tile.form == AS_F16 && routing == BATCHED;
    tenon_operand columns = add_columns(p, x, tile.form), routes = {0};
    int64_t column_tiles = howmany(column_count, tile.columns),
            batches = result->shape[2] * result->shape[3];
    if (routing != BATCHED) {
        routes = routing == BY_IDS
                     ? *node->inputs[2]
                     : add_routes(p, &columns, node->inputs[2], experts, skips, tile.columns);
        column_tiles = routing == BY_IDS ? tenon_rows(result) : routes.shape[1];
        batches = 1;
    }
    double passes = (double)column_tiles * (double)batches, rows = (double)weights->shape[1];
    double matrices_read = routing == BATCHED ? (double)batches : passes;
    work main = {
        {tile.shader,
         {tile.threads, format_constant(weights), tile.rows, tile.columns, tile.bands,
          tile.step_groups, 0, can->matrix.m, can->matrix.n, can->matrix.k}},
        column_tiles * batches * howmany(weights->shape[1], tile.rows),
        {result, weights, &columns, routing == BATCHED ? NULL : &routes, fused.partner},
        {{routing}, {(uint32_t)column_tiles}, {skips}, [PART_SCALAR] = {1}},
        .operations = 2 * passes * tile.columns * rows * (double)weights->shape[0] / tile.speed,
        .bytes = matrices_read * rows * (double)tenon_row_bytes(weights->type, weights->shape[0]) +
                 (double)tenon_span(result)};
    if (can_split) {
        add_in_parts(p, main, tile, tenon_span(&columns));
    } else {
        program_add(p, &main);
    }
}
