/* Chooses which allocation, or which call to a card, fails on this thread. */
#ifndef TESTS_ENDURANCE_FAULTS_H
#define TESTS_ENDURANCE_FAULTS_H

#include <stdbool.h>
#include <tenon/base.h>

enum fault_site { NOWHERE, ALLOCATIONS, CALLS };

struct fault {
    enum fault_site site;
    tenon_status status;
    bool persists; /* every later one fails too */
    uint64_t nth;  /* from 1 */
};

void fault_arm(struct fault fault);
/* Returns whether it has struck since it was armed. */
bool fault_disarm(void);
/* Counts one allocation or call, and gives the status that it must fail with, or TENON_OK. */
tenon_status fault_at(enum fault_site site);

#endif
