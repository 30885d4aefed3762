/* Everything is linked into one module. */
#include "system/system.h"

bool system_own_folder(char folder[PATH_MAX]) {
    *folder = '\0';
    return false;
}

bool system_is_truncated(const char *path, uint64_t file_bytes) {
    (void)path, (void)file_bytes;
    return false;
}

bool system_is_privileged(void) {
    return false;
}
