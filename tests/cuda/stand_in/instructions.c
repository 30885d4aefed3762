/* Warp-wide and asynchronous instructions, as NVIDIA's "Parallel Thread Execution ISA" has them. */
#include "threads.h"

#include "formats/half.h"
#include "rounding.h"
#include "stand_in.h"

float half_bits_to_float(uint32_t bits) {
    return half_to_float((uint16_t)bits);
}

uint32_t float_to_half_bits(float value) {
    return float_to_half(value);
}

void do_shuffle(void *const *operands) {
    for (int lane = 0; lane < LANES; lane++) {
        lane_value *own = operands[lane];
        own->received = ((const lane_value *)operands[own->source])->given;
    }
}

void do_ballot(void *const *operands) {
    uint64_t bits = 0;
    for (int lane = 0; lane < LANES; lane++) {
        bits |= ((const lane_value *)operands[lane])->given << lane;
    }
    for (int lane = 0; lane < LANES; lane++) {
        ((lane_value *)operands[lane])->received = bits;
    }
}

static void check_shared_quad(const void *address) {
    size_t offset = (uintptr_t)address - (uintptr_t)running.shared;
    if (offset % 16 || offset >= running.shared_bytes || offset + 16 > running.shared_bytes) {
        kernel_fault("an address is not that of 16 aligned bytes of shared memory");
    }
}

/* Lanes 8j to 8j + 7 give the rows of matrix j, which goes to register j. Four consecutive lanes
 * receive a row, two elements each. */
void do_ldmatrix_x4(void *const *operands) {
    uint16_t rows[LANES][8];
    for (int lane = 0; lane < LANES; lane++) {
        const lane_row *own = operands[lane];
        check_shared_quad(own->address);
        memcpy(rows[lane], own->address, sizeof rows[lane]);
    }
    for (int lane = 0; lane < LANES; lane++) {
        lane_row *own = operands[lane];
        int row = lane / 4, column = lane % 4 * 2;
        for (int j = 0; j < 4; j++) {
            uint32_t low = own->transposes ? rows[8 * j + column][row] : rows[8 * j + row][column];
            uint32_t high =
                own->transposes ? rows[8 * j + column + 1][row] : rows[8 * j + row][column + 1];
            own->received[j] = low | high << 16;
        }
    }
}

typedef struct place {
    int row, column;
} place;

/* The next three are the formulas of the sections "Matrix Fragments for mma.m8n8k16", "m16n8k8",
 * "m16n8k16" and "m16n8k32", for element i of a lane's fragment. */

static place place_in_a(const lane_fragments *f, int group, int thread, int i) {
    if (f->type != MMA_S8) { /* m16n8k8 has the first four of m16n8k16's */
        return (place){i < 2 || (i >= 4 && i < 6) ? group : group + 8,
                       thread * 2 + (i & 1) + (i < 4 ? 0 : 8)};
    }
    /* m8n8k16 has the first four of m16n8k32's, and m16n8k16 the first eight */
    return (place){i < 4 || (i >= 8 && i < 12) ? group : group + 8,
                   thread * 4 + (i & 3) + (i < 8 ? 0 : 16)};
}

static place place_in_b(const lane_fragments *f, int group, int thread, int i) {
    return (place){f->type == MMA_S8 ? thread * 4 + (i & 3) + (i < 4 ? 0 : 16)
                                     : thread * 2 + (i & 1) + (i < 2 ? 0 : 8),
                   group};
}

static place place_in_c(int group, int thread, int i) {
    return (place){i < 2 ? group : group + 8, thread * 2 + (i & 1)};
}

double fragment_element(int type, const uint32_t *registers, int i) {
    uint16_t half = type == MMA_S8 ? 0 : (uint16_t)(registers[i / 2] >> i % 2 * 16);
    return type == MMA_S8    ? (float)(int8_t)(registers[i / 4] >> i % 4 * 8)
           : type == MMA_F16 ? half_to_float(half)
                             : bfloat_to_float(half);
}

