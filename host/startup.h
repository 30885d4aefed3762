/* Creating and destroying a context. */
#ifndef HOST_STARTUP_H
#define HOST_STARTUP_H

#include "context.h"

/* A context that has its settings and its pool, and no plugins yet. `config` is of this version. */
tenon_status context_begin(const tenon_context_config *config, tenon_context **context,
                           tenon_error *error);

#endif
