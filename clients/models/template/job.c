#include "job.h"

#include "system/system.h"

#include <stdlib.h>
#include <tenon/models/chat.h>

enum { BLOCK_BYTES = 32 << 10, ALIGNMENT = 8 };

struct job_block {
    job_block *next;
    _Alignas(ALIGNMENT) char bytes[];
};

typedef struct errand {
    job *j;
    void (*work)(job *j, void *argument);
    void *argument;
} errand;

static void run_until_failure(void *given) {
    const errand *it = given;
    if (setjmp(it->j->failed) == 0) {
        it->work(it->j, it->argument);
    }
}

tenon_status job_run(job *j, void (*work)(job *j, void *argument), void *argument,
                     tenon_error *error) {
    j->error = error;
    j->step_limit = TENON_CHAT_MAX_STEPS;
    j->memory_limit = TENON_CHAT_MAX_MEMORY;
    j->text_limit = TENON_CHAT_MAX_OUTPUT;
    if (!system_in_c_locale(run_until_failure, &(errand){j, work, argument})) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "%s: out of memory", j->name);
    }
    return j->status;
}

void job_release(job *j) {
    while (j->blocks) {
        job_block *block = j->blocks;
        j->blocks = block->next;
        free(block);
    }
}

void job_allow(job *j, uint64_t bytes) {
    j->step_limit += TENON_CHAT_ALLOWANCE * bytes;
    j->memory_limit += TENON_CHAT_ALLOWANCE * bytes;
    j->text_limit += TENON_CHAT_ALLOWANCE * bytes;
}

void job_fail(job *j, tenon_status status, const char *format, ...) {
    char message[700], line[24] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (j->line) {
        snprintf(line, sizeof line, ", line %u", j->line);
    }
    j->status = TENON_FAIL(j->error, status, "%s%s: %s", j->name, line, message);
    longjmp(j->failed, 1);
}

void job_exceed(job *j, uint64_t limit, const char *unit) {
    job_fail(j, TENON_OUT_OF_RANGE, "it passes the limit of %llu %s", (unsigned long long)limit,
             unit);
}

static char *add_block(job *j, uint64_t bytes) {
    job_block *block = bytes < PTRDIFF_MAX / 2 ? malloc(sizeof *block + bytes) : NULL;
    if (!block) {
        job_fail(j, TENON_NO_MEMORY, "out of memory");
    }
    block->next = j->blocks;
    j->blocks = block;
    return block->bytes;
}

void *job_allocate(job *j, uint64_t count, size_t size) {
    uint64_t bytes = ((count ? count : 1) * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (count > j->memory_limit / size || bytes > j->memory_limit - j->memory) {
        job_exceed(j, j->memory_limit, "bytes of memory");
    }
    j->memory += bytes;
    if (bytes > BLOCK_BYTES / 8) {
        return add_block(j, bytes);
    }
    if (bytes > j->spare_bytes) {
        j->spare = add_block(j, BLOCK_BYTES);
        j->spare_bytes = BLOCK_BYTES;
    }
    j->spare += bytes;
    j->spare_bytes -= bytes;
    return j->spare - bytes;
}

void job_enter(job *j) {
    job_step(j, 1);
    if (++j->depth > TENON_CHAT_MAX_DEPTH) {
        job_exceed(j, TENON_CHAT_MAX_DEPTH, "levels of nesting");
    }
}
