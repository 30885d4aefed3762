/* Modules. The real image decides whether there is code for the card, and which; the kernels that
 * run are the ones compiled into this library. */
#include "launch.h"

extern stand_in_kernel *__start_stand_in_kernels[], *__stop_stand_in_kernels[];
#define KERNELS __start_stand_in_kernels
#define KERNEL_COUNT (__stop_stand_in_kernels - __start_stand_in_kernels)

struct CUmod_st {
    int code_version, parity;
    struct CUfunc_st functions[];
};

/* As nvcc writes them. */
struct fatbin {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t bytes;
};

struct fatbin_entry {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t bytes;
    uint32_t unread[3], capability;
};

enum { PTX = 1, CUBIN = 2 };

/* A cubin runs on later cards of its major version, and PTX on any later card. */
static int best_code(const struct fatbin *image, int kind) {
    const char *at = (const char *)image + image->header_bytes, *end = at + image->bytes;
    int best = 0;
    for (struct fatbin_entry entry; at < end; at += entry.header_bytes + entry.bytes) {
        memcpy(&entry, at, sizeof entry);
        int own = (int)entry.capability;
        if (entry.kind == kind && own <= stand_in.capability && own > best &&
            (kind == PTX || own / 10 == stand_in.capability / 10)) {
            best = own;
        }
    }
    return best;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    static int loaded;
    API(IN_CONTEXT | MAY_FAIL);
    REQUIRE(((const struct fatbin *)image)->magic == 0xba55ed50, CUDA_ERROR_INVALID_IMAGE);
    int cubin = best_code(image, CUBIN), ptx = best_code(image, PTX);
    REQUIRE(cubin || ptx, CUDA_ERROR_NO_BINARY_FOR_GPU);
    REQUIRE(cubin || stand_in.driver >= CUDA_VERSION, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    *module = new_object(sizeof **module + KERNEL_COUNT * sizeof(struct CUfunc_st));
    (*module)->code_version = cubin ? cubin : ptx;
    (*module)->parity = loaded++ % 2;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod) {
    API(IN_CONTEXT);
    delete_object(hmod);
    return CUDA_SUCCESS;
}

/* The images' names are compressed, so each module is said to have every other kernel. */
CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    API(IN_CONTEXT);
    for (ptrdiff_t i = hmod->parity; i < KERNEL_COUNT; i += 2) {
        if (strcmp(KERNELS[i]->name, name) == 0) {
            *hfunc = &hmod->functions[i];
            **hfunc =
                (struct CUfunc_st){KERNELS[i], current_context(), hmod->code_version, 48 << 10};
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc) {
    API(IN_CONTEXT | MAY_FAIL);
    REQUIRE(attrib == CU_FUNC_ATTRIBUTE_PTX_VERSION, CUDA_ERROR_NOT_SUPPORTED);
    *pi = hfunc->code_version;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
    API(IN_CONTEXT);
    REQUIRE(attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CUDA_ERROR_NOT_SUPPORTED);
    REQUIRE(value <= shared_bytes_of_card(), CUDA_ERROR_INVALID_VALUE);
    hfunc->shared_limit = value;
    return CUDA_SUCCESS;
}

int64_t stand_in_runs(const char *prefix) {
    int64_t runs = 0;
    for (ptrdiff_t i = 0; i < KERNEL_COUNT; i++) {
        runs += strncmp(KERNELS[i]->name, prefix, strlen(prefix)) == 0 ? KERNELS[i]->runs : 0;
    }
    return runs;
}
