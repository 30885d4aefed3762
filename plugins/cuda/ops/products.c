/* matmul and matmul_id. */
#include "ops.h"
#include "schedule.h"

enum { MOST_ROUTED_EXPERTS = 8192 };

typedef struct product {
    program *p;
    const tenon_operand *weights, *x, *ids;
    fusion fused;
    uint32_t routing;
    bool skips;           /* pairs whose expert is -1, which count as those of one more expert */
    int64_t column_count; /* that share a matrix of weights, or may */
    uint64_t workspace_end;
    tenon_operand columns, routes, tiles;
    work main;
} product;

static int64_t column_bytes(const tenon_operand *x, uint32_t form) {
    int64_t groups = howmany(x->shape[0], 32);
    return roundup(form == AS_BYTES ? 2 * roundup(40 * groups, 16) + 4
                   : form == AS_F16 ? 64 * groups + 4
                                    : 128 * groups,
                   16);
}

static void prepare_columns(product *it, uint32_t form) {
    program *p = it->p;
    const tenon_operand *x = it->x;
    it->columns = program_workspace(
        p, &it->workspace_end,
        tenon_dense(TENON_TYPE_I8, column_bytes(x, form), x->shape[1], x->shape[2], x->shape[3]));
    column_copy wanted = {x, form, range_of(x), range_of(&it->columns)};
    if (!copy_serves(&p->columns, &wanted)) {
        launch_shape launch = over_rows(p->device->kernels.prepare_columns, x, 16);
        launch.threads = MIN(launch.threads, THREADS);
        program_add(p, &(work){launch, {&it->columns, x}, .parameters.columns.form = form});
        p->columns = wanted;
    }
}

/* Returns how many tiles of `width` columns there are in all batches. Each expert that is used
 * leaves at most one partly empty. */
static int64_t tile_columns(product *it, uint32_t width) {
    int64_t all = tenon_rows(it->fused.result), experts = it->weights->shape[2], tiles = all,
            batches = 1;
    if (it->routing == BATCHED) {
        tiles = howmany(it->column_count, width);
        batches = all / it->column_count;
    } else if (it->routing == BY_IDS) {
        it->routes = *it->ids;
    } else {
        tiles = all / width + MIN(experts + it->skips, all);
        it->routes = program_workspace(it->p, &it->workspace_end,
                                       tenon_dense(TENON_TYPE_I32, 1 + width, tiles, 1, 1));
        program_add(
            it->p,
            &(work){{it->p->device->kernels.route, 1, 1024, (experts + 1) * sizeof(uint32_t)},
                    {&it->routes, it->ids},
                    .parameters.route = {.experts = (uint32_t)experts, .skips = it->skips}});
    }
    it->main.parameters.product.column_tiles = (uint32_t)tiles;
    double matrices_read = (double)(it->routing == BATCHED ? batches : tiles);
    it->main.bytes = matrices_read * (double)it->weights->shape[1] *
                         (double)tenon_row_bytes(it->weights->type, it->weights->shape[0]) +
                     (double)tenon_span(it->fused.result);
    return tiles * batches;
}

/* With few rows, several warps share each. With many, the blocks stay and take turns. */
static void add_gemv(product *it) {
    const cuda_device *device = it->p->device;
    uint32_t type = it->weights->type, form = is_quantized(type) ? AS_BYTES : AS_F32;
    prepare_columns(it, form);
    int64_t others = tile_columns(it, it->routing == BY_IDS ? 1 : GEMV_COLUMNS), parts = 1, tiles;
    int64_t pieces = howmany(it->weights->shape[0], is_quantized(type) ? 32 : 8);
    for (;; parts *= 2) {
        tiles = howmany(it->weights->shape[1], GEMV_WARPS / parts * GEMV_WARP_ROWS);
        if (parts == GEMV_WARPS || pieces <= parts * WARP ||
            tiles * others > device->multiprocessors) {
            break;
        }
    }
    int64_t row_tiles =
        howmany(tiles, howmany(tiles * others, 2 * (int64_t)device->multiprocessors));
    it->main.launch = (launch_shape){device->kernels.gemv_few[type], row_tiles * others, THREADS,
                                     GEMV_SHARED_BYTES};
    it->main.parameters.product.row_tiles = (uint32_t)row_tiles;
    it->main.parameters.product.parts = (uint32_t)parts;
    it->main.operations /= is_quantized(type) ? DOT_SPEED : 1;
    program_add(it->p, &it->main);
}

