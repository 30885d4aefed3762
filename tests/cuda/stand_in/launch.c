#include "launch.h"

#include <stdio.h>

CUresult describe_launch(kernel_launch *launch, const CUDA_KERNEL_NODE_PARAMS *given) {
    CUfunction function = given->func;
    REQUIRE(function && function->context == current_context(), CUDA_ERROR_INVALID_HANDLE);
    /* The kernels read x alone, so more in y or z would repeat their work. */
    REQUIRE(given->gridDimY == 1 && given->gridDimZ == 1 && given->blockDimY == 1 &&
                given->blockDimZ == 1,
            CUDA_ERROR_NOT_SUPPORTED);
    REQUIRE(given->gridDimX >= 1 && given->gridDimX <= INT32_MAX && given->blockDimX >= 1 &&
                given->blockDimX <= MOST_BLOCK_THREADS,
            CUDA_ERROR_INVALID_VALUE);
    REQUIRE(given->sharedMemBytes <= (unsigned)function->shared_limit, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(given->blockDimX <= function->kernel->most_threads, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    REQUIRE(given->kernelParams && !given->extra &&
                function->kernel->parameter_bytes <= sizeof launch->parameters,
            CUDA_ERROR_INVALID_VALUE);
    *launch =
        (kernel_launch){*function, given->gridDimX, given->blockDimX, given->sharedMemBytes, {0}};
    memcpy(launch->parameters, given->kernelParams[0], function->kernel->parameter_bytes);
    for (size_t i = 0; stand_in.cards > 1 && i < function->kernel->parameter_bytes / 8; i++) {
        CUcontext owner = owner_of(launch->parameters[i], 1);
        REQUIRE(!owner || owner == function->context, CUDA_ERROR_ILLEGAL_ADDRESS);
    }
    return CUDA_SUCCESS;
}

/* TENON_STAND_IN_LOG names a file to which the kernel's name is added at each launch. */
static void count_run(stand_in_kernel *kernel) {
    kernel->runs++;
    const char *path = getenv("TENON_STAND_IN_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s\n", kernel->name);
        fclose(log);
    }
}

/* The order of blocks, warps and lanes alternates, between launches and between blocks. */
void run_launch(const void *work) {
    const kernel_launch *launch = work;
    stand_in_kernel *kernel = launch->function.kernel;
    void *shared;
    if (posix_memalign(&shared, 1024, launch->shared_bytes + !launch->shared_bytes) != 0) {
        abort();
    }
    count_run(kernel);
    running = (struct running){.block_size = {launch->threads},
                               {launch->blocks},
                               launch->function.code_version,
                               shared,
                               launch->shared_bytes,
                               kernel};
    for (uint32_t i = 0; i < launch->blocks; i++) {
        running.block.x = kernel->runs % 2 ? launch->blocks - 1 - i : i;
        memset(shared, 0xff, launch->shared_bytes);
        run_block(launch->parameters, (kernel->runs / 2 + i) % 2);
    }
    free(shared);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams,
                          void **extra) {
    API(IN_CONTEXT | MAY_FAIL);
    kernel_launch launch;
    CUresult result = describe_launch(
        &launch, &(CUDA_KERNEL_NODE_PARAMS){f, config->gridDimX, config->gridDimY, config->gridDimZ,
                                            config->blockDimX, config->blockDimY, config->blockDimZ,
                                            config->sharedMemBytes, kernelParams, .extra = extra});
    REQUIRE(result == CUDA_SUCCESS, result);
    for (unsigned i = 0; i < config->numAttrs; i++) { /* older code would not wait */
        REQUIRE(config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
                    f->code_version >= 90,
                CUDA_ERROR_NOT_SUPPORTED);
    }
    stand_in.launches++;
    return stream_add(config->hStream, run_launch, &launch, sizeof launch);
}
