/* Opening the devices that the settings allow. */
#ifndef HOST_DEVICES_H
#define HOST_DEVICES_H

#include "context.h"

/* Why the settings keep a device closed, or with ANY_ORDINAL all of a plugin's; or null. */
const char *reason_to_leave(const struct plugin *plugin, int32_t ordinal);
/* Fills `devices` and `spaces`. */
tenon_status open_devices(tenon_context *context, tenon_error *error);
/* Fails unless each name that is listed or pinned has an open device. */
tenon_status check_selection(const tenon_context *context, tenon_error *error);
/* Closes it if it is open, and opens it. It must hold nothing. */
tenon_status restart_device(struct device *device, tenon_error *error);
void close_devices(tenon_context *context);

#endif
