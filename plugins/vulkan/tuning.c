#include "tuning.h"

#include "gpu/common.h"
#include "gpu/options.h"

tenon_status tuning_read(const tenon_host *host, bool is_nvidia, tuning *chosen,
                         tenon_error *error) {
#define READ(name, least, most, on_nvidia, elsewhere)                                              \
    chosen->name = (const int[]){elsewhere, on_nvidia}[is_nvidia];                                 \
    TRY(read_option(host, #name, least, most, &chosen->name, error));
    SETTINGS(READ)
    return TENON_OK;
}
