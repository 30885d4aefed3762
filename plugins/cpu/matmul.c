/* Prepares a group's columns once, then cuts its products into blocks for the threads. */
#include "matmul.h"

#include "columns.h"
#include "ops.h"
#include "rows.h"
#include "tiles.h"

#include <stdatomic.h>

enum {
    BLOCK_SUMS = CPU_RUN_COLUMNS * 128, /* enough for a tile, if each column has a remainder */
    BLOCK_ROWS = 256,                   /* at most */
    BLOCKS_PER_THREAD = 32
};

/* A run's prepared columns are together, as [span][column]. After them come the remainders of those
 * that were split, in any order, which are multiplied like the rest and then added to their own. */
typedef struct prepared_columns {
    const cpu_column_form *form;
    char *spans;
    int64_t column_bytes;
    _Atomic int32_t *remainder_counts; /* of each run */
    int32_t *owners; /* from each run's first column on: whose each remainder is */
    bool is_shared;  /* an earlier product prepares them */
} prepared_columns;

typedef struct matmul_state {
    const cpu_matmul_group *group;
    cpu_columns columns;
    prepared_columns prepared[CPU_MOST_PRODUCTS];
    int64_t block_rows;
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

/* Each column may have a remainder. Otherwise one more place gives the last a partner. */
static int64_t places_for(const cpu_column_form *form, int64_t columns, int64_t runs) {
    return columns + (form->split ? columns : runs);
}

static matmul_state carve_state(cpu_carver *carver, const cpu_kernels *kernels,
                                const cpu_matmul_group *group) {
    matmul_state s = {.group = group,
                      .columns = cpu_carve_columns(carver, group->products[0].matmul)};
    for (uint32_t i = 0; i < group->count; i++) {
        const cpu_column_form *form = &kernels->weights[weight_of(group, i)->type].form;
        uint32_t twin = 0;
        while (twin < i && !same_form(s.prepared[twin].form, form)) {
            twin++;
        }
        prepared_columns *to = &s.prepared[i];
        if (twin < i) {
            *to = s.prepared[twin];
            to->is_shared = true;
            continue;
        }
        to->form = form;
        to->column_bytes =
            cpu_divide_up(weight_of(group, i)->shape[0], form->span_length) * form->span_bytes;
        to->spans = cpu_carve(carver, places_for(form, s.columns.count, s.columns.most_runs) *
                                          to->column_bytes);
        to->remainder_counts = cpu_carve(carver, s.columns.most_runs * (int64_t)sizeof(int32_t));
        to->owners = cpu_carve(carver, s.columns.count * (int64_t)sizeof(int32_t));
    }
    return s;
}

static char *spans_of(const matmul_state *s, const prepared_columns *prepared,
                      const cpu_column_run *run) {
    return prepared->spans +
           places_for(prepared->form, run->first, run - s->columns.runs) * prepared->column_bytes;
}

static size_t span_stride_of(const prepared_columns *prepared, const cpu_column_run *run) {
    return places_for(prepared->form, run->count, run->count % 2) * prepared->form->span_bytes;
}

static int64_t remainders_of(const matmul_state *s, const prepared_columns *prepared,
                             const cpu_column_run *run) {
    return atomic_load_explicit(&prepared->remainder_counts[run - s->columns.runs],
                                memory_order_relaxed);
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
    cpu_carver shared = {0}, own = {0};
    carve_state(&shared, &device->kernels, group);
    carve_block(&own);
    int64_t thread_bytes = weight_of(group, 0)->shape[0] * 3 * (int64_t)sizeof(float);
    for (uint32_t i = 0; i < group->count; i++) {
        int64_t tiles = cpu_tiles_scratch_bytes(&device->kernels, weight_of(group, i)->type);
        thread_bytes = cpu_max(thread_bytes, own.used + tiles);
    }
    bid->workspace_bytes = cpu_max(bid->workspace_bytes, shared.used);
    bid->thread_workspace_bytes = cpu_max(bid->thread_workspace_bytes, thread_bytes);
}

static void apply_chain(const cpu_kernels *kernels, const cpu_chain *chain, const cpu_place *at,
                        int64_t start, int64_t count, float *values, float *spare) {
    for (uint32_t i = 0; i < chain->count; i++) {
        const tenon_node *link = chain->links[i];
        const float *second = values;
        if (link->input_count > 1) {
            const tenon_operand *b = link->inputs[1];
            second = cpu_load(kernels, b, cpu_row(b, *at), start, count, spare);
        }
        kernels->maps[link->op](values, values, second, count, link->params);
    }
}

static void prepare_at(const matmul_state *s, const prepared_columns *to, const cpu_column_run *run,
                       int64_t place, const float *x) {
    const cpu_column_form *form = to->form;
    form->prepare(spans_of(s, to, run) + place * form->span_bytes, span_stride_of(to, run), x,
                  weight_of(s->group, 0)->shape[0], form->offset, (int)(place % 2));
}

/* `spare` holds two columns. */
static void prepare_column(const matmul_state *s, const prepared_columns *to,
                           const cpu_column_run *run, int64_t place, const float *x, float *spare) {
    int64_t depth = weight_of(s->group, 0)->shape[0];
    if (to->form->split && to->form->split(spare, spare + depth, x, depth)) {
        int32_t extra = atomic_fetch_add_explicit(&to->remainder_counts[run - s->columns.runs], 1,
                                                  memory_order_relaxed);
        to->owners[run->first + extra] = (int32_t)place;
        prepare_at(s, to, run, run->count + extra, spare + depth);
        x = spare;
    }
    prepare_at(s, to, run, place, x);
}

static void prepare_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const matmul_state *s = job->state;
    const cpu_matmul_group *group = s->group;
    const tenon_operand *source =
        group->norm ? group->norm->inputs[0] : group->products[0].matmul->inputs[1];
    const cpu_column_run *run = cpu_run_of_column(&s->columns, begin);
    int64_t depth = source->shape[0];
    float *spare = scratch;
    for (int64_t column = begin; column < end; column++) {
        run += column == run->first + run->count;
        const cpu_place *at = &s->columns.places[column];
        const float *x = cpu_load(job->kernels, source, cpu_row(source, *at), 0, depth, spare);
        if (group->norm) {
            cpu_normalize(job->kernels, group->norm, spare, x);
            apply_chain(job->kernels, &group->before, at, 0, depth, spare, spare + depth);
            x = spare;
        }
        for (const prepared_columns *to = s->prepared; to < s->prepared + group->count; to++) {
            if (!to->is_shared) {
                prepare_column(s, to, run, column - run->first, x, spare + depth);
            }
        }
    }
}

