/* The driver itself, its cards and their contexts. */
#include "driver.h"

#include <pthread.h>
#include <stdio.h>

struct stand_in stand_in = {.cards = 1,
                            .capability = NEWEST_TARGET,
                            .multiprocessors = 132,
                            .megabytes = 8192,
                            .driver = CUDA_VERSION};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_started;
static struct CUctx_st contexts[MOST_CARDS];
static _Thread_local CUcontext pushed[8];
static _Thread_local int depth;

__attribute__((constructor)) static void read_settings(void) {
    char *const names[] = {"cards",  "capability", "multiprocessors", "megabytes",
                           "driver", "integrated", "wrong_wgmma",     NULL};
    int64_t *fields[] = {&stand_in.cards,      &stand_in.capability, &stand_in.multiprocessors,
                         &stand_in.megabytes,  &stand_in.driver,     &stand_in.integrated,
                         &stand_in.wrong_wgmma};
    const char *given = getenv("TENON_STAND_IN");
    char text[256], *rest = text, *value;
    snprintf(text, sizeof text, "%s", given ? given : "");
    while (*rest) {
        int field = getsubopt(&rest, names, &value);
        if (field < 0 || !value) {
            fprintf(stderr, "stand-in: TENON_STAND_IN=%s is wrong\n", given);
            abort();
        }
        *fields[field] = strtoll(value, NULL, 0);
    }
}

CUresult begin_call(int needs) {
    pthread_mutex_lock(&lock);
    REQUIRE(is_started || needs % MAY_FAIL == ANY_TIME, CUDA_ERROR_NOT_INITIALIZED);
    REQUIRE(current_context() || needs % MAY_FAIL != IN_CONTEXT, CUDA_ERROR_INVALID_CONTEXT);
    REQUIRE(needs < MAY_FAIL || ++stand_in.calls != stand_in.failing_call,
            CUDA_ERROR_OUT_OF_MEMORY);
    return CUDA_SUCCESS;
}

void end_call(const CUresult *begun) {
    (void)begun;
    pthread_mutex_unlock(&lock);
}

void *new_object(size_t bytes) {
    void *object = calloc(1, bytes);
    if (!object) {
        abort();
    }
    stand_in.live_objects++;
    return object;
}

void delete_object(void *object) {
    stand_in.live_objects--;
    free(object);
}

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = (int)stand_in.driver;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
    *pStr = error == CUDA_ERROR_OUT_OF_MEMORY     ? "out of memory"
            : error == CUDA_ERROR_NO_DEVICE       ? "no CUDA-capable device is detected"
            : error == CUDA_ERROR_ILLEGAL_ADDRESS ? "an illegal memory access was encountered"
                                                  : NULL;
    return *pStr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuInit(unsigned Flags) {
    API(ANY_TIME | MAY_FAIL);
    REQUIRE(Flags == 0 && stand_in.cards <= MOST_CARDS, CUDA_ERROR_INVALID_VALUE);
    is_started = stand_in.cards > 0;
    return is_started ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGetCount(int *count) {
    API(AFTER_INIT);
    *count = (int)stand_in.cards;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    API(AFTER_INIT);
    REQUIRE(ordinal >= 0 && ordinal < stand_in.cards, CUDA_ERROR_INVALID_DEVICE);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
    API(AFTER_INIT);
    snprintf(name, len, "stand-in %d", dev);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev) {
    API(AFTER_INIT);
    memset(uuid, 1 + dev, sizeof *uuid);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    API(AFTER_INIT);
    const int64_t facts[][2] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, stand_in.capability / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, stand_in.capability % 10},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, stand_in.multiprocessors},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, shared_bytes_of_card()},
        {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1500000},
        {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 7000000},
        {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 256},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 4 << 20},
        {CU_DEVICE_ATTRIBUTE_INTEGRATED, stand_in.integrated}};
    for (size_t i = 0; i < sizeof facts / sizeof *facts && dev < stand_in.cards; i++) {
        if (facts[i][0] == attrib) {
            *pi = (int)facts[i][1];
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    API(AFTER_INIT | MAY_FAIL);
    *pctx = &contexts[dev];
    contexts[dev].references++;
    stand_in.live_objects++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
    API(AFTER_INIT);
    REQUIRE(contexts[dev].references > 0, CUDA_ERROR_INVALID_CONTEXT);
    contexts[dev].references--;
    stand_in.live_objects--;
    return CUDA_SUCCESS;
}

CUcontext current_context(void) {
    return depth ? pushed[depth - 1] : NULL;
}

CUcontext context_of(int card) {
    return &contexts[card];
}

void set_context(CUcontext context) {
    pushed[0] = context;
    depth = context != NULL;
}

int stand_in_context_depth(void) {
    return depth;
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
    API(AFTER_INIT);
    REQUIRE(ctx && ctx->references > 0 && depth < 8, CUDA_ERROR_INVALID_CONTEXT);
    pushed[depth++] = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx) {
    API(IN_CONTEXT);
    *pctx = pushed[--depth];
    return CUDA_SUCCESS;
}
