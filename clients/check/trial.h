/* Holding one device to one case. */
#ifndef CHECK_TRIAL_H
#define CHECK_TRIAL_H

#include "execution.h"

typedef enum check_verdict {
    PASSED,
    SKIPPED,
    WRONG, /* a value is */
    BROKEN /* any other failure, after which the process is not to be trusted */
} check_verdict;

/* With any verdict but PASSED, `why` holds the reason. */
check_verdict check_try(const check_device *device, const check_device *reference,
                        const check_case *c, uint64_t seed, tenon_error *why);
/* Only asks the device, and passes the case if it would be run. */
check_verdict check_ask(const check_device *device, const check_case *c, tenon_error *why);

#endif
