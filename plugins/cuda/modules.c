#include "gpu/blocks.h"
#include "system/system.h"
#include "vendor.h"

/* The build writes the list, with one IMAGE for each file of kernels. */
#define IMAGE(name, path) SYSTEM_EMBED(name##_image, path);
#include IMAGE_LIST
#undef IMAGE

static const struct {
    const char *name, *start;
} images[] = {
#define IMAGE(name, path) {#name, name##_image},
#include IMAGE_LIST
};
_Static_assert(COUNT(images) <= MOST_MODULES, "kernel_set holds them all");

static const attention_kernel mma_shapes[MOST_ATTENTION_SHAPES] = {
#define SHAPE(k, v, r, n)                                                                          \
    {.key_length = (k),                                                                            \
     .value_length = (v),                                                                          \
     .rows = (r),                                                                                  \
     .keys = (n),                                                                                  \
     .threads = ATTENTION_THREADS,                                                                 \
     .shared_bytes = 2 * (((r) + (n)) * (k) + (n) * (v))},
    ATTENTION_SHAPES(SHAPE)
#undef SHAPE
};

static const attention_kernel square_shapes[MOST_ATTENTION_SHAPES] = {
#define SHAPE(k, r, n)                                                                             \
    {.key_length = (k),                                                                            \
     .value_length = (k),                                                                          \
     .rows = (r),                                                                                  \
     .keys = (n),                                                                                  \
     .threads = 2 * (r),                                                                           \
     .shared_bytes = SQUARE_ATTENTION_BYTES(k, r, n)},
    SQUARE_ATTENTION_SHAPES(SHAPE)};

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
    return allow_all_shared_memory(device, *found, error);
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

static tenon_status find_common_kernels(cuda_device *device, tenon_error *error) {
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
            TRY(find_kernel(device, &all->gemv_few[type], "gemv_few", tenon_type(type)->name,
                            error));
        }
    }
    return find_kernel(device, &all->gemm[TENON_TYPE_F32], "gemm", "f32", error);
}

static tenon_status find_matrix_kernels(cuda_device *device, tenon_error *error) {
    kernel_set *all = &device->kernels;
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        if (is_readable(type) && type != TENON_TYPE_F32) {
            TRY(find_kernel(device, &all->gemm[type], all->has_squares ? "square_gemm" : "gemm",
                            tenon_type(type)->name, error));
        }
    }
    char length[16];
    memcpy(all->attention_tensor, all->has_squares ? square_shapes : mma_shapes,
           sizeof all->attention_tensor);
    for (size_t i = 0; i < COUNT(all->attention_tensor) && all->attention_tensor[i].rows; i++) {
        snprintf(length, sizeof length, "%u", all->attention_tensor[i].key_length);
        TRY(find_kernel(device, &all->attention_tensor[i].kernel,
                        all->has_squares ? "square_attention" : "attention_tensor", length, error));
    }
    for (size_t i = 0; i < COUNT(all->attention_few) && !all->has_squares; i++) {
        snprintf(length, sizeof length, "%d", 64 << i);
        TRY(find_kernel(device, &all->attention_few[i], "attention_few", length, error));
    }
    return TENON_OK;
}

typedef enum family { COMMON, MMA, WGMMA, SQUARES } family;

static family family_of_image(const char *name) {
    static const char *const prefixes[] = {
        [MMA] = "mma_", [WGMMA] = "wgmma_", [SQUARES] = "square_"};
    family found = SQUARES;
    while (found != COMMON && strncmp(name, prefixes[found], strlen(prefixes[found])) != 0) {
        found--;
    }
    return found;
}

static tenon_status load_family(cuda_device *device, family wanted, tenon_error *error) {
    kernel_set *all = &device->kernels;
    uint32_t before = all->module_count;
    for (size_t i = 0; i < COUNT(images); i++) {
        if (family_of_image(images[i].name) == wanted) {
            TRY(load_image(device, images[i].start, &all->modules[all->module_count], error));
            all->module_count++;
        }
    }
    return all->module_count > before ? TENON_OK : has_no_code(device, error);
}

tenon_status has_no_code(const cuda_device *device, tenon_error *error) {
    return TENON_FAIL(error, TENON_UNSUPPORTED,
                      "there is no code for %s, which is %s: this build is for %s", device->name,
                      device->architecture, TARGETS);
}

tenon_status modules_load(cuda_device *device, tenon_error *error) {
    TRY(load_family(device, COMMON, error));
    TRY(find_common_kernels(device, error));
    TRY(choose_families(device, device->kernels.convert, error));
    TRY(load_family(device, device->kernels.has_squares ? SQUARES : MMA, error));
    TRY(find_matrix_kernels(device, error));
    /* They have no PTX, so a build for older cards runs without them. */
    tenon_status status = device->is_hopper && device->tuned.wgmma
                              ? load_family(device, WGMMA, error)
                              : TENON_UNSUPPORTED;
    device->tuned.wgmma = status == TENON_OK;
    if (status == TENON_OK) {
        return find_wgmma_kernels(device, error);
    }
    return status == TENON_UNSUPPORTED ? TENON_OK : status;
}

void modules_unload(cuda_device *device) {
    for (uint32_t i = 0; i < device->kernels.module_count; i++) {
        device->driver.cuModuleUnload(device->kernels.modules[i]);
    }
}
