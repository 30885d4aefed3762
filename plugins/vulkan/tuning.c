#include "tuning.h"

#include "gpu/common.h"

tenon_status tuning_read(const tenon_host *host, bool is_nvidia, tuning *chosen,
                         tenon_error *error) {
#define READ(name, least, most, on_nvidia, elsewhere, tried)                                       \
    chosen->name = (const int[]){elsewhere, on_nvidia}[is_nvidia];                                 \
    TRY(read_option(host, #name, least, most, &chosen->name, error));                              \
    list_tunable(chosen->tunables, #name, chosen->name, tried);
    SETTINGS(READ)
    return TENON_OK;
}
