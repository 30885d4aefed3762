#include "gpu/options.h"

#include <stdlib.h>

tenon_status read_option(const tenon_host *host, const char *key, int least, int most, int *value,
                         tenon_error *error) {
    const char *text = host->option(host, key);
    char *end = NULL;
    long given = text ? strtol(text, &end, 10) : *value;
    if (text && (end == text || *end || given < least || given > most)) {
        return TENON_FAIL(error, TENON_INVALID, "the option %s takes %d to %d, not '%s'", key,
                          least, most, text);
    }
    *value = (int)given;
    return TENON_OK;
}

void list_tunable(char list[TUNABLES_BYTES], const char *key, int value, const char *tried) {
    size_t used = strlen(list);
    if (*tried) {
        snprintf(list + used, TUNABLES_BYTES - used, "%s%s=%d,%s", used ? " " : "", key, value,
                 tried);
    }
}

void offer_tunables(const char *list, tenon_device_traits *traits) {
    if (traits->size >= sizeof *traits) {
        traits->tunables = list;
    }
}
