/* What an architecture's file defines: its settings, its tensors, and its layer made of blocks. */
#ifndef ARCHITECTURES_ARCHITECTURE_H
#define ARCHITECTURES_ARCHITECTURE_H

#include "blocks/blocks.h"
#include "support/fields.h"
#include "tensors.h"

#include <math.h>
#include <stddef.h>

typedef enum setting_kind {
    SETTING_SIZE,   /* required, and at least 1 */
    SETTING_AMOUNT, /* a size that may be 0 or absent */
    SETTING_REAL,   /* likewise */
    SETTING_NEUTRAL /* not read, since it changes nothing at this value */
} setting_kind;

/* A setting beyond those that every architecture has. */
typedef struct setting_row {
    const char *key;      /* in GGUF, after "ARCHITECTURE."; null ends a table */
    const char *hub_keys; /* in config.json: alternatives between spaces; may be null */
    setting_kind kind;
    size_t field;   /* in model_settings */
    double neutral; /* NaN for any value */
} setting_row;

/* clang-format off */
#define SIZE(member, key, hub_keys) {key, hub_keys, SETTING_SIZE, offsetof(model_settings, member), 0}
#define AMOUNT(member, key, hub_keys) {key, hub_keys, SETTING_AMOUNT, offsetof(model_settings, member), 0}
#define REAL(member, key, hub_keys) {key, hub_keys, SETTING_REAL, offsetof(model_settings, member), 0}
#define NEUTRAL(key, value) {key, NULL, SETTING_NEUTRAL, 0, value}
/* clang-format on */

#define JSON(...) #__VA_ARGS__

/* One kind of Hugging Face checkpoint. A string that lists names has spaces between them. */
typedef struct hub_form {
    const char *model_types; /* null for no form */
    const char *classes;
    const char *defaults; /* JSON: what transformers takes for a setting that is absent */
    const char *fixed; /* JSON: for settings that GGUF cannot carry, arrays of the allowed values */
    const char *prefixes; /* of tensors' names, which may also have none; null for the usual ones */
    const char *layers;   /* what comes before a layer's number; null for "layers." */
    const char *ignored;  /* patterns of tensors that the text model does not read; may be null */
    uint32_t biases, optional_biases; /* the second by attention_bias and mlp_bias */
    bool has_window;                  /* it obeys sliding_window */
    /* May be null. Takes what the tables cannot, after them. */
    void (*take)(fields *config, model_settings *s);
} hub_form;

typedef enum position_kind { LEARNED_POSITIONS, ROPE_ADJACENT, ROPE_HALVES } position_kind;

typedef struct architecture {
    const char *name;
    uint32_t norm_op;
    position_kind positions;
    bool is_encoder;
    bool has_window_rope; /* window layers have their own base, and no scaling */
    bool has_exact_yarn;  /* unless the file says otherwise */
    /* Unless the file lists the layers' kinds, the last of each period has full attention, and the
     * others are of this kind. A period of 0 makes them all so. */
    layer_kind other_kind;
    uint32_t period;

    const setting_row *settings;       /* may be null */
    void (*settle)(model_settings *s); /* may be null; derives constants from the settings */
    const tensor_row *model_tensors, *layer_tensors;
    hub_form hubs[2];

    tenon_tensor *(*embed)(builder *b);
    tenon_tensor *(*layer)(const builder *b, tenon_tensor *x);
} architecture;

/* Ends with a null. */
extern const architecture *const architectures[];
/* Null if there is none. */
const architecture *find_architecture(const char *name);

#endif
