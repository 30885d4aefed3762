/* Says what a program's stores must hold, by running its nodes one at a time on plain memory, with
 * no host, fusion or threads.
 *
 * Every node is run by the reference. One that the plan gave to the CPU's kernels is run by those
 * too, on the same inputs: it must be near the reference's result, and is then taken instead. So
 * rounding never builds up, and the whole graph's results must match to the bit. */
#ifndef TESTS_ENDURANCE_JUDGE_H
#define TESTS_ENDURANCE_JUDGE_H

#include "program.h"

enum method { BY_REFERENCE, BY_CPU, BY_CPU_PACKED /* which may sum in another order */ };

/* Updates each store's `judged` bytes. `places` are the roots' in this run. */
tenon_status judge_node(const struct program *program, const struct instruction *node,
                        const struct place *places, enum method method, tenon_error *error);

#endif
