#include "gather.h"

#include "gguf/byte_order.h"

static int64_t source_line(const line_order *order, int64_t line) {
    if (order->outer && line >= order->kept) {
        int64_t within = (line - order->kept) % (order->outer * order->inner * order->unit);
        int64_t unit = within / order->unit;
        line += (unit % order->outer * order->inner + unit / order->outer - unit) * order->unit;
    }
    return order->start + line * (order->skipped + 1);
}

/* A checkpoint's byte has two neighbours, and GGUF's has values 16 apart. */
static void join_mxfp4(const uint8_t *codes, const uint8_t *exponents, int64_t blocks,
                       uint8_t *to) {
    enum { BYTES = 16 };
    for (int64_t block = 0; block < blocks; block++, codes += BYTES) {
        *to++ = exponents[block];
        for (int i = 0; i < BYTES; i++) {
            int shift = i % 2 * 4;
            *to++ = (codes[i / 2] >> shift & 15) | (codes[(BYTES + i) / 2] >> shift & 15) << 4;
        }
    }
}

static void gather_values(const planned_tensor *tensor, const uint8_t *matrix, int64_t first,
                          const tenon_operand *layout, uint8_t *to) {
    enum { TILE = 64 };
    int64_t width = layout->strides[0], rows = layout->shape[1];
    int64_t across = tensor->transposed ? tensor->source_shape[1] * width : width;
    int64_t down = tensor->transposed ? width : tensor->source_shape[0] * width;
    for (int64_t start = 0; start < rows; start += TILE) {
        int64_t offsets[TILE], count = rows - start < TILE ? rows - start : TILE;
        for (int64_t i = 0; i < count; i++) {
            offsets[i] = source_line(&tensor->orders[1], first + start + i) * down;
        }
        for (int64_t column = 0; column < layout->shape[0]; column++) {
            const uint8_t *from = matrix + source_line(&tensor->orders[0], column) * across;
            for (int64_t i = 0; i < count; i++) {
                memcpy(to + (start + i) * layout->strides[1] + column * width, from + offsets[i],
                       width);
            }
        }
    }
}

tenon_operand gather_rows(const planned_tensor *tensor, int64_t first, int64_t rows, uint8_t *to) {
    int64_t matrix = tensor->source_shape[1] ? first / tensor->shape[1] : 0;
    const planned_source *source = tensor->stack ? &tensor->stack[matrix] : &tensor->source;
    int64_t rows_before = tensor->stack ? 0 : matrix * tensor->source_shape[1];
    first -= matrix * tensor->shape[1];
    tenon_operand layout = tenon_dense(source->type, tensor->shape[0], rows, 1, 1);
    int64_t row_bytes = layout.strides[1],
            blocks = tensor->shape[0] / tenon_type(source->type)->block_length;
    if (tensor->transposed || tensor->orders[0].outer ||
        tensor->source_shape[0] > tensor->shape[0]) {
        gather_values(tensor,
                      source->data + rows_before * tensor->source_shape[0] * layout.strides[0],
                      first, &layout, to);
        rows = 0;
    }
    for (int64_t i = 0; i < rows; i++) {
        int64_t row = rows_before + source_line(&tensor->orders[1], first + i);
        if (tensor->exponents.data) {
            join_mxfp4(source->data + row * (row_bytes - blocks),
                       tensor->exponents.data + row * blocks, blocks, to + i * row_bytes);
        } else {
            memcpy(to + i * row_bytes, source->data + row * row_bytes, row_bytes);
        }
    }
    if (source->is_little_endian) {
        from_little_endian(to, tenon_elements(&layout), tenon_type(layout.type)->block_bytes);
    }
    mapping_drop(source->file, source->data, source->bytes);
    return layout;
}
