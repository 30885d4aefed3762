/* The ops that move and convert rows: copy, get_rows and set_rows. */
#include "ops.h"
#include "packing.h"
#include "rows.h"

/* Room for a piece as f32, and for its blocks in any type once they are taken out of a strip. */
enum { SPARE_FLOATS = 2 * CPU_PIECE + CPU_PIECE / 4 };

static const char *query_move(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    uint32_t from = node->inputs[0]->type, to = node->output->type;
    if (from != to && (tenon_type_is_integer(from) || tenon_type_is_integer(to))) {
        return "it does not convert integers";
    }
    if (from != to && !device->kernels.codecs[to].encode) {
        return "it cannot encode this type";
    }
    bid->thread_workspace_bytes = SPARE_FLOATS * sizeof(float);
    return NULL;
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

/* Replaces `at->i1` by the row of `table` that the node's indices name there. */
static bool look_up(cpu_job *job, const tenon_operand *table, cpu_place *at) {
    const tenon_operand *indices = job->node->inputs[1];
    const void *index =
        cpu_row(indices, (cpu_place){at->i2, at->i3, 0}) + at->i1 * indices->strides[0];
    at->i1 = indices->type == TENON_TYPE_I32 ? *(const int32_t *)index : *(const int64_t *)index;
    if (at->i1 < 0 || at->i1 >= table->shape[1]) {
        job->status = TENON_OUT_OF_RANGE;
        return false;
    }
    return true;
}

static void get_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *table = job->node->inputs[0], *to = job->node->output;
    float *spare = scratch;
    for (int64_t i = begin; i < end; i++) {
        cpu_piece piece = cpu_piece_of(to, i);
        cpu_place source = piece.at;
        char *to_row = cpu_row(to, piece.at);
        if (!look_up(job, table, &source)) {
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
        if (look_up(job, table, &target)) {
            move(job, cpu_row(table, target), cpu_row(rows, piece.at), piece, scratch);
        }
    }
}

static void run_copy(cpu_job *job) {
    cpu_for_pieces(job, job->node->output, copy_range);
}

static void run_get_rows(cpu_job *job) {
    cpu_for_pieces(job, job->node->output, get_range);
}

static void run_set_rows(cpu_job *job) {
    cpu_for_pieces(job, job->node->inputs[0], set_range);
}

const cpu_op cpu_copy = {query_move, run_copy};
const cpu_op cpu_get_rows = {query_move, run_get_rows};
const cpu_op cpu_set_rows = {query_move, run_set_rows};
