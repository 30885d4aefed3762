/* What a device must keep to beyond one plain run: the rules of its memory, its queues and its
 * segments. They are tried on ordinary cases, so that any plugin meets them on an op that it has.
 */
#ifndef CHECK_DRILLS_H
#define CHECK_DRILLS_H

#include "data.h"

/* `run` has passed with this data. A failure starts with the rule that was broken. */
check_verdict check_drill(const check_data *data, check_execution *run, const check_device *device);

#endif
