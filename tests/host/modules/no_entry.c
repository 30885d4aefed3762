/* A shared library that is not a plugin. */
#include <tenon/base.h>

TENON_API int driver_version(void);

int driver_version(void) {
    return 1;
}
