#include "tuning.h"

#include "gpu/common.h"

tenon_status tuning_read(const tenon_host *host, int capability, tuning *chosen,
                         tenon_error *error) {
    const struct {
        const char *name;
        int *value, least, most, standard;
    } settings[] = {
#define ROW(name, least, most, on_hopper, elsewhere)                                               \
    {#name, &chosen->name, least, most, capability == 90 ? (on_hopper) : (elsewhere)},
        SETTINGS(ROW)};
    for (size_t i = 0; i < COUNT(settings); i++) {
        const char *text = host->option(host, settings[i].name);
        char *end = NULL;
        long value = text ? strtol(text, &end, 10) : settings[i].standard;
        if (text &&
            (end == text || *end || value < settings[i].least || value > settings[i].most)) {
            return TENON_FAIL(error, TENON_INVALID, "the option %s takes %d %s %d, not '%s'",
                              settings[i].name, settings[i].least,
                              settings[i].most == 1 ? "or" : "to", settings[i].most, text);
        }
        *settings[i].value = (int)value;
    }
    return TENON_OK;
}
