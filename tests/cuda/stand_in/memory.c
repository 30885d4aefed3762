/* Device and pinned memory, and copies. Each allocation is one of the C library's, of its exact
 * size, so that AddressSanitizer guards it. Freeing waits for no work, as the manual allows. */
#include "driver.h"

typedef struct allocation {
    struct allocation *next;
    CUcontext card; /* null if it is pinned */
    char *start;
    size_t bytes;
} allocation;

static allocation *allocations;

static allocation **find(uintptr_t start, size_t bytes) {
    allocation **link = &allocations;
    while (*link && !(start >= (uintptr_t)(*link)->start &&
                      start + bytes <= (uintptr_t)(*link)->start + (*link)->bytes)) {
        link = &(*link)->next;
    }
    return link;
}

CUcontext owner_of(CUdeviceptr start, size_t bytes) {
    const allocation *found = *find(start, bytes);
    return found ? found->card : NULL;
}

/* The plugin must stage all its transfers, or the driver would make them wait. */
static bool is_pinned(const void *start, size_t bytes) {
    const allocation *found = *find((uintptr_t)start, bytes);
    return found && !found->card;
}

static CUresult allocate(CUcontext card, size_t bytes, void **start) {
    REQUIRE(bytes > 0, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(!card || bytes <= ((size_t)stand_in.megabytes << 20) - card->allocated_bytes,
            CUDA_ERROR_OUT_OF_MEMORY);
    REQUIRE(posix_memalign(start, 256, bytes) == 0, CUDA_ERROR_OUT_OF_MEMORY);
    allocation *fresh = new_object(sizeof *fresh);
    *fresh = (allocation){allocations, card, *start, bytes};
    allocations = fresh;
    /* Staging is large, and mostly unused. */
    memset(*start, 0xff, card || bytes < 4096 ? bytes : 0);
    if (card) {
        card->allocated_bytes += bytes;
    }
    return CUDA_SUCCESS;
}

static CUresult release(CUcontext card, uintptr_t start) {
    allocation **link = find(start, 1), *found = *link;
    REQUIRE(found && (uintptr_t)found->start == start && found->card == card,
            CUDA_ERROR_INVALID_VALUE);
    if (card) {
        card->allocated_bytes -= found->bytes;
    }
    *link = found->next;
    free(found->start);
    delete_object(found);
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
    API(IN_CONTEXT | MAY_FAIL);
    *total = (size_t)stand_in.megabytes << 20;
    *free = *total / (stand_in.integrated ? 2 : 1) - current_context()->allocated_bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
    API(IN_CONTEXT | MAY_FAIL);
    void *start = NULL;
    CUresult result = allocate(current_context(), bytesize, &start);
    *dptr = (uintptr_t)start;
    return result;
}

CUresult cuMemFree(CUdeviceptr dptr) {
    API(IN_CONTEXT);
    return release(current_context(), dptr);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags) {
    API(IN_CONTEXT | MAY_FAIL);
    (void)Flags;
    stand_in.pinned_bytes += (int64_t)bytesize;
    return allocate(NULL, bytesize, pp);
}

CUresult cuMemFreeHost(void *p) {
    API(IN_CONTEXT);
    return release(NULL, (uintptr_t)p);
}

typedef struct transfer {
    uintptr_t to, from; /* the second is 0 for a fill */
    size_t bytes, value_bytes;
    uint32_t value;
} transfer;

// NOLINTBEGIN(performance-no-int-to-ptr)
static void run_transfer(const void *work) {
    const transfer *t = work;
    if (t->from) {
        memcpy((void *)t->to, (const void *)t->from, t->bytes);
    } else if (t->value_bytes == 1) {
        memset((void *)t->to, (int)t->value, t->bytes);
    } else {
        for (size_t i = 0; i < t->bytes / sizeof t->value; i++) {
            ((uint32_t *)t->to)[i] = t->value;
        }
    }
}
// NOLINTEND(performance-no-int-to-ptr)

static CUresult add_transfer(CUstream stream, bool is_valid, transfer t) {
    REQUIRE(is_valid, CUDA_ERROR_INVALID_VALUE);
    return stream_add(stream, run_transfer, &t, sizeof t);
}

static bool is_here(CUdeviceptr start, size_t bytes) {
    return owner_of(start, bytes) == current_context();
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream) {
    API(IN_CONTEXT | MAY_FAIL);
    return add_transfer(hStream, is_here(dstDevice, ByteCount) && is_pinned(srcHost, ByteCount),
                        (transfer){dstDevice, (uintptr_t)srcHost, .bytes = ByteCount});
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
    API(IN_CONTEXT | MAY_FAIL);
    return add_transfer(hStream, is_pinned(dstHost, ByteCount) && is_here(srcDevice, ByteCount),
                        (transfer){(uintptr_t)dstHost, srcDevice, .bytes = ByteCount});
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
    API(IN_CONTEXT | MAY_FAIL);
    return add_transfer(hStream, is_here(dstDevice, ByteCount) && is_here(srcDevice, ByteCount),
                        (transfer){dstDevice, srcDevice, .bytes = ByteCount});
}

CUresult cuMemcpyPeerAsync(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                           CUcontext srcContext, size_t ByteCount, CUstream hStream) {
    API(IN_CONTEXT | MAY_FAIL);
    stand_in.peer_copies++;
    return add_transfer(hStream,
                        owner_of(dstDevice, ByteCount) == dstContext &&
                            owner_of(srcDevice, ByteCount) == srcContext,
                        (transfer){dstDevice, srcDevice, .bytes = ByteCount});
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream) {
    API(IN_CONTEXT | MAY_FAIL);
    return add_transfer(hStream, is_here(dstDevice, N), (transfer){dstDevice, 0, N, 1, uc});
}

CUresult cuMemsetD32Async(CUdeviceptr dstDevice, unsigned ui, size_t N, CUstream hStream) {
    API(IN_CONTEXT | MAY_FAIL);
    return add_transfer(hStream, is_here(dstDevice, 4 * N) && dstDevice % 4 == 0,
                        (transfer){dstDevice, 0, 4 * N, 4, ui});
}
