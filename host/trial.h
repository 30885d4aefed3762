/* Running tenon-probe, which loads and opens one plugin in a process of its own. */
#ifndef HOST_TRIAL_H
#define HOST_TRIAL_H

#include <stdint.h>
#include <stdio.h>

/* Its arguments: the plugin, and the settings to open it with. */
enum {
    PROBE_NAME = 1,
    PROBE_LIBRARY,
    PROBE_BACKEND,
    PROBE_OPS,
    PROBE_OPTIONS,
    PROBE_ARGUMENT_COUNT
};

/* It writes lines to this descriptor: those of /proc/self/maps, and these, which start with '!'. */
enum { PROBE_DESCRIPTOR = 3 };
#define PROBE_STAGE "!stage "     /* what it is about to do */
#define PROBE_SIGNAL "!signal "   /* it has crashed */
#define PROBE_VERDICT "!verdict " /* a line for the verdict */
#define PROBE_DONE "!done"

enum trial_outcome {
    TRIAL_NOT_RUN, /* the probe did not start, or memory is short */
    TRIAL_LASTING, /* the same would happen again */
    TRIAL_PASSING  /* it ran out of time, or something else ended it */
};

/* Writes the lines of a verdict, with a `fault` if the probe did not finish. It has `seconds` for
 * each stage. */
enum trial_outcome trial_run(char *const *arguments, uint32_t seconds, FILE *verdict);

#endif
