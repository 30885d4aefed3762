#include "device.h"

#include "gpu/blocks.h"

/* The build writes images.inc, with one IMAGE for each file of kernels. */
#define IMAGE(name, path)                                                                          \
    extern const char name##_image[] __attribute__((visibility("hidden")));                        \
    __asm__(".pushsection .rodata\n.balign 16\n" #name "_image: .incbin \"" path "\"\n."           \
            "popsection");
#include "images.inc"
#undef IMAGE

static const char *const images[] = {
#define IMAGE(name, path) name##_image,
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
            TRY(find_kernel(device, &all->gemv_one[type], "gemv_one", name, error));
            TRY(find_kernel(device, &all->gemv_few[type], "gemv_few", name, error));
            TRY(find_kernel(device, &all->gemm[type], "gemm", name, error));
        }
    }
    for (size_t i = 0; i < COUNT(attention_shapes); i++) {
        char length[16];
        snprintf(length, sizeof length, "%u", attention_shapes[i].key_length);
        TRY(find_kernel(device, &all->attention_tensor[i], "attention_tensor", length, error));
    }
    return CALL(&device->driver,
                cuFuncGetAttribute(&all->code_version, CU_FUNC_ATTRIBUTE_PTX_VERSION, all->convert),
                "load a kernel", error);
}

tenon_status modules_load(cuda_device *device, tenon_error *error) {
    kernel_set *all = &device->kernels;
    for (; all->module_count < COUNT(images); all->module_count++) {
        CUresult result = device->driver.cuModuleLoadData(&all->modules[all->module_count],
                                                          images[all->module_count]);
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
