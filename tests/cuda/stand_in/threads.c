/* A warp runs until all its lanes are at a barrier before the next one starts, and a lane until it
 * must meet others, so a missing barrier shows as stale data. */
#include "threads.h"

#include "hopper.h"

#include <stdio.h>
#include <stdlib.h>

enum { STACK_BYTES = 256 << 10, MOST_IDLE_ROUNDS = 1000 };

struct running running;

static struct block {
    const void *parameters;
    bool backwards;
    void *caller, *stack_tops[MOST_BLOCK_THREADS];
    uint32_t at_barrier, ended;
    int idle_rounds; /* in which threads only polled */
    int barrier_line;
    struct warp {
        uint32_t ready, arrived, polling; /* a bit for each lane */
        warp_instruction *instruction;
        void *operands[LANES];
    } warps[MOST_BLOCK_THREADS / LANES];
    struct wave {
        int arrivals;
        warp_instruction *instruction;
        void *operands[2 * LANES];
    } waves[MOST_BLOCK_THREADS / (2 * LANES)];
} block;

/* swapcontext, less the system call that would take most of the time. */
void switch_stacks(void **save, void *next) __attribute__((visibility("hidden")));
__asm__(".pushsection .text\n"
        "switch_stacks: push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n"
        ".popsection");

void kernel_fault(const char *what) {
    fprintf(stderr, "stand-in: %s, block %u, thread %u: %s\n", running.kernel->name,
            running.block.x, running.thread.x, what);
    abort();
}

/* Returns the first warp to run. */
static uint32_t release_all(void) {
    uint32_t warps = running.block_size.x / LANES;
    for (uint32_t i = 0; i < warps; i++) {
        block.warps[i].ready = ~0u;
    }
    block.at_barrier = 0;
    return block.backwards ? warps - 1 : 0;
}

/* Returns the first warp that polls, or else a number past the last. */
static uint32_t wake_those_that_poll(void) {
    uint32_t warps = running.block_size.x / LANES, first = warps;
    for (uint32_t i = 0; i < warps; i++) {
        first = block.warps[i].polling && (block.backwards || first == warps) ? i : first;
        block.warps[i].ready = block.warps[i].polling;
        block.warps[i].polling = 0;
    }
    if (first < warps && ++block.idle_rounds > MOST_IDLE_ROUNDS) {
        kernel_fault("threads wait for an mbarrier that nothing completes");
    }
    return first;
}

/* Continues with a ready lane of this warp or a later one, perhaps the caller. */
static void continue_from(uint32_t warp, void **save) {
    uint32_t threads = running.block_size.x;
    for (; warp < threads / LANES && !block.warps[warp].ready; warp += block.backwards ? -1 : 1) {
        if (block.warps[warp].arrived && !block.warps[warp].polling) {
            kernel_fault("only some lanes of a warp came to a warp-wide instruction");
        }
        if ((warp ^ 1) < threads / LANES &&
            block.warps[warp ^ 1].ready) { /* since their wave met */
            warp ^= 1;
            break;
        }
    }
    warp = warp < threads / LANES ? warp : wake_those_that_poll();
    if (block.ended == threads) {
        switch_stacks(save, block.caller);
    } else if (warp >= threads / LANES) {
        if (block.at_barrier < threads) {
            kernel_fault("only some threads came to a barrier");
        }
        warp = release_all();
    }
    uint32_t ready = block.warps[warp].ready;
    running.thread.x =
        warp * LANES + (block.backwards ? 31 - __builtin_clz(ready) : __builtin_ctz(ready));
    if (save != &block.stack_tops[running.thread.x]) {
        switch_stacks(save, block.stack_tops[running.thread.x]);
    }
}

static void suspend(void) {
    uint32_t thread = running.thread.x;
    block.warps[thread / LANES].ready &= ~(1u << thread % LANES);
    continue_from(thread / LANES, &block.stack_tops[thread]);
}

static void thread_main(void) {
    running.kernel->run(block.parameters);
    if (!running.has_waited[running.thread.x]) {
        kernel_fault(
            "it ended without waiting for the earlier kernels, so later ones may pass them");
    }
    running.has_waited[running.thread.x] = false;
    copies_forget();
    block.ended++;
    suspend();
}

void run_block(const void *parameters, bool backwards) {
    /* The padding keeps them apart in the caches. */
    static _Alignas(64) char stacks[MOST_BLOCK_THREADS][STACK_BYTES + 320];
    if (running.block_size.x % LANES) {
        kernel_fault("the stand-in runs only whole warps");
    }
    block.parameters = parameters;
    block.backwards = backwards;
    block.ended = 0;
    for (uint32_t i = 0; i < running.block_size.x; i++) {
        void **top = (void **)&stacks[i][STACK_BYTES];
        top[-1] = NULL; /* where thread_main would return */
        top[-2] = (void *)thread_main;
        block.stack_tops[i] = top - 8;
    }
    continue_from(release_all(), &block.caller);
    check_hopper_is_idle();
}

void let_others_run(void) {
    block.warps[running.thread.x / LANES].polling |= 1u << running.thread.x % LANES;
    suspend();
}

void block_barrier(int line) {
    if (block.at_barrier++ && line != block.barrier_line) {
        kernel_fault("threads came to different barriers");
    }
    block.barrier_line = line;
    suspend();
}

void warp_meet(warp_instruction *instruction, void *own_operands) {
    struct warp *warp = &block.warps[running.thread.x / LANES];
    uint32_t lane = running.thread.x % LANES;
    if (warp->arrived && warp->instruction != instruction) {
        kernel_fault("lanes came to different warp-wide instructions");
    }
    warp->instruction = instruction;
    warp->operands[lane] = own_operands;
    warp->arrived |= 1u << lane;
    if (warp->arrived != ~0u) {
        suspend();
        return;
    }
    instruction(warp->operands);
    block.idle_rounds = 0;
    warp->arrived = 0;
    warp->ready = ~0u;
}

void wave_meet(warp_instruction *instruction, void *own_operands) {
    size_t number = running.thread.x / (2 * LANES);
    struct wave *wave = &block.waves[number];
    if (wave->arrivals && wave->instruction != instruction) {
        kernel_fault("lanes came to different wave-wide instructions");
    }
    wave->instruction = instruction;
    wave->operands[running.thread.x % (2 * LANES)] = own_operands;
    if (++wave->arrivals < 2 * LANES) {
        suspend();
        return;
    }
    instruction(wave->operands);
    wave->arrivals = 0;
    block.warps[2 * number].ready = block.warps[2 * number + 1].ready = ~0u;
}
