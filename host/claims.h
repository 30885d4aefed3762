/* Claims: the runs of nodes that a device would take as one. */
#ifndef HOST_CLAIMS_H
#define HOST_CLAIMS_H

#include "survey.h"

struct claim {
    tenon_bid bid;
    uint64_t inner;        /* a bit for each node whose result may stay unwritten */
    uint32_t first, count; /* among the survey's nodes */
    uint32_t device;
    struct claim *next;
    struct surveyed_node *members[];
};

/* Reorders the survey's nodes so that those of each claim are consecutive, and puts the claim in
 * their offers. One device's claims never overlap. Needs the storage lock. */
tenon_status find_claims(struct survey *survey);
/* Takes it out of its nodes' offers. */
void withdraw_claim(const struct claim *claim);

#endif
