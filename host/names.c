/* The library's version, and the names of roles and types. */
#include <strings.h>
#include <tenon/context.h>

uint32_t tenon_abi_version(void) {
    return TENON_ABI_VERSION;
}

const char *tenon_version(void) {
    return PACKAGE_VERSION;
}

const char *tenon_role_name(uint32_t role) {
    static const char *const names[] = {[TENON_ROLE_CPU] = "cpu",
                                        [TENON_ROLE_ACCELERATOR] = "accelerator",
                                        [TENON_ROLE_REFERENCE] = "reference"};
    return role <= TENON_ROLE_REFERENCE ? names[role] : NULL;
}

tenon_status tenon_type_from_name(const char *name, uint32_t *type) {
    for (uint32_t number = 0; number < TENON_TYPE_LIMIT; number++) {
        const tenon_type_info *info = tenon_type(number);
        if (info && strcasecmp(name, info->name) == 0) {
            *type = number;
            return TENON_OK;
        }
    }
    return TENON_NOT_FOUND;
}
