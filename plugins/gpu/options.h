#ifndef GPU_OPTIONS_H
#define GPU_OPTIONS_H

#include <tenon/plugin.h>

/* An option that is a whole number. If it is not given, `*value` stays as it is. */
tenon_status read_option(const tenon_host *host, const char *key, int least, int most, int *value,
                         tenon_error *error);

#endif
