#include "columns.h"

/* Skipped columns meet one more, which is not there. */
static int64_t matrices_of(const tenon_node *matmul) {
    return matmul->inputs[0]->shape[2] * matmul->inputs[0]->shape[3] +
           tenon_index_skips(matmul->params);
}

cpu_columns cpu_carve_columns(cpu_carver *carver, const tenon_node *matmul) {
    cpu_columns columns = {.count = tenon_rows(matmul->output)};
    columns.most_runs =
        cpu_min(matrices_of(matmul), columns.count) + columns.count / (CPU_RUN_COLUMNS / 2);
    columns.places = cpu_carve(carver, columns.count * (int64_t)sizeof(cpu_place));
    columns.ends = cpu_carve(carver, matrices_of(matmul) * (int64_t)sizeof(int64_t));
    columns.runs = cpu_carve(carver, columns.most_runs * (int64_t)sizeof(cpu_column_run));
    return columns;
}

static void order_by_batch(cpu_columns *columns, const tenon_node *matmul) {
    const int64_t *w = matmul->inputs[0]->shape, *out = matmul->output->shape;
    int64_t repeats[2] = {out[2] / w[2], out[3] / w[3]}, count = 0;
    for (int64_t matrix = 0; matrix < matrices_of(matmul); matrix++) {
        for (int64_t batch = 0; batch < repeats[0] * repeats[1]; batch++) {
            cpu_place at = {0, matrix % w[2] * repeats[0] + batch % repeats[0],
                            matrix / w[2] * repeats[1] + batch / repeats[0]};
            for (; at.i1 < out[1]; at.i1++) {
                columns->places[count++] = at;
            }
        }
        columns->ends[matrix] = count;
    }
}

/* Negative if there is none. */
static int64_t expert_at(const tenon_node *matmul, cpu_place at) {
    const tenon_operand *ids = matmul->inputs[2];
    int64_t id = cpu_index(ids, tenon_row_at(ids, at.i2, 0, 0), at.i1),
            experts = matmul->inputs[0]->shape[2];
    return id == -1 && tenon_index_skips(matmul->params) ? experts : id < experts ? id : -1;
}

/* A counting sort, in which `ends` first holds each expert's count and then its next free place. */
static bool order_by_expert(cpu_columns *columns, const tenon_node *matmul) {
    int64_t experts = matrices_of(matmul), *ends = columns->ends;
    memset(ends, 0, experts * sizeof *ends);
    for (int64_t i = 0; i < columns->count; i++) {
        int64_t expert = expert_at(matmul, cpu_place_of(matmul->output, i));
        if (expert < 0) {
            return false;
        }
        ends[expert]++;
    }
    for (int64_t expert = 0, start = 0; expert < experts; expert++) {
        int64_t count = ends[expert];
        ends[expert] = start;
        start += count;
    }
    for (int64_t i = 0; i < columns->count; i++) {
        cpu_place at = cpu_place_of(matmul->output, i);
        columns->places[ends[expert_at(matmul, at)]++] = at;
    }
    return true;
}

bool cpu_order_columns(cpu_columns *columns, const tenon_node *matmul, int64_t tile) {
    if (matmul->op == TENON_OP_MATMUL) {
        order_by_batch(columns, matmul);
    } else if (!order_by_expert(columns, matmul)) {
        return false;
    }
    for (int64_t matrix = 0, first = 0; matrix < matrices_of(matmul); matrix++) {
        while (first < columns->ends[matrix]) {
            int64_t left = columns->ends[matrix] - first;
            int64_t runs = cpu_divide_up(left, CPU_RUN_COLUMNS / tile * tile);
            int64_t count = cpu_min(left, cpu_round_up(cpu_divide_up(left, runs), tile));
            columns->runs[columns->run_count++] = (cpu_column_run){matrix, first, count};
            first += count;
        }
    }
    return true;
}

const cpu_column_run *cpu_run_of_column(const cpu_columns *columns, int64_t column) {
    const cpu_column_run *run = columns->runs;
    for (int64_t count = columns->run_count; count > 1; count -= count / 2) {
        run += run[count / 2].first <= column ? count / 2 : 0;
    }
    return run;
}
