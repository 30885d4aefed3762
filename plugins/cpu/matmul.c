/* Prepares a group's columns once, then cuts its products into blocks for the threads. */
#include "matmul.h"

#include "ops.h"
#include "rows.h"
#include "tiles.h"

enum {
    BLOCK_COLUMNS = 300, /* at most; their slice of a panel's depth fits the second-level cache */
    BLOCK_SUMS = BLOCK_COLUMNS * 128,
    BLOCK_ROWS = 256, /* at most */
    BLOCKS_PER_THREAD = 32
};

typedef struct prepared_columns {
    const cpu_column_form *form;
    char *spans;
    size_t span_stride;
    bool is_shared; /* an earlier product prepares them */
} prepared_columns;

/* Columns are numbered so that those of one weight matrix are consecutive. */
typedef struct matmul_state {
    const cpu_matmul_group *group;
    const tenon_operand *x;
    int64_t repeats[2]; /* batches of x for each of the weights, in dimensions 2 and 3 */
    int64_t matrix_columns;
    prepared_columns columns[CPU_MOST_PRODUCTS];

    int64_t block_rows, block_columns, column_blocks;
    int64_t row_blocks[CPU_MOST_PRODUCTS], all_row_blocks;
} matmul_state;

typedef struct block_space {
    float *sums[2], *spare;
    void *tiles;
} block_space;

static const tenon_operand *weight_of(const cpu_matmul_group *group, uint32_t product) {
    return group->products[product].matmul->inputs[0];
}

static bool same_form(const cpu_column_form *a, const cpu_column_form *b) {
    return a->prepare == b->prepare && a->offset == b->offset;
}

static void carve_columns(cpu_carver *carver, const cpu_kernels *kernels,
                          const cpu_matmul_group *group, prepared_columns *columns) {
    const tenon_operand *x = group->products[0].matmul->inputs[1];
    for (uint32_t i = 0; i < group->count; i++) {
        const cpu_column_form *form = &kernels->weights[weight_of(group, i)->type].form;
        uint32_t twin = 0;
        while (twin < i && !same_form(columns[twin].form, form)) {
            twin++;
        }
        if (twin < i) {
            columns[i] = columns[twin];
            columns[i].is_shared = true;
            continue;
        }
        int64_t stride = tenon_rows(x) * form->span_bytes;
        if (stride > 4096) { /* so that a column's spans fall in different cache sets */
            stride = cpu_round_up(stride, 4096) + 1024;
        }
        int64_t bytes = stride * cpu_divide_up(x->shape[0], form->span_length);
        columns[i] = (prepared_columns){form, cpu_carve(carver, bytes), stride, false};
    }
}

static block_space carve_block(cpu_carver *carver) {
    block_space space;
    space.sums[0] = cpu_carve_floats(carver, BLOCK_SUMS);
    space.sums[1] = cpu_carve_floats(carver, BLOCK_SUMS);
    space.spare = cpu_carve_floats(carver, BLOCK_ROWS);
    space.tiles = cpu_carve(carver, 0);
    return space;
}

void cpu_matmul_reserve(const cpu_device *device, const cpu_matmul_group *group, tenon_bid *bid) {
    prepared_columns columns[CPU_MOST_PRODUCTS];
    cpu_carver shared = {0}, own = {0};
    carve_columns(&shared, &device->kernels, group, columns);
    carve_block(&own);
    int64_t thread_bytes = weight_of(group, 0)->shape[0] * 2 * (int64_t)sizeof(float);
    for (uint32_t i = 0; i < group->count; i++) {
        int64_t tiles = cpu_tiles_scratch_bytes(&device->kernels, weight_of(group, i)->type);
        thread_bytes = cpu_max(thread_bytes, own.used + tiles);
    }
    bid->workspace_bytes = cpu_max(bid->workspace_bytes, shared.used);
    bid->thread_workspace_bytes = cpu_max(bid->thread_workspace_bytes, thread_bytes);
}

