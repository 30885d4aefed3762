/* The layouts are those that AMD's Matrix Instruction Calculator prints. */
#include "instructions.h"

#include "cuda/stand_in/stand_in.h"

#include <math.h>
#include <string.h>

void do_wide_shuffle(void *const *operands) {
    for (int lane = 0; lane < 2 * LANES; lane++) {
        lane_value *own = operands[lane];
        own->received = ((const lane_value *)operands[own->source])->given;
    }
}

/* Of a lane's ith element of a or b. */
static int depth_of(const lane_square *shape, int lane, int i) {
    return shape->unit == WMMA_GFX11 ? i
           : shape->unit == MFMA     ? shape->depth / 4 * (lane / 16) + i
           : shape->type == MMA_S8   ? 8 * (lane / 16) + i
                                     : 8 * (i / 4) + 4 * (lane / 16) + i % 4;
}

static int row_of(const lane_square *shape, int lane, int i) {
    return shape->unit == WMMA_GFX11 ? 2 * i + lane / 16
                                     : (shape->unit == MFMA ? 4 : 8) * (lane / 16) + i;
}

/* gfx90a takes a subnormal f16 for 0. */
static double element(int type, const uint32_t *registers, int i) {
    double value = fragment_element(type, registers, i);
    return type == MMA_F16 && running.code_version == 0x90a && fabs(value) < 0x1p-14 ? 0 : value;
}

__attribute__((no_sanitize("address", "undefined"), flatten)) void
do_square(void *const *operands) {
    const lane_square shape = *(const lane_square *)operands[0];
    int lanes = shape.unit == MFMA ? 64 : 32, givers = shape.unit == WMMA_GFX11 ? 16 : lanes;
    double a[16][32], b[32][16], products[16][16] = {{0}};
    stand_in.products++;
    for (int lane = 0; lane < lanes; lane++) {
        const lane_square *own = operands[lane], *twin = operands[lane % givers];
        size_t bytes = shape.type == MMA_S8 ? 16 : 32;
        if (own != twin &&
            (memcmp(own->a, twin->a, bytes) != 0 || memcmp(own->b, twin->b, bytes) != 0)) {
            kernel_fault("the halves of a wave give WMMA different operands");
        }
        for (int i = 0; own == twin && i < 16 * shape.depth / givers; i++) {
            a[lane % 16][depth_of(&shape, lane, i)] = element(shape.type, own->a, i);
            b[depth_of(&shape, lane, i)][lane % 16] = element(shape.type, own->b, i);
        }
    }
    for (int row = 0; row < 16; row++) {
        for (int k = 0; k < shape.depth; k++) {
            for (int column = 0; column < 16; column++) {
                products[row][column] += a[row][k] * b[k][column]; // NOLINT: the lanes fill both
            }
        }
    }
    for (int lane = 0; lane < lanes; lane++) {
        void *c = ((const lane_square *)operands[lane])->c;
        for (int i = 0; i < 256 / lanes; i++) {
            double product = products[row_of(&shape, lane, i)][lane % 16];
            if (shape.type == MMA_S8) {
                ((int32_t *)c)[i] += (int32_t)product;
            } else {
                ((float *)c)[i] = (float)(((float *)c)[i] + product);
            }
        }
    }
}
