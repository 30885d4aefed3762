/* Streams and events. Work stays queued until something waits for it. */
#include "driver.h"

#include <stddef.h>

typedef struct queued {
    struct queued *next;
    stream_task *task;
    max_align_t work[];
} queued;

struct CUstream_st {
    CUcontext context;
    queued *first, **last;
    uint64_t added, done;
};

struct CUevent_st {
    CUstream stream;
    uint64_t position;
};

CUresult stream_add(CUstream stream, stream_task *task, const void *work, size_t bytes) {
    REQUIRE(stream && stream->context == current_context(), CUDA_ERROR_INVALID_HANDLE);
    queued *item = new_object(sizeof *item + bytes);
    item->task = task;
    memcpy(item->work, work, bytes);
    *stream->last = item;
    stream->last = &item->next;
    stream->added++;
    return CUDA_SUCCESS;
}

static CUresult run_until(CUstream stream, uint64_t position) {
    for (; stream->first && stream->done < position; stream->done++) {
        queued *item = stream->first;
        stream->first = item->next;
        stream->last = item->next ? stream->last : &stream->first;
        item->task(item->work);
        delete_object(item);
    }
    return stand_in.is_lost ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
    API(IN_CONTEXT | MAY_FAIL);
    REQUIRE(Flags == CU_STREAM_NON_BLOCKING, CUDA_ERROR_NOT_SUPPORTED);
    CUstream stream = new_object(sizeof *stream);
    *stream = (struct CUstream_st){current_context(), .last = &stream->first};
    *phStream = stream;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream) {
    API(IN_CONTEXT);
    return run_until(hStream, hStream->added);
}

CUresult cuStreamDestroy(CUstream hStream) {
    API(IN_CONTEXT);
    run_until(hStream, hStream->added);
    delete_object(hStream);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags) {
    API(IN_CONTEXT | MAY_FAIL);
    (void)Flags;
    *phEvent = new_object(sizeof **phEvent);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
    API(IN_CONTEXT | MAY_FAIL);
    *hEvent = (struct CUevent_st){hStream, hStream->added};
    return CUDA_SUCCESS;
}

static void await_event(const void *work) {
    const struct CUevent_st *event = work;
    run_until(event->stream, event->position);
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags) {
    API(IN_CONTEXT | MAY_FAIL);
    REQUIRE(Flags == 0, CUDA_ERROR_NOT_SUPPORTED);
    return hEvent->stream ? stream_add(hStream, await_event, hEvent, sizeof *hEvent) : CUDA_SUCCESS;
}

/* An event that was never recorded stands for no work. */
CUresult cuEventSynchronize(CUevent hEvent) {
    API(IN_CONTEXT);
    return hEvent->stream ? run_until(hEvent->stream, hEvent->position) : CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent) {
    API(IN_CONTEXT);
    delete_object(hEvent);
    return CUDA_SUCCESS;
}