typedef struct block {
    const cpu_column_run *run;
    uint32_t product;
    int64_t first_row, rows;
} block;

/* The products' blocks are interleaved evenly, so that each thread reads the same share of every
 * matrix: the one that the host has put on its NUMA node. */
static block block_of(const matmul_state *s, int64_t index) {
    int64_t row_block = index % s->all_row_blocks;
    block b = {.run = &s->columns.runs[index / s->all_row_blocks]};
    for (int64_t left = s->all_row_blocks; left > s->row_blocks[b.product];
         left -= s->row_blocks[b.product++]) {
        int64_t earlier = row_block * s->row_blocks[b.product] / left;
        if ((row_block + 1) * s->row_blocks[b.product] / left > earlier) {
            row_block = earlier;
            break;
        }
        row_block -= earlier;
    }
    b.first_row = row_block * s->block_rows;
    b.rows = cpu_min(s->block_rows, weight_of(s->group, b.product)->shape[1] - b.first_row);
    return b;
}

static void multiply(const cpu_job *job, const block *b, uint32_t product, float *sums,
                     void *scratch) {
    const matmul_state *s = job->state;
    const tenon_operand *w = weight_of(s->group, product);
    const prepared_columns *columns = &s->prepared[product];
    if (b->run->matrix == w->shape[2] * w->shape[3]) {
        memset(sums, 0, b->run->count * s->block_rows * sizeof *sums);
        return;
    }
    cpu_tiles tiles = {
        .weight = w,
        .first_row = b->first_row,
        .rows = b->rows,
        .columns = spans_of(s, columns, b->run),
        .span_stride = span_stride_of(columns, b->run),
        .column_count = b->run->count + remainders_of(s, columns, b->run),
        .sums = sums,
        .sums_stride = s->block_rows,
    };
    if (w->shape[0] > 0) {
        tiles.matrix =
            tenon_row_at(w, 0, b->run->matrix % w->shape[2], b->run->matrix / w->shape[2]);
    }
    cpu_multiply_tiles(job->kernels, &tiles, scratch);
    for (int64_t i = b->run->count; i < tiles.column_count; i++) {
        int64_t owner = columns->owners[b->run->first + i - b->run->count];
        job->kernels->add_scaled(sums + owner * s->block_rows, sums + i * s->block_rows, 1,
                                 b->rows);
    }
}

