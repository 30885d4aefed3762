/* A block of CUDA threads, each a fiber, and the instructions that make them meet. A kernel that
 * breaks a rule ends the process with a message. */
#ifndef STAND_IN_THREADS_H
#define STAND_IN_THREADS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(hidden)

enum { LANES = 32, MOST_BLOCK_THREADS = 1024 };

typedef struct stand_in_kernel {
    const char *name;
    void (*run)(const void *parameters);
    size_t parameter_bytes;
    uint32_t most_threads;
    int64_t runs;
} stand_in_kernel;

/* What the running thread sees. */
extern struct running {
    struct {
        uint32_t x;
    } thread, block, block_size, grid_size;
    int code_version;
    char *shared;
    size_t shared_bytes;
    const stand_in_kernel *kernel;
    bool has_waited[MOST_BLOCK_THREADS]; /* for the earlier kernels */
} running;

/* All of `running` but the thread is set. */
void run_block(const void *parameters, bool backwards);
__attribute__((noreturn)) void kernel_fault(const char *what);

void block_barrier(int line);
/* For a thread that polls. It goes on once no other can. */
void let_others_run(void);
/* When all 32 lanes have come with the same instruction, it is applied to all their operands. */
typedef void warp_instruction(void *const *operands);
void warp_meet(warp_instruction *instruction, void *own_operands);
/* Likewise for two neighbouring warps, with 64 operands. */
void wave_meet(warp_instruction *instruction, void *own_operands);

/* instructions.c */

typedef struct lane_value {
    uint64_t given, received;
    uint32_t source;
} lane_value;
warp_instruction do_shuffle, do_ballot;

typedef struct lane_row {
    const void *address;
    bool transposes;
    uint32_t received[4];
} lane_row;
warp_instruction do_ldmatrix_x4;

typedef struct lane_fragments {
    int m, k;
    enum mma_type { MMA_S8, MMA_F16, MMA_BF16 } type;
    uint32_t a[4], b[2];
    void *c;
} lane_fragments;
warp_instruction do_mma, do_mma_m8n8k4;
/* The ith of those in a fragment. */
double fragment_element(int type, const uint32_t *registers, int i);

/* A null source gives zeros. */
void copy_start(void *to, const void *from);
void copies_commit(void);
void copies_wait(int pending_groups);
void copies_forget(void); /* as the thread ends */

float half_bits_to_float(uint32_t bits);
uint32_t float_to_half_bits(float value);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
