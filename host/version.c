#include <tenon/context.h>

uint32_t tenon_abi_version(void) {
    return TENON_ABI_VERSION;
}

const char *tenon_version(void) {
    return PACKAGE_VERSION;
}
