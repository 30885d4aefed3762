/* Holding one device to one case. */
#ifndef CHECK_TRIAL_H
#define CHECK_TRIAL_H

#include "data.h"

/* With any verdict but PASSED, `why` holds the reason. */
check_verdict check_try(const check_device *device, const check_device *reference,
                        const check_case *c, uint64_t seed, tenon_error *why);
/* Only asks the device, and passes the case if it would be run. */
check_verdict check_ask(const check_device *device, const check_case *c, tenon_error *why);

#endif
