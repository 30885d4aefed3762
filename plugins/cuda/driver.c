#include "driver.h"

#include <dlfcn.h>

#define TEXT(name) #name

/* Code from one major release of the toolkit needs a driver of that release or a later one. */
static tenon_status check_version(cuda_driver *driver, tenon_error *error) {
    __typeof__(&cuDriverGetVersion) get_version = dlsym(driver->library, "cuDriverGetVersion");
    int version = 0;
    if (!get_version || get_version(&version) != CUDA_SUCCESS) {
        return TENON_FAIL(error, TENON_NOT_FOUND, "libcuda.so.1 is not a working NVIDIA driver");
    }
    driver->version = version;
    if (version / 1000 < CUDA_VERSION / 1000) {
        return TENON_FAIL(
            error, TENON_NOT_FOUND,
            "the NVIDIA driver is too old: it is for CUDA %d.%d, and this build needs %d.0",
            version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
    }
    return TENON_OK;
}

tenon_status driver_open(cuda_driver *driver, tenon_error *error) {
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define ENTRY(name) {TEXT(name), offsetof(cuda_driver, name)},
        DRIVER_FUNCTIONS(ENTRY)};
    /* The driver starts threads that outlive every context. */
    driver->library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!driver->library) {
        return TENON_FAIL(error, TENON_NOT_FOUND, "no NVIDIA driver is installed: %s", dlerror());
    }
    TRY(check_version(driver, error));
    for (size_t i = 0; i < COUNT(functions); i++) {
        void *function = dlsym(driver->library, functions[i].name);
        if (!function) {
            return TENON_FAIL(error, TENON_NOT_FOUND, "the NVIDIA driver lacks %s",
                              functions[i].name);
        }
        memcpy((char *)driver + functions[i].offset, &function, sizeof function);
    }
    driver->add_graph_edges = dlsym(driver->library, "cuGraphAddDependencies_v2");
    return CALL(driver, cuInit(0), "start the NVIDIA driver", error);
}

void driver_close(cuda_driver *driver) {
    if (driver->library) {
        dlclose(driver->library);
    }
}

tenon_status status_of(const cuda_driver *driver, CUresult result, const char *action,
                       tenon_error *error) {
    if (result == CUDA_SUCCESS) {
        return TENON_OK;
    }
    const char *text = NULL;
    driver->cuGetErrorString(result, &text);
    tenon_status status = result == CUDA_ERROR_OUT_OF_MEMORY ? TENON_NO_MEMORY
                          : result == CUDA_ERROR_NO_DEVICE   ? TENON_NOT_FOUND
                                                             : TENON_DEVICE_FAILED;
    return TENON_FAIL(error, status, "cannot %s: %s (CUDA error %d)", action,
                      text ? text : "an unknown fault", (int)result);
}