/* The sanitizers would take most of a test's time here, and have no kernel's memory to watch. */
__attribute__((no_sanitize("address", "undefined"), flatten)) void do_mma(void *const *operands) {
    const lane_fragments shape = *(const lane_fragments *)operands[0];
    double a[16][32], b[32][8], products[16][8] = {{0}};
    stand_in.products++;
    for (int lane = 0; lane < LANES; lane++) {
        const lane_fragments *f = operands[lane];
        for (int i = 0; i < shape.m * shape.k / LANES; i++) {
            place at = place_in_a(&shape, lane >> 2, lane % 4, i);
            a[at.row][at.column] = fragment_element(shape.type, f->a, i);
        }
        for (int i = 0; i < shape.k * 8 / LANES; i++) {
            place at = place_in_b(&shape, lane >> 2, lane % 4, i);
            b[at.row][at.column] = fragment_element(shape.type, f->b, i);
        }
    }
    for (int row = 0; row < shape.m; row++) {
        for (int k = 0; k < shape.k; k++) {
            for (int column = 0; column < 8; column++) {
                products[row][column] +=
                    a[row][k] * b[k][column]; // NOLINT: the fragments fill both
            }
        }
    }
    for (int lane = 0; lane < LANES; lane++) {
        void *c = ((const lane_fragments *)operands[lane])->c;
        for (int i = 0; i < shape.m * 8 / LANES; i++) {
            place at = place_in_c(lane >> 2, lane % 4, i);
            if (shape.type == MMA_S8) {
                ((int32_t *)c)[i] += (int32_t)products[at.row][at.column];
            } else {
                ((float *)c)[i] = toward_zero(((float *)c)[i] + products[at.row][at.column]);
            }
        }
    }
}

/* "Matrix Fragments for mma.m8n8k4 with .f16": each product has four lanes and the four that are 16
 * later. Lane l has row l % 4 of a and column l % 4 of b, or else the ones four later. */
__attribute__((no_sanitize("address", "undefined"), flatten)) void
do_mma_m8n8k4(void *const *operands) {
    double a[LANES][4], b[LANES][4];
    stand_in.products++;
    for (int i = 0; i < LANES * 4; i++) {
        const lane_fragments *f = operands[i / 4];
        a[i / 4][i % 4] = fragment_element(MMA_F16, f->a, i % 4);
        b[i / 4][i % 4] = fragment_element(MMA_F16, f->b, i % 4);
    }
    for (int lane = 0; lane < LANES; lane++) {
        float *c = ((const lane_fragments *)operands[lane])->c;
        for (int i = 0; i < 8; i++) {
            int row = (lane & 1) + (i & 2) + (lane < 16 ? 0 : 4),
                column = (i & 4) + (lane & 2) + (i & 1);
            const double *x = a[(lane & 12) + row % 4 + row / 4 * 16],
                         *y = b[(lane & 12) + column % 4 + column / 4 * 16];
            c[i] = toward_zero(c[i] + x[0] * y[0] + x[1] * y[1] + x[2] * y[2] + x[3] * y[3]);
        }
    }
}

/* A copy spoils its destination at once, and arrives only when its thread waits for its group. */
static struct copies {
    struct {
        void *to;
        const void *from;
        int group;
    } pending[64];
    int count, committed_groups;
} copies[MOST_BLOCK_THREADS];

void copy_start(void *to, const void *from) {
    struct copies *own = &copies[running.thread.x];
    check_shared_quad(to);
    if ((uintptr_t)from % 16 || own->count == sizeof own->pending / sizeof *own->pending) {
        kernel_fault("a copy is misaligned, or too many are pending");
    }
    own->pending[own->count].to = memset(to, 0xff, 16);
    own->pending[own->count].from = from;
    own->pending[own->count++].group = own->committed_groups;
}

void copies_commit(void) {
    copies[running.thread.x].committed_groups++;
}

void copies_wait(int pending_groups) {
    static const char zeros[16];
    struct copies *own = &copies[running.thread.x];
    int done = 0;
    for (; done < own->count && own->pending[done].group < own->committed_groups - pending_groups;
         done++) {
        memcpy(own->pending[done].to, own->pending[done].from ? own->pending[done].from : zeros,
               16);
    }
    own->count -= done;
    memmove(own->pending, own->pending + done, own->count * sizeof *own->pending);
}

void copies_forget(void) {
    copies[running.thread.x].count = copies[running.thread.x].committed_groups = 0;
}
