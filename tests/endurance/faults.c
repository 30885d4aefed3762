#include "faults.h"

static _Thread_local struct fault armed;
static _Thread_local uint64_t count;

void fault_arm(struct fault fault) {
    armed = fault;
    count = 0;
}

bool fault_disarm(void) {
    armed.site = NOWHERE;
    return count >= armed.nth;
}

tenon_status fault_at(enum fault_site site) {
    if (site != armed.site) {
        return TENON_OK;
    }
    uint64_t nth = ++count;
    return nth == armed.nth || (armed.persists && nth > armed.nth) ? armed.status : TENON_OK;
}
