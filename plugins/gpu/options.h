#ifndef GPU_OPTIONS_H
#define GPU_OPTIONS_H

#include <tenon/plugin.h>

/* An option that is a whole number. If it is not given, `*value` stays as it is. */
tenon_status read_option(const tenon_host *host, const char *key, int least, int most, int *value,
                         tenon_error *error);

enum { TUNABLES_BYTES = 512 };

/* Adds an option to a list for the traits, unless no values are to be tried. */
void list_tunable(char list[TUNABLES_BYTES], const char *key, int value, const char *tried);
/* Puts the list in the traits, if the host's have room for it. */
void offer_tunables(const char *list, tenon_device_traits *traits);

#endif
