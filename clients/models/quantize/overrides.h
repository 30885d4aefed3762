/* The types that a user gives to tensors by name, as PATTERN=TYPE. */
#ifndef QUANTIZE_OVERRIDES_H
#define QUANTIZE_OVERRIDES_H

#include "planned.h"

/* Gives each weight matrix the type of the first rule that matches it. A rule that is malformed or
 * matches none is TENON_INVALID. */
tenon_status override_types(const char *const *rules, uint32_t rule_count, planned_tensor *tensors,
                            uint32_t count, tenon_error *error);

#endif
