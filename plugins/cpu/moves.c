/* The ops that move and convert rows: copy, repeat, and those that look rows up. */
#include "ops.h"
#include "packing.h"
#include "rows.h"
#include "transpose.h"

/* Room for a piece as f32, and for its blocks in any type once they are taken out of a strip. */
enum { SPARE_FLOATS = 2 * CPU_PIECE + CPU_PIECE / 4 };

static const char *query_move(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    uint32_t from = node->inputs[0]->type, to = node->output->type;
    if (from != to && (tenon_type_is_integer(from) || tenon_type_is_integer(to)) &&
        (!device->kernels.codecs[from].decode || !device->kernels.codecs[to].decode)) {
        return "it converts no integers but i32";
    }
    bid->thread_workspace_bytes = cpu_max(SPARE_FLOATS * sizeof(float), CPU_TRANSPOSE_BYTES);
    return NULL;
}

/* As f32, but that a value which does not fit keeps its lost bits as one set bit, so that rounding
 * it again to bf16 is rounding once. */
static void load_for_bf16(float *to, const tenon_operand *from, const char *row, cpu_piece piece) {
    for (int64_t i = 0; i < piece.count; i++) {
        int32_t whole = *(const int32_t *)(row + (piece.start + i) * from->strides[0]);
        bool fits = whole >= -(1 << 24) && whole <= 1 << 24;
        to[i] = (float)(fits || whole % 256 == 0 ? whole : (whole & ~0xff) | 0x100);
    }
}

static void move(cpu_job *job, char *to_row, const char *from_row, cpu_piece piece, float *spare) {
    const tenon_operand *from = job->node->inputs[0], *to = job->node->output;
    if (from->type == to->type) {
        const tenon_type_info *type = tenon_type(to->type);
        int64_t block = piece.start / type->block_length;
        cpu_copy_strided(to_row + block * to->strides[0], to->strides[0],
                         from_row + block * from->strides[0], from->strides[0], type->block_bytes,
                         piece.count / type->block_length);
        return;
    }
    if (from->type == TENON_TYPE_I32 && to->type == TENON_TYPE_BF16) {
        load_for_bf16(spare, from, from_row, piece);
        cpu_store(job, to, to_row, piece.start, piece.count, spare);
        return;
    }
    const float *values = cpu_load(job->kernels, from, from_row, piece.start, piece.count,
                                   cpu_target(to, to_row, piece.start, spare));
    cpu_store(job, to, to_row, piece.start, piece.count, values);
}

static void copy_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *from = job->node->inputs[0], *to = job->node->output;
    for (int64_t i = begin; i < end; i++) {
        cpu_piece piece = cpu_piece_of(to, i);
        move(job, cpu_row(to, piece.at), cpu_row(from, piece.at), piece, scratch);
    }
}

static void repeat_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *from = job->node->inputs[0], *to = job->node->output;
    int64_t bytes = tenon_row_bytes(to->type, 1), period = from->shape[0];
    for (int64_t i = begin; i < end; i++) {
        cpu_piece piece = cpu_piece_of(to, i);
        char *target = cpu_row(to, piece.at) + piece.start * to->strides[0];
        char *run = tenon_has_dense_rows(to) ? target : scratch;
        const char *row = cpu_row(from, piece.at);
        int64_t start = cpu_wrap(piece.start, period), done = cpu_min(piece.count, period);
        int64_t head = cpu_min(done, period - start);
        cpu_copy_strided(run, bytes, row + start * from->strides[0], from->strides[0], bytes, head);
        cpu_copy_strided(run + head * bytes, bytes, row, from->strides[0], bytes, done - head);
        cpu_repeat_bytes(run, done * bytes, piece.count * bytes);
        if (run != target) {
            cpu_copy_strided(target, to->strides[0], run, bytes, bytes, piece.count);
        }
    }
}

static void relative_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *table = job->node->inputs[0], *to = job->node->output;
    for (int64_t i = begin; i < end; i++) {
        cpu_piece piece = cpu_piece_of(to, i);
        int64_t row = piece.at.i2 - piece.at.i1 + to->shape[1] - 1;
        move(job, cpu_row(to, piece.at), tenon_row_at(table, row, 0, 0), piece, scratch);
    }
}

static int64_t index_at(const cpu_job *job, cpu_place at) {
    const tenon_operand *indices = job->node->inputs[1];
    return cpu_index(indices, cpu_row(indices, (cpu_place){at.i2, at.i3, 0}), at.i1);
}

static bool is_in_table(cpu_job *job, const tenon_operand *table, int64_t row) {
    if (row < 0 || row >= table->shape[1]) {
        job->status = TENON_OUT_OF_RANGE;
        return false;
    }
    return true;
}