static void run_block(cpu_job *job, const block *b, const block_space *space) {
    const matmul_state *s = job->state;
    const cpu_matmul_group *group = s->group;
    const cpu_product *product = &group->products[b->product];
    const tenon_node *join = group->join;
    const tenon_operand *out = join ? join->output : cpu_product_result(product);
    multiply(job, b, b->product, space->sums[0], space->tiles);
    if (join) {
        multiply(job, b, 1, space->sums[1], space->tiles);
    }
    for (int64_t i = 0; i < b->run->count; i++) {
        const cpu_place *at = &s->columns.places[b->run->first + i];
        float *values = space->sums[0] + i * s->block_rows;
        apply_chain(job->kernels, &product->after, at, b->first_row, b->rows, values, space->spare);
        if (join) {
            float *second = space->sums[1] + i * s->block_rows;
            apply_chain(job->kernels, &group->products[1].after, at, b->first_row, b->rows, second,
                        space->spare);
            job->kernels->maps[join->op](values, values, second, b->rows, join->params);
        }
        cpu_store(job, out, cpu_row(out, *at), b->first_row, b->rows, values);
    }
}

static void run_blocks(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    block_space space = carve_block(&(cpu_carver){scratch, 0});
    for (int64_t index = begin; index < end; index++) {
        block b = block_of(job->state, index);
        run_block(job, &b, &space);
    }
}

static int64_t widest_product(const matmul_state *s) {
    int64_t widest = 1;
    for (const cpu_column_run *run = s->columns.runs; run < s->columns.runs + s->columns.run_count;
         run++) {
        for (uint32_t i = 0; i < s->group->count; i++) {
            widest = cpu_max(widest, run->count + remainders_of(s, &s->prepared[i], run));
        }
    }
    return widest;
}

/* Returns the number of blocks. A value's sum runs in one order however the rows are cut. */
static int64_t cut_blocks(matmul_state *s, const cpu_kernels *kernels, int64_t threads) {
    const cpu_matmul_group *group = s->group;
    uint32_t outputs = group->join ? 1 : group->count;
    int64_t rows = 0;
    for (uint32_t i = 0; i < outputs; i++) {
        rows += weight_of(group, i)->shape[1];
    }
    int64_t even = cpu_divide_up(rows * s->columns.run_count, threads * BLOCKS_PER_THREAD);
    int64_t fitting = cpu_min(BLOCK_ROWS, BLOCK_SUMS / widest_product(s));
    bool has_plenty = rows * s->columns.run_count >= threads * 4 * CPU_MOST_TILE_ROWS;
    int64_t unit = has_plenty ? CPU_MOST_TILE_ROWS : 1;
    for (uint32_t i = 0; i < group->count; i++) {
        unit = cpu_max(unit, kernels->weights[weight_of(group, i)->type].tile_rows);
    }
    s->block_rows = cpu_max(cpu_min(cpu_min(even, rows), fitting) / unit, 1) * unit;
    for (uint32_t i = 0; i < outputs; i++) {
        s->row_blocks[i] = cpu_divide_up(weight_of(group, i)->shape[1], s->block_rows);
        s->all_row_blocks += s->row_blocks[i];
    }
    return s->all_row_blocks * s->columns.run_count;
}

tenon_status cpu_matmul_run(const cpu_device *device, const cpu_matmul_group *group,
                            const tenon_launch *launch) {
    const tenon_operand *w = weight_of(group, 0);
    matmul_state s = carve_state(&(cpu_carver){launch->workspace, 0}, &device->kernels, group);
    if (!cpu_order_columns(&s.columns, group->products[0].matmul,
                           device->kernels.weights[w->type].tile_columns)) {
        return TENON_OUT_OF_RANGE;
    }
    cpu_job job = {.device = device, .kernels = &device->kernels, .launch = launch, .state = &s};
    for (uint32_t i = 0; i < group->count; i++) {
        memset((void *)s.prepared[i].remainder_counts, 0, s.columns.run_count * sizeof(int32_t));
    }
    if (w->shape[0] > 0) {
        cpu_for_ranges(&job, s.columns.count, w->shape[0], prepare_range);
    }
    cpu_for_each(&job, cut_blocks(&s, job.kernels, launch->threads), run_blocks);
    return TENON_OK;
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
    const cpu_column_form *form = &device->kernels.weights[w->type].form;
    cpu_state_precision(bid, form->span_bytes >= sizeof(float) * form->span_length);
    return NULL;
}

static void run(cpu_job *job) {
    job->status = cpu_matmul_run(
        job->device, &(cpu_matmul_group){.products[0].matmul = job->node, .count = 1}, job->launch);
}

const cpu_op cpu_matmul = {query, run};