static void add_float_gemm(product *it) {
    int64_t row_tiles = howmany(it->weights->shape[1], FLOAT_TILE_ROWS);
    it->main.launch = (launch_shape){it->p->device->kernels.gemm[TENON_TYPE_F32],
                                     row_tiles * tile_columns(it, FLOAT_TILE_COLUMNS), THREADS,
                                     FLOAT_TILE_SHARED_BYTES};
    it->main.parameters.product.row_tiles = (uint32_t)row_tiles;
    program_add(it->p, &it->main);
}

/* `launch` has a block for each tile of `width` columns. The sums of shared tiles pass through the
 * workspace, as do all of a result that the kernel cannot write. */
static void add_tiles(product *it, launch_shape launch, uint32_t width, int64_t blocks_at_once) {
    enum { PARTIAL = 6 };
    program *p = it->p;
    product_parameters *given = &it->main.parameters.product;
    int64_t row_tiles = howmany(it->weights->shape[1], GEMM_SIDE);
    tile_demand wanted = {
        row_tiles * (int64_t)launch.blocks,          it->weights->shape[0],
        blocks_at_once * p->device->multiprocessors, p->device->tuned.gemm_saving,
        .may_be_empty = it->routing != BATCHED,      .shares_all = !is_dense_f32(it->fused.result)};
    int64_t late_blocks = schedule_tiles(wanted, &given->schedule);
    int64_t shares = given->schedule.shares,
            shared_tiles = wanted.tiles - given->schedule.whole_tiles;
    given->row_tiles = (uint32_t)row_tiles;
    given->width = width;
    it->main.launch = launch;
    it->main.launch.blocks = wanted.tiles - shared_tiles + shares + late_blocks;
    it->main.operations /= TENSOR_SPEED;
    allow_for_parts(p, it->workspace_end);
    if (shares == 0) {
        program_add(p, &it->main);
        return;
    }
    tenon_operand partial = program_workspace(
        p, &it->workspace_end,
        tenon_dense(TENON_TYPE_F32, MIN(GEMM_SIDE, roundup(it->weights->shape[1], 4)),
                    MIN(width, it->column_count), shares + (late_blocks ? shared_tiles : 0), 1));
    work each = it->main;
    each.operands[PARTIAL] = &partial;
    each.written = 1 | 1 << PARTIAL;
    program_add(p, &each);
    each.launch = (launch_shape){p->device->kernels.join_tiles,
                                 shared_tiles * width / (THREADS / WARP), THREADS, 0};
    each.written = 1;
    each.operations = 0;
    each.bytes = (double)tenon_span(&partial);
    program_add(p, &each);
}

static uint32_t form_for_floats(uint32_t type) {
    return type == TENON_TYPE_BF16 ? AS_BF16_PAIRS : AS_F16;
}

/* On mma, or in squares. */
static void add_matrix_gemm(product *it) {
    const kernel_set *kernels = &it->p->device->kernels;
    uint32_t type = it->weights->type;
    uint32_t shared_bytes = type == TENON_TYPE_BF16 && !kernels->has_squares
                                ? GEMM_BF16_SHARED_BYTES
                            : type == TENON_TYPE_Q2_K ? GEMM_Q2_K_SHARED_BYTES
                                                      : GEMM_SHARED_BYTES;
    prepare_columns(it, is_quantized(type) ? AS_BYTES : form_for_floats(type));
    add_tiles(
        it, (launch_shape){kernels->gemm[type], tile_columns(it, GEMM_SIDE), THREADS, shared_bytes},
        GEMM_SIDE, kernels->gemm_blocks);
}