static cpu_place place_of_column(const matmul_state *s, int64_t column) {
    const int64_t *shape = s->x->shape;
    if (column < shape[1]) {
        return (cpu_place){column, 0, 0};
    }
    int64_t matrix = column / s->matrix_columns, batch = column % s->matrix_columns / shape[1];
    int64_t matrices = shape[2] / s->repeats[0];
    return (cpu_place){column % shape[1], matrix % matrices * s->repeats[0] + batch % s->repeats[0],
                       matrix / matrices * s->repeats[1] + batch / s->repeats[0]};
}

static void apply_chain(const cpu_kernels *kernels, const cpu_chain *chain, cpu_piece piece,
                        float *values, float *spare) {
    for (uint32_t i = 0; i < chain->count; i++) {
        const tenon_node *link = chain->links[i];
        if (kernels->unary[link->op]) {
            kernels->unary[link->op](values, values, piece.count);
        } else {
            const tenon_operand *b = link->inputs[1];
            kernels->binary[link->op](
                values, values,
                cpu_load(kernels, b, cpu_row(b, piece.at), piece.start, piece.count, spare),
                piece.count);
        }
    }
}

static void prepare_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const matmul_state *s = job->state;
    const cpu_matmul_group *group = s->group;
    const tenon_operand *source = group->norm ? group->norm->inputs[0] : s->x;
    int64_t depth = source->shape[0];
    float *spare = scratch;
    for (int64_t column = begin; column < end; column++) {
        cpu_piece piece = {place_of_column(s, column), 0, depth};
        const float *x = cpu_load(job->kernels, source, cpu_row(source, piece.at), 0, depth, spare);
        if (group->norm) {
            cpu_normalize(job->kernels, group->norm, spare, x);
            apply_chain(job->kernels, &group->before, piece, spare, spare + depth);
            x = spare;
        }
        for (uint32_t i = 0; i < group->count; i++) {
            const prepared_columns *to = &s->columns[i];
            if (!to->is_shared) {
                to->form->prepare(to->spans + column * to->form->span_bytes, to->span_stride, x,
                                  depth, to->form->offset);
            }
        }
    }
}

typedef struct block {
    uint32_t product;
    int64_t matrix, first_row, rows, first_column, columns;
} block;

static block block_of(const matmul_state *s, int64_t index) {
    int64_t row_block = index % s->all_row_blocks, column_block = index / s->all_row_blocks;
    block b = {.matrix = column_block / s->column_blocks};
    while (row_block >= s->row_blocks[b.product]) {
        row_block -= s->row_blocks[b.product++];
    }
    b.first_row = row_block * s->block_rows;
    b.rows = cpu_min(s->block_rows, weight_of(s->group, b.product)->shape[1] - b.first_row);
    int64_t skipped = column_block % s->column_blocks * s->block_columns;
    b.first_column = b.matrix * s->matrix_columns + skipped;
    b.columns = cpu_min(s->block_columns, s->matrix_columns - skipped);
    return b;
}

static void multiply(const cpu_job *job, const block *b, uint32_t product, float *sums,
                     void *scratch) {
    const matmul_state *s = job->state;
    const tenon_operand *w = weight_of(s->group, product);
    const prepared_columns *columns = &s->columns[product];
    cpu_tiles tiles = {
        .weight = w,
        .first_row = b->first_row,
        .rows = b->rows,
        .span_stride = columns->span_stride,
        .column_count = b->columns,
        .sums = sums,
        .sums_stride = s->block_rows,
    };
    if (w->shape[0] > 0) {
        tiles.matrix = tenon_row_at(w, 0, b->matrix % w->shape[2], b->matrix / w->shape[2]);
        tiles.columns = columns->spans + b->first_column * columns->form->span_bytes;
    }
    cpu_multiply_tiles(job->kernels, &tiles, scratch);
}

