/* One compiling or rendering: its memory, its limits, and the jump that ends it at a failure.
 * Everything is allocated from the job and freed with it, so a failure has nothing to clean up. */
#ifndef MODELS_TEMPLATE_JOB_H
#define MODELS_TEMPLATE_JOB_H

#include <setjmp.h>
#include <stdbool.h>
#include <tenon/base.h>

typedef struct job_block job_block;

typedef struct job {
    const char *name;
    uint32_t line; /* for messages; 0 is none */
    uint64_t step_limit, memory_limit, text_limit;

    uint64_t steps, memory;
    uint32_t depth;
    job_block *blocks;
    char *spare; /* the unused end of a block */
    size_t spare_bytes;

    jmp_buf failed;
    tenon_status status;
    tenon_error *error;
} job;

/* Calls `work` in the C locale, under the limits of a template that has no input. The job's memory
 * lasts until job_release. */
tenon_status job_run(job *j, void (*work)(job *j, void *argument), void *argument,
                     tenon_error *error);
void job_release(job *j);
/* Raises the limits for so many bytes of input. */
void job_allow(job *j, uint64_t bytes);

__attribute__((format(printf, 3, 4))) _Noreturn void job_fail(job *j, tenon_status status,
                                                              const char *format, ...);
#define RAISE(j, ...) job_fail((j), TENON_INVALID, __VA_ARGS__)
#define SYNTAX_ERROR(j, ...) job_fail((j), TENON_BAD_FILE, __VA_ARGS__)
#define UNSUPPORTED(j, format, ...)                                                                \
    job_fail((j), TENON_UNSUPPORTED, format " is not supported", __VA_ARGS__)
_Noreturn void job_exceed(job *j, uint64_t limit, const char *unit);

/* Not zeroed. */
void *job_allocate(job *j, uint64_t count, size_t size);
#define JOB_NEW(j, type, count) ((type *)job_allocate((j), (count), sizeof(type)))

static inline void job_step(job *j, uint64_t steps) {
    j->steps += steps;
    if (j->steps > j->step_limit) {
        job_exceed(j, j->step_limit, "steps");
    }
}

/* The steps of copying or scanning so many bytes. */
static inline void job_scan(job *j, uint64_t bytes) {
    job_step(j, 1 + bytes / 8);
}

/* These two go round every recursion. */
void job_enter(job *j);
static inline void job_leave(job *j) {
    j->depth--;
}

#endif
