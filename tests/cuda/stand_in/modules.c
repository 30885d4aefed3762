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

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    static int loaded;
    API(IN_CONTEXT | MAY_FAIL);
    int version;
    CUresult result = find_code(image, &version);
    REQUIRE(result == CUDA_SUCCESS, result);
    *module = new_object(sizeof **module + KERNEL_COUNT * sizeof(struct CUfunc_st));
    (*module)->code_version = version;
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