static void run_block(cpu_job *job, const block *b, const block_space *space) {
    const matmul_state *s = job->state;
    const cpu_matmul_group *group = s->group;
    const cpu_product *product = &group->products[b->product];
    const tenon_operand *out = group->join ? group->join->output : cpu_product_result(product);
    multiply(job, b, b->product, space->sums[0], space->tiles);
    if (group->join) {
        multiply(job, b, 1, space->sums[1], space->tiles);
    }
    for (int64_t i = 0; i < b->columns; i++) {
        cpu_piece piece = {place_of_column(s, b->first_column + i), b->first_row, b->rows};
        char *row = cpu_row(out, piece.at);
        float *values = space->sums[0] + i * s->block_rows;
        apply_chain(job->kernels, &product->after, piece, values, space->spare);
        if (group->join) {
            float *second = space->sums[1] + i * s->block_rows;
            apply_chain(job->kernels, &group->products[1].after, piece, second, space->spare);
            job->kernels->binary[group->join->op](values, values, second, piece.count);
        }
        cpu_store(job, out, row, piece.start, piece.count, values);
    }
}

static void run_blocks(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    block_space space = carve_block(&(cpu_carver){scratch, 0});
    for (int64_t index = begin; index < end; index++) {
        block b = block_of(job->state, index);
        run_block(job, &b, &space);
    }
}

/* Returns the number of blocks. A value's sum runs in one order however the rows are cut. */
static int64_t cut_blocks(matmul_state *s, int64_t threads) {
    const cpu_matmul_group *group = s->group;
    uint32_t outputs = group->join ? 1 : group->count;
    s->block_columns =
        cpu_divide_up(s->matrix_columns, cpu_divide_up(s->matrix_columns, BLOCK_COLUMNS));
    s->column_blocks = cpu_divide_up(s->matrix_columns, s->block_columns);
    int64_t column_blocks = s->column_blocks * (tenon_rows(s->x) / s->matrix_columns), rows = 0;
    for (uint32_t i = 0; i < outputs; i++) {
        rows += weight_of(group, i)->shape[1];
    }
    int64_t even = cpu_divide_up(rows * column_blocks, threads * BLOCKS_PER_THREAD);
    int64_t fitting = cpu_min(BLOCK_ROWS, BLOCK_SUMS / s->block_columns);
    s->block_rows =
        cpu_max(cpu_min(cpu_min(even, rows), fitting) / CPU_MOST_TILE_ROWS, 1) * CPU_MOST_TILE_ROWS;
    for (uint32_t i = 0; i < outputs; i++) {
        s->row_blocks[i] = cpu_divide_up(weight_of(group, i)->shape[1], s->block_rows);
        s->all_row_blocks += s->row_blocks[i];
    }
    return s->all_row_blocks * column_blocks;
}

void cpu_matmul_run(const cpu_device *device, const cpu_matmul_group *group,
                    const tenon_launch *launch) {
    const tenon_operand *w = weight_of(group, 0), *x = group->products[0].matmul->inputs[1];
    matmul_state s = {
        .group = group, .x = x, .repeats = {x->shape[2] / w->shape[2], x->shape[3] / w->shape[3]}};
    s.matrix_columns = x->shape[1] * s.repeats[0] * s.repeats[1];
    carve_columns(&(cpu_carver){launch->workspace, 0}, &device->kernels, group, s.columns);
    cpu_job job = {.device = device, .kernels = &device->kernels, .launch = launch, .state = &s};
    if (x->shape[0] > 0) {
        cpu_for_ranges(&job, tenon_rows(x), x->shape[0], prepare_range);
    }
    cpu_for_each(&job, cut_blocks(&s, launch->threads), run_blocks);
}

static const char *query(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    const tenon_operand *w = node->inputs[0];
    if (!device->kernels.weights[w->type].gemm) {
        return "it has no kernel for weights of this type";
    }
    cpu_matmul_reserve(device, &(cpu_matmul_group){.products[0].matmul = node, .count = 1}, bid);
    double multiply_adds = (double)tenon_elements(node->output) * (double)w->shape[0];
    bid->nanoseconds =
        cpu_estimate(device, node, multiply_adds / (tenon_type_is_float(w->type) ? 1 : 3));
    return NULL;
}

static void run(cpu_job *job) {
    cpu_matmul_run(job->device, &(cpu_matmul_group){.products[0].matmul = job->node, .count = 1},
                   job->launch);
}

const cpu_op cpu_matmul = {query, run};
