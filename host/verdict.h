/* What came of trying a plugin in another process, remembered until something that it used changes.
 */
#ifndef HOST_VERDICT_H
#define HOST_VERDICT_H

#include "context.h"
#include "manifest.h"

/* Its strings are in the context's arena. With nothing known it is all zeros. */
struct verdict {
    uint32_t role; /* 0 if the handshake failed */
    const char *description;
    const char *fault; /* how it crashed or hung */
    const char *idle;  /* why it has no device, if all that it has are unwanted software */
};

/* `probe` is the path of tenon-probe; `manifest` may be all zeros. */
void find_verdict(const struct plugin *plugin, const struct manifest *manifest, const char *probe,
                  struct verdict *verdict);

#endif
