#include "device.h"

#include "gpu/blocks.h"
#include "system/system.h"

/* The build writes images.inc, with one IMAGE for each file of kernels. Those for wgmma come last.
 */
#define IMAGE(name, path) SYSTEM_EMBED(name##_image, path);
#include "images.inc"
#undef IMAGE

static const struct {
    const char *name, *start;
} images[] = {
#define IMAGE(name, path) {#name, name##_image},
#include "images.inc"
};
_Static_assert(COUNT(images) <= MOST_MODULES, "kernel_set holds them all");

const struct attention_shape attention_shapes[] = {
#define SHAPE(...) {__VA_ARGS__},
    ATTENTION_SHAPES(SHAPE)};

/* Finds FAMILY or FAMILY_VARIANT in whichever module has it, and allows it all shared memory. */
static tenon_status find_kernel(cuda_device *device, CUfunction *found, const char *family,
                                const char *variant, tenon_error *error) {
    const cuda_driver *driver = &device->driver;
    char name[64];
    snprintf(name, sizeof name, "%s%s%s", family, *variant ? "_" : "", variant);
    CUresult result = CUDA_ERROR_NOT_FOUND;
    for (uint32_t i = 0; i < device->kernels.module_count && result == CUDA_ERROR_NOT_FOUND; i++) {
        result = driver->cuModuleGetFunction(found, device->kernels.modules[i], name);
    }
    TRY(status_of(driver, result, "load a kernel", error));
    return CALL(driver,
                cuFuncSetAttribute(*found, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   device->shared_bytes),
                "load a kernel", error);
}

/* The widest tile leaves no registers to decode blocks, nor shared memory for bf16's two terms. */
static tenon_status find_wgmma_kernels(cuda_device *device, tenon_error *error) {
    static const char *const families[WGMMA_WIDTHS] = {"wgmma_64", "wgmma_128", "wgmma_256"};
    kernel_set *all = &device->kernels;
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        int widths = type == TENON_TYPE_F16 || type == TENON_TYPE_F8_E4M3 ? 3
                     : is_readable(type) && type != TENON_TYPE_F32        ? 2
                                                                          : 0;
        for (int i = 0; i < widths; i++) {
            TRY(find_kernel(device, &all->wgmma_gemm[i][type], families[i], tenon_type(type)->name,
                            error));
        }
    }
    TRY(find_kernel(device, &all->wgmma_columns, "wgmma_columns", "", error));
    TRY(find_kernel(device, &all->wgmma_attention[0], "wgmma_attention", "64", error));
    return find_kernel(device, &all->wgmma_attention[1], "wgmma_attention", "128", error);
}

static tenon_status find_kernels(cuda_device *device, tenon_error *error) {
    kernel_set *all = &device->kernels;
    const struct {
        CUfunction *found;
        const char *name;
    } singles[] = {
#define SINGLE(name) {&all->name, #name},
        SINGLE_KERNELS(SINGLE)};
    for (size_t i = 0; i < COUNT(singles); i++) {
        TRY(find_kernel(device, singles[i].found, singles[i].name, "", error));
    }
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        if (is_readable(type)) {
            const char *name = tenon_type(type)->name;
            TRY(find_kernel(device, &all->gemv_few[type], "gemv_few", name, error));
            TRY(find_kernel(device, &all->gemm[type], "gemm", name, error));
        }
    }
    for (size_t i = 0; i < COUNT(attention_shapes); i++) {
        char length[16];
        snprintf(length, sizeof length, "%u", attention_shapes[i].key_length);
        TRY(find_kernel(device, &all->attention_tensor[i], "attention_tensor", length, error));
    }
    TRY(all->has_wgmma ? find_wgmma_kernels(device, error) : TENON_OK);
    return CALL(&device->driver,
                cuFuncGetAttribute(&all->code_version, CU_FUNC_ATTRIBUTE_PTX_VERSION, all->convert),
                "load a kernel", error);
}

tenon_status modules_load(cuda_device *device, tenon_error *error) {
    kernel_set *all = &device->kernels;
    for (; all->module_count < COUNT(images); all->module_count++) {
        bool is_wgmma = strncmp(images[all->module_count].name, "wgmma", 5) == 0;
        CUresult result = is_wgmma && (device->capability != 90 || !device->tuned.wgmma)
                              ? CUDA_ERROR_NO_BINARY_FOR_GPU
                              : device->driver.cuModuleLoadData(&all->modules[all->module_count],
                                                                images[all->module_count].start);
        all->has_wgmma = is_wgmma && result == CUDA_SUCCESS;
        if (is_wgmma && result == CUDA_ERROR_NO_BINARY_FOR_GPU) { /* they have no PTX */
            break;
        }
        if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) {
            return TENON_FAIL(error, TENON_UNSUPPORTED,
                              "there is no code for %s, which is sm_%d: this build is for %s",
                              device->name, device->capability, CUDA_TARGETS);
        }
        if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
            return TENON_FAIL(error, TENON_UNSUPPORTED,
                              "the NVIDIA driver is too old to compile code for %s: that needs one "
                              "for CUDA %d.%d",
                              device->name, CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
        }
        TRY(status_of(&device->driver, result, "load the kernels", error));
    }
    return find_kernels(device, error);
}

void modules_unload(cuda_device *device) {
    for (uint32_t i = 0; i < device->kernels.module_count; i++) {
        device->driver.cuModuleUnload(device->kernels.modules[i]);
    }
}
