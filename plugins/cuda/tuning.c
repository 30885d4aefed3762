#include "tuning.h"

#include "gpu/common.h"

tenon_status tuning_read(const tenon_host *host, bool is_hopper, tuning *chosen,
                         tenon_error *error) {
#define READ(name, least, most, on_hopper, elsewhere, tried)                                       \
    chosen->name = (const int[]){elsewhere, on_hopper}[is_hopper];                                 \
    TRY(read_option(host, #name, least, most, &chosen->name, error));                              \
    list_tunable(chosen->tunables, #name, chosen->name, tried);
    SETTINGS(READ)
    return TENON_OK;
}
