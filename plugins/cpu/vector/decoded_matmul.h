/* Matmul of quantized weights through their scalar decoders and the f32 GEMM, for a big-endian
 * machine, where the readers of strips would misread their fields. A strip is one plain row. */
#ifndef CPU_VECTOR_DECODED_MATMUL_H
#define CPU_VECTOR_DECODED_MATMUL_H

#include "float_matmul.h"

static void decode_row(float *panel, const char *row, int64_t depth, uint32_t type) {
    float values[FLOAT_PANEL_DEPTH];
    format_of(type)->decode(values, row, depth);
    for (int64_t k = 0; k < depth; k++) {
        panel[k * TILE_ROWS] = values[k];
    }
}

#define PARTS(name, NAME, ...)                                                                     \
    static void decode_row_of_##name(void *panel, const char *row, int64_t depth) {                \
        decode_row(panel, row, depth, TENON_TYPE_##NAME);                                          \
    }
#include "formats/block_parts.inc"
#undef PARTS

/* It follows install_float_matmul. */
static void install_decoded_matmul(cpu_kernels *kernels) {
    static cpu_unpack_kernel *const decoders[TENON_TYPE_LIMIT] = {
#define PARTS(name, NAME, ...) [TENON_TYPE_##NAME] = decode_row_of_##name,
#include "formats/block_parts.inc"
    };
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        if (decoders[type]) {
            cpu_weight_kernels *own = &kernels->weights[type];
            *own = kernels->weights[TENON_TYPE_F32];
            own->strip_rows = 1;
            own->lead_bytes = tenon_type(type)->block_bytes % 2;
            own->panel_strip_bytes = sizeof(float);
            own->gemv_columns = 0;
            own->unpack = decoders[type];
        }
    }
}

#endif
