/* The environment variables and their API equivalents, parsed. */
#ifndef HOST_SETTINGS_H
#define HOST_SETTINGS_H

#include "arena.h"
#include "common.h"

#include <tenon/context.h>

enum { MAX_THREADS = 4096, MAX_SETTING_BYTES = 16384, MOST_PROBE_SECONDS = 3600, ANY_ORDINAL = -1 };

/* A plugin or role, or one numbered device of it. */
struct selector {
    struct selector *next;
    const char *text; /* as given, for messages */
    const char *name;
    int32_t ordinal;
    /* In a pin, the op: a number, and for TENON_OP_CUSTOM the name. */
    uint32_t op;
    const char *custom_op;
};

struct option {
    struct option *next;
    const char *owner;
    const char *key;
    const char *value;
    _Atomic bool asked_for;
};

struct settings {
    const char *plugin_path;
    struct selector *listed;
    struct selector *excluded;
    struct selector *pins;
    struct option *options; /* the last given comes first */
    uint32_t threads;       /* 0 if unset */
    uint32_t log_level;
    bool strict;
};

tenon_status settings_read(struct settings *settings, const tenon_context_config *config,
                           struct arena *arena, tenon_error *error);

/* Whether the selector covers a device, or with ANY_ORDINAL some device of the plugin. */
bool selector_matches(const struct selector *selector, const char *plugin, uint32_t role,
                      int32_t ordinal);

/* The option OWNER.key, or null. Marks it as asked for. */
const char *settings_option(const struct settings *settings, const char *owner, const char *key);
/* Leaves `*bytes` alone if the option is not set. */
tenon_status settings_size(const struct settings *settings, const char *owner, const char *key,
                           uint64_t *bytes, tenon_error *error);
/* The same, for a number of threads or CPUs. */
tenon_status settings_count(const struct settings *settings, const char *owner, const char *key,
                            uint32_t *count, tenon_error *error);
/* The same, for one of the host's own that is a number from 0 to `most`. */
tenon_status settings_number(const struct settings *settings, const char *key, uint32_t most,
                             uint32_t *number, tenon_error *error);

#endif
