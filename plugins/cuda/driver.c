#include "vendor.h"

#include <dlfcn.h>

#define TEXT(name) #name

tenon_status driver_open(cuda_driver *driver, tenon_error *error) {
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define ENTRY(name) {TEXT(name), offsetof(cuda_driver, name)},
        DRIVER_FUNCTIONS(ENTRY)};
    /* The driver starts threads that outlive every context. */
    driver->library = dlopen(DRIVER_LIBRARY, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!driver->library) {
        return TENON_FAIL(error, TENON_NOT_FOUND, "no " DRIVER " is installed: %s", dlerror());
    }
    TRY(check_driver(driver, error));
    for (size_t i = 0; i < COUNT(functions); i++) {
        void *function = dlsym(driver->library, functions[i].name);
        if (!function) {
            return TENON_FAIL(error, TENON_NOT_FOUND, "the " DRIVER " lacks %s", functions[i].name);
        }
        memcpy((char *)driver + functions[i].offset, &function, sizeof function);
    }
    tenon_status status = CALL(driver, cuInit(0), "start the " DRIVER, error);
    return status == TENON_DEVICE_FAILED ? TENON_NOT_FOUND : status; /* so no later card is tried */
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
    const char *text = error_text(driver, result);
    tenon_status status = result == CUDA_ERROR_OUT_OF_MEMORY ? TENON_NO_MEMORY
                          : result == CUDA_ERROR_NO_DEVICE   ? TENON_NOT_FOUND
                                                             : TENON_DEVICE_FAILED;
    return TENON_FAIL(error, status, "cannot %s: %s (" INTERFACE " error %d)", action,
                      text ? text : "an unknown fault", (int)result);
}
