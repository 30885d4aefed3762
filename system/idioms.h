/* Two macros that all of Tenon uses. */
#ifndef SYSTEM_IDIOMS_H
#define SYSTEM_IDIOMS_H

#include <tenon/base.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        tenon_status tried = (call);                                                               \
        if (tried != TENON_OK) {                                                                   \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#endif
