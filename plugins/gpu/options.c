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
