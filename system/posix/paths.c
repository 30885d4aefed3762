#include "system/system.h"

bool system_is_absolute(const char *path) {
    return *path == '/';
}

const char *system_cache_root(const char **ending) {
    const char *cache = getenv("XDG_CACHE_HOME");
    bool in_home = !cache || *cache != '/';
    const char *root = in_home ? getenv("HOME") : cache;
    *ending = in_home ? "/.cache" : "";
    return root && *root == '/' && !system_is_privileged() ? root : NULL;
}
