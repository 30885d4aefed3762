/* What the parts of the stand-in's driver share. One lock covers every call. */
#ifndef STAND_IN_DRIVER_H
#define STAND_IN_DRIVER_H

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "stand_in.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CARDS = 4 };

struct CUctx_st {
    int references;
    size_t allocated_bytes;
};

enum { ANY_TIME, AFTER_INIT, IN_CONTEXT, MAY_FAIL = 4 };

CUresult begin_call(int needs);
void end_call(const CUresult *begun);

/* Starts a function of the API, and holds the lock until it returns. */
#define API(needs)                                                                                 \
    __attribute__((cleanup(end_call))) const CUresult begun = begin_call(needs);                   \
    REQUIRE(begun == CUDA_SUCCESS, begun)

#define REQUIRE(condition, failure)                                                                \
    if (!(condition)) {                                                                            \
        return (failure);                                                                          \
    }

CUcontext current_context(void);
CUcontext context_of(int card);
/* In place of whatever the thread has pushed. It may be null. */
void set_context(CUcontext context);

/* Each vendor has its own of these two. The second gives the architecture of the image's code for
 * the card. */
int shared_bytes_of_card(void);
CUresult find_code(const void *image, int *version);

/* Zeroed, and counted in live_objects. */
void *new_object(size_t bytes);
void delete_object(void *object);

/* The context whose device memory holds the range, or null. */
CUcontext owner_of(CUdeviceptr start, size_t bytes);

/* Queues work, of which `bytes` are copied. */
typedef void stream_task(const void *work);
CUresult stream_add(CUstream stream, stream_task *task, const void *work, size_t bytes);

#endif