static void clear_piece(const tenon_operand *x, char *row, cpu_piece piece, void *spare) {
    int64_t bytes = tenon_row_bytes(x->type, 1);
    cpu_copy_strided(row + piece.start * x->strides[0], x->strides[0],
                     memset(spare, 0, piece.count * bytes), bytes, bytes, piece.count);
}

static void get_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *table = job->node->inputs[0], *to = job->node->output;
    float *spare = scratch;
    for (int64_t i = begin; i < end; i++) {
        cpu_piece piece = cpu_piece_of(to, i);
        cpu_place source = piece.at;
        char *to_row = cpu_row(to, piece.at);
        source.i1 = index_at(job, piece.at);
        if (source.i1 == -1 && tenon_index_skips(job->node->params)) {
            clear_piece(to, to_row, piece, spare);
            continue;
        }
        if (!is_in_table(job, table, source.i1)) {
            continue;
        }
        if (table->flags & TENON_OPERAND_PACKED) {
            int64_t row = source.i1 + table->shape[1] * (source.i2 + table->shape[2] * source.i3);
            float *values = cpu_target(to, to_row, piece.start, spare);
            cpu_read_packed_row(job->kernels, table, row, piece.start, piece.count,
                                (char *)(spare + CPU_PIECE));
            job->kernels->codecs[table->type].decode(values, spare + CPU_PIECE, piece.count);
            cpu_store(job, to, to_row, piece.start, piece.count, values);
        } else {
            move(job, to_row, cpu_row(table, source), piece, spare);
        }
    }
}

static void set_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *rows = job->node->inputs[0], *table = job->node->output;
    for (int64_t i = begin; i < end; i++) {
        cpu_piece piece = cpu_piece_of(rows, i);
        cpu_place target = piece.at;
        target.i1 = index_at(job, piece.at);
        if (is_in_table(job, table, target.i1)) {
            move(job, cpu_row(table, target), cpu_row(rows, piece.at), piece, scratch);
        }
    }
}

/* For rows of one value, which are converted a piece at a time. The state is their transpose. */
static void scatter_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *line = job->state, *indices = job->node->inputs[1];
    const tenon_operand *table = job->node->output;
    float *spare = scratch;
    for (int64_t i = begin; i < end; i++) {
        cpu_piece piece = cpu_piece_of(line, i);
        const char *list = cpu_row(indices, (cpu_place){piece.at.i2, piece.at.i3, 0});
        char *matrix = cpu_row(table, piece.at);
        const uint16_t *halves = (uint16_t *)(spare + CPU_PIECE);
        job->kernels->codecs[table->type].encode(
            spare + CPU_PIECE,
            cpu_load(job->kernels, line, cpu_row(line, piece.at), piece.start, piece.count, spare),
            piece.count);
        for (int64_t k = 0; k < piece.count; k++) {
            int64_t row = cpu_index(indices, list, piece.start + k);
            if (!is_in_table(job, table, row)) {
                continue;
            }
            if (table->type == TENON_TYPE_F32) {
                memcpy(matrix + row * table->strides[1], spare + CPU_PIECE + k, sizeof(float));
            } else {
                memcpy(matrix + row * table->strides[1], halves + k, sizeof *halves);
            }
        }
    }
}

static void run_copy(cpu_job *job) {
    tenon_operand to = *job->node->output, from = *job->node->inputs[0];
    const tenon_operand *inputs[] = {&from};
    const tenon_node *given = job->node,
                     walked = {.output = &to, .inputs = inputs, .input_count = 1};
    job->node = &walked;
    bool has_blocks = tenon_type(to.type)->block_length * tenon_type(from.type)->block_length > 1;
    if (!has_blocks && cpu_choose_rows(&to, &from)) {
        cpu_transpose(job);
    } else {
        cpu_for_pieces(job, &to, copy_range);
    }
    job->node = given;
}

static void run_repeat(cpu_job *job) {
    cpu_for_pieces(job, job->node->output, repeat_range);
}

static void run_get_relative(cpu_job *job) {
    cpu_for_pieces(job, job->node->output, relative_range);
}

static void run_get_rows(cpu_job *job) {
    cpu_for_pieces(job, job->node->output, get_range);
}

static void run_set_rows(cpu_job *job) {
    tenon_operand rows = *job->node->inputs[0];
    if (rows.shape[0] == 1 && rows.type == TENON_TYPE_F32 &&
        tenon_type_is_float(job->node->output->type)) {
        cpu_swap_dimensions(&rows, 0, 1);
        job->state = &rows;
        cpu_for_pieces(job, &rows, scatter_range);
        job->state = NULL;
    } else {
        cpu_for_pieces(job, &rows, set_range);
    }
}

const cpu_op cpu_copy = {query_move, run_copy};
const cpu_op cpu_repeat = {query_move, run_repeat};
const cpu_op cpu_get_relative = {query_move, run_get_relative};
const cpu_op cpu_get_rows = {query_move, run_get_rows};
const cpu_op cpu_set_rows = {query_move, run_set_rows};