/* Routed columns are in an order of their own, so only the others are shared. */
static void prepare_tiles(product *it, uint32_t width, int64_t column_tiles) {
    program *p = it->p;
    product_parameters *given = &it->main.parameters.product;
    const struct block_parts *parts = &block_parts[it->weights->type];
    int64_t stages = 2 * howmany(it->x->shape[0], 256);
    it->tiles =
        program_workspace(p, &it->workspace_end,
                          tenon_dense(TENON_TYPE_I8, width * (stages * STAGE_BYTES + 4),
                                      given->column_tiles, column_tiles / given->column_tiles, 1));
    given->width = width;
    given->summed_values = parts->traits == (BY_16 | OFFSETS) ? 16 : 32;
    it->main.operands[5] = &it->tiles;
    column_copy wanted = {it->x, width + given->summed_values, range_of(it->x),
                          range_of(&it->tiles)};
    if (it->routing != BATCHED || !copy_serves(&p->columns, &wanted)) {
        work prepare = it->main;
        prepare.launch = over_rows(p->device->kernels.wgmma_columns, it->x, 16);
        prepare.launch.threads = MIN(prepare.launch.threads, THREADS);
        prepare.launch.blocks = column_tiles * width;
        prepare.parameters.product.row_tiles = width;
        prepare.written = 1 << 5;
        prepare.operations = 0;
        prepare.bytes = 2 * (double)tenon_span(&it->tiles);
        program_add(p, &prepare);
        p->columns = it->routing == BATCHED ? wanted : (column_copy){0};
    }
}

static void add_wgmma_gemm(product *it) {
    const cuda_device *device = it->p->device;
    uint32_t type = it->weights->type, size = 0, width = 64;
    int64_t sharing = it->column_count / (it->routing == BATCHED ? 1 : it->weights->shape[2]);
    int widest = MIN(device->tuned.gemm_columns,
                     it->weights->shape[0] > 2 * (int64_t)SETTLED_LENGTH ? 128 : 256);
    while (width < sharing && (int)width < widest && device->kernels.wgmma_gemm[size + 1][type]) {
        size++, width *= 2;
    }
    launch_shape launch = {device->kernels.wgmma_gemm[size][type], .threads = THREADS,
                           width * COLUMN_NOTES_BYTES};
    if (is_quantized(type)) {
        launch.blocks = tile_columns(it, width);
        launch.shared_bytes +=
            width * (COLUMN_STAGES * STAGE_BYTES + COLUMN_SUMS_BYTES) + STAGE_NOTES_BYTES;
        prepare_tiles(it, width, (int64_t)launch.blocks);
    } else {
        prepare_columns(it, form_for_floats(type));
        launch.blocks = tile_columns(it, width);
        launch.shared_bytes += FLOAT_STAGES * FLOAT_STAGE_BYTES *
                               (GEMM_SIDE + (type == TENON_TYPE_BF16 ? 2 : 1) * width);
    }
    add_tiles(it, launch, width, 1);
}

/* A tile pays once an expert has a few tokens. */
bool is_routed(const tenon_operand *weights, int64_t pairs) {
    int64_t experts = weights->shape[2];
    return pairs > MAX(2 * experts, GEMV_COLUMNS) && experts > 0 && experts <= MOST_ROUTED_EXPERTS;
}

void add_product(program *p, const tenon_node *node, fusion fused) {
    product it = {p,
                  node->inputs[0],
                  node->inputs[1],
                  .fused = fused,
                  .routing = BATCHED,
                  .column_count = fused.result->shape[1],
                  .columns = *node->inputs[1]};
    uint32_t type = it.weights->type;
    if (!is_readable(type)) {
        p->refusal = "it cannot read weights of this type";
        return;
    }
    if (node->op == TENON_OP_MATMUL_ID) {
        int64_t pairs = tenon_rows(fused.result);
        it.ids = node->inputs[2];
        it.skips = tenon_index_skips(node->params);
        it.routing = is_routed(it.weights, pairs) ? BY_ROUTES : BY_IDS;
        it.column_count = it.routing == BY_IDS ? 1 : pairs;
    }
    it.main = (work){.operands = {fused.result, it.weights, &it.columns,
                                  it.routing == BATCHED ? NULL : &it.routes, fused.partner},
                     .parameters.product = {.routing = it.routing, .skips = it.skips},
                     .operations =
                         2 * (double)tenon_elements(fused.result) * (double)it.weights->shape[0]};
    if (it.column_count <= GEMV_COLUMNS) {
        add_gemv(&it);
    } else if (type == TENON_TYPE_F32 ||
               (type == TENON_TYPE_BF16 && !p->device->kernels.multiplies_bf16)) {
        add_float_gemm(&it);
    } else if (p->device->tuned.wgmma && p->device->kernels.wgmma_gemm[0][type] &&
               is_wide(p, it.weights) && it.weights->shape[0] > 0) {
        add_wgmma_gemm(&it);
    } else {
        add_matrix_gemm(&it);
    }
}
