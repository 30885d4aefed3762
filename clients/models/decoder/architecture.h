/* What tells one architecture from another: a few choices, and the parts that its files hold. */
#ifndef DECODER_ARCHITECTURE_H
#define DECODER_ARCHITECTURE_H

#include <stdbool.h>
#include <tenon/models/gguf.h>

/* A part is a weight, perhaps a bias, and for a matrix perhaps one number that scales its products.
 * The graph uses whichever parts a model has. */
typedef enum decoder_part {
    PART_TOKEN_EMBEDDING,
    PART_POSITION_EMBEDDING,
    PART_ROPE_FACTORS,
    PART_OUTPUT_NORM,
    PART_OUTPUT, /* the token embedding serves if it is absent */

    PART_ATTENTION_NORM,
    PART_QKV, /* the next three in one matrix, and in their place */
    PART_Q,
    PART_K,
    PART_V,
    PART_Q_NORM,
    PART_K_NORM,
    PART_ATTENTION_OUTPUT,
    PART_FFN_NORM,
    PART_GATE, /* with it the activation is SwiGLU, and without it GELU */
    PART_UP,
    PART_DOWN,

    PART_COUNT,
    FIRST_LAYER_PART = PART_ATTENTION_NORM
} decoder_part;

typedef enum decoder_presence { ABSENT, OPTIONAL, REQUIRED } decoder_presence;

typedef struct decoder_architecture {
    const char *name;
    uint32_t norm_op;
    uint32_t rope_pairing; /* unless it has a position embedding */
    bool may_slide;        /* one attention window may apply to every layer */
    struct {
        decoder_presence weight, bias;
    } parts[PART_COUNT];
} decoder_architecture;

/* The static description of the file's architecture. */
tenon_status decoder_find_architecture(const tenon_gguf *gguf,
                                       const decoder_architecture **architecture,
                                       tenon_error *error);

/* GGUF's name for a part, such as "attn_q". */
const char *decoder_part_name(decoder_part part);

static inline bool decoder_uses_rope(const decoder_architecture *architecture) {
    return architecture->parts[PART_POSITION_EMBEDDING].weight == ABSENT;
}

#endif
