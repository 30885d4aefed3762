/* A model's settings, and the GGUF metadata that says them. */
#ifndef ARCHITECTURES_METADATA_H
#define ARCHITECTURES_METADATA_H

#include "architecture.h"

/* Settings are made in three steps, and whoever makes them fills in what it knows between them. */

/* Only what the architecture fixes. */
void settings_start(const architecture *kind, model_settings *s);
/* Gives every layer the usual sizes, and a kind by the period. */
void settings_spread(const architecture *kind, int64_t period, model_settings *s);
/* Derives the rest. Returns null, or a sentence on how the settings contradict each other. */
const char *settings_settle(const architecture *kind, model_settings *s);

static inline void *setting_field(const model_settings *s, const setting_row *row) {
    return (char *)s + row->field;
}

typedef struct key_name {
    char text[TENON_GGUF_MAX_NAME + 1];
} key_name;

/* A key in full. */
key_name metadata_key(const architecture *kind, const char *key);
/* The keys of the norms' epsilon, and of the list of the layers that are of the other kind. */
const char *epsilon_key(const architecture *kind);
const char *layer_list_key(const architecture *kind);

/* Refuses any key of the architecture that would go unused. */
tenon_status read_model_settings(const architecture *kind, const tenon_gguf *gguf,
                                 model_settings *s, tenon_error *error);
/* Everything but RoPE's scaling. */
void settings_write(const architecture *kind, const model_settings *s, tenon_gguf_writer *writer);

#endif
