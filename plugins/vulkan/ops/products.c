/* matmul and matmul_id. */
#include "ops.h"

enum { AS_F32, AS_BYTES, AS_F16 };   /* shaders/columns.glsl */
enum { BATCHED, BY_IDS, BY_ROUTES }; /* shaders/products.glsl */
enum { GEMV_COLUMNS = 8, TILE_SIDE = 64, MOST_ROUTED_EXPERTS = 2048 };

typedef struct tiling {
    uint32_t shader, threads, rows, columns, form;
    double speed; /* over that of f32 */
} tiling;

static tiling choose_tiling(const device_abilities *can, const tenon_operand *weights,
                            int64_t columns) {
    bool has_blocks = is_quantized(weights->type), uses_dot = has_blocks && can->integer_dot;
    uint32_t form = uses_dot ? AS_BYTES : AS_F32;
    double speed = uses_dot ? 2 : 1;
    if (columns <= GEMV_COLUMNS) {
        uint32_t width = columns <= 2 ? (uint32_t)columns : columns <= 4 ? 4 : 8;
        return (tiling){uses_dot ? SHADER_GEMV_DOT : SHADER_GEMV,
                        has_blocks ? 64 : THREADS,
                        width == 1 ? 4 : 2,
                        width,
                        form,
                        speed};
    }
    bool fits_f16 = weights->type != TENON_TYPE_F32 && weights->type != TENON_TYPE_BF16;
    if (can->matrix.m && fits_f16) {
        return (tiling){SHADER_GEMM_MATRIX,
                        MATRIX_SUBGROUPS * can->subgroup_size,
                        MATRIX_SUBGROUPS * 2 * can->matrix.m,
                        4 * can->matrix.n,
                        AS_F16,
                        4};
    }
    return (tiling){
        uses_dot ? SHADER_GEMM_DOT : SHADER_GEMM, THREADS, TILE_SIDE, TILE_SIDE, form, speed};
}

static tenon_operand add_columns(program *p, const tenon_operand *x, uint32_t form) {
    int64_t groups = howmany(x->shape[0], 32);
    int64_t bytes = form == AS_F32     ? 128 * groups
                    : form == AS_BYTES ? 2 * roundup(40 * groups, 16) + 4
                                       : 72 * groups + 8;
    tenon_operand columns = program_workspace(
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
    tenon_operand routes = program_workspace(p, tenon_span(columns),
                                             tenon_dense(TENON_TYPE_I32, 1 + width, tiles, 1, 1));
    program_add(p, &(work){{SHADER_ROUTE, {THREADS, MOST_ROUTED_EXPERTS}},
                           1,
                           {&routes, ids},
                           .scalars = {{(uint32_t)experts}, {skips}}});
    return routes;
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
    if (node->op == TENON_OP_MATMUL_ID) { /* a tile pays once an expert has a few tokens */
        routing = tenon_rows(result) > 4 * MAX(experts, 2) && experts <= MOST_ROUTED_EXPERTS
                      ? BY_ROUTES
                      : BY_IDS;
        column_count = routing == BY_IDS ? 1 : tenon_rows(result);
    }
    tiling tile = choose_tiling(can, weights, column_count);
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
    program_add(
        p,
        &(work){{tile.shader,
                 {tile.threads, format_constant(weights), tile.rows, tile.columns, can->matrix.m,
                  can->matrix.n, can->matrix.k, MATRIX_SUBGROUPS}},
                column_tiles * batches * howmany(weights->shape[1], tile.rows),
                {result, weights, &columns, routing == BATCHED ? NULL : &routes, fused.partner},
                {{routing}, {(uint32_t)column_tiles}, {skips}},
                2 * passes * tile.columns * rows * (double)weights->shape[0] / tile.speed,
                matrices_read * rows * (double)tenon_row_bytes(weights->type, weights->shape[0]) +
                    (double)tenon_span(result)});
}
