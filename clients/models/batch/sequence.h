#ifndef BATCH_SEQUENCE_H
#define BATCH_SEQUENCE_H

#include "drafter.h"

struct tenon_sequence {
    engine *engine;
    track track; /* with any drafted tokens after the sequence's own */
    drafter drafter;
    bool is_listed; /* in the call that holds the lock */
};

#endif
