#include "recoder.h"

#include "gguf/failure.h"

#include <stdlib.h>

enum { PIECE_VALUES = 1 << 20 };

tenon_status recoder_open(recoder *coder, tenon_context *context, const manifest *list,
                          tenon_error *error) {
    coder->context = context;
    coder->capacity = PIECE_VALUES;
    for (uint32_t i = 0; i < list->count; i++) {
        int64_t length = list->entries[i].shape[0];
        coder->capacity = length > coder->capacity ? length : coder->capacity;
    }
    tenon_buffer_config config = TENON_INIT(tenon_buffer_config);
    config.bytes = coder->capacity * sizeof(float);
    config.name = "convert";
    coder->staging = malloc(config.bytes);
    if (!coder->staging) {
        return fail_memory(error, config.name);
    }
    TRY(tenon_buffer_create(context, &config, &coder->from, error));
    TRY(tenon_buffer_create(context, &config, &coder->to, error));
    return tenon_stream_create(context, &coder->stream, error);
}

void recoder_close(recoder *coder) {
    tenon_stream_destroy(coder->stream);
    tenon_buffer_destroy(coder->to);
    tenon_buffer_destroy(coder->from);
    free(coder->staging);
}

/* Outputs 0, 1, 2, 3... of a head come from 0, half, 1, half + 1... */
static int64_t source_index(const manifest_entry *entry, int64_t index) {
    int64_t head = entry->interleaved_head;
    int64_t within = head ? index % head : 0;
    return index - within + within / 2 + within % 2 * (head / 2);
}

/* Copies the rows out of the file, where they may be misaligned, and returns their layout. */
static tenon_operand gather(const manifest_entry *entry, int64_t first, int64_t rows, uint8_t *to) {
    const source_tensor *source = entry->source;
    int64_t length = entry->shape[0];
    tenon_operand layout = tenon_dense(source->type, length, rows, 1, 1);
    int64_t width = layout.strides[0];
    if (entry->transposed) {
        for (int64_t i = 0; i < length; i++) {
            memcpy(to + i * rows * width, source->data + (i * entry->shape[1] + first) * width,
                   rows * width);
        }
        layout.strides[0] = rows * width;
        layout.strides[1] = width;
        return layout;
    }
    int64_t count = entry->rank == 1 ? length : rows;
    int64_t step = entry->rank == 1 ? width : length * width;
    for (int64_t i = 0; i < count; i++) {
        memcpy(to + i * step, source->data + source_index(entry, first + i) * step, step);
    }
    return layout;
}

static tenon_status convert_staged(recoder *coder, const tenon_operand *from,
                                   const tenon_operand *to, const char *name, tenon_error *error) {
    TRY(tenon_buffer_write(coder->from, 0, coder->staging, tenon_span(from), error));
    tenon_graph *graph;
    TRY(tenon_graph_create(coder->context, &graph, error));
    tenon_tensor *result = tenon_tensor_name(tenon_graph_tensor(graph, to, coder->to, 0), name);
    tenon_copy(graph, tenon_graph_tensor(graph, from, coder->from, 0), result);
    tenon_plan *plan = NULL;
    tenon_status status = tenon_plan_create(coder->stream, graph, &plan, error);
    status = status == TENON_OK ? tenon_plan_run(plan, NULL, error) : status;
    status = status == TENON_OK ? tenon_stream_wait(coder->stream, error) : status;
    tenon_plan_destroy(plan);
    tenon_graph_destroy(graph);
    TRY(status);
    return tenon_buffer_read(coder->to, 0, coder->staging, tenon_span(to), error);
}

/* COPY lets a float be a NaN or overflow, and stops a block's scale at the largest f16. Both show
 * in the 16 bits that hold the exponent, which lead the blocks of q8_0 and q4_0. */
static bool in_range(const tenon_operand *layout, const uint8_t *bytes) {
    enum { MAGNITUDE = 0x7fff, F16_LARGEST = 0x7bff, F16_INFINITY = 0x7c00, F32_INFINITY = 0x7f80 };
    uint16_t limit = layout->type == TENON_TYPE_F16      ? F16_INFINITY
                     : tenon_type_is_float(layout->type) ? F32_INFINITY
                                                         : F16_LARGEST;
    uint32_t step = tenon_type(layout->type)->block_bytes;
    uint64_t end = tenon_span(layout);
    bool fits = true;
    for (uint64_t at = layout->type == TENON_TYPE_F32 ? 2 : 0; at < end; at += step) {
        uint16_t bits;
        memcpy(&bits, bytes + at, sizeof bits);
        fits &= (bits & MAGNITUDE) < limit;
    }
    return fits;
}

tenon_status recode_rows(recoder *coder, const manifest_entry *entry, int64_t first, int64_t rows,
                         tenon_error *error) {
    const source_tensor *source = entry->source;
    tenon_operand from = gather(entry, first, rows, coder->staging);
    tenon_operand to = tenon_dense(entry->type, entry->shape[0], rows, 1, 1);
    mapping_drop(source->file, source->data, source->bytes);
    tenon_status status = tenon_same_layout(&from, &to)
                              ? TENON_OK
                              : convert_staged(coder, &from, &to, source->name, error);
    if (status == TENON_NOT_FINITE || (status == TENON_OK && !in_range(&to, coder->staging))) {
        return TENON_FAIL(error, TENON_NOT_FINITE,
                          "tensor %s holds a NaN, an infinity or a value too large for %s",
                          source->name, tenon_type(to.type)->name);
    }
    return status;
}
