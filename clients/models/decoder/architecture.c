#include "architecture.h"

#include <tenon/ops.h>

/* clang-format off */
#define LLAMA_FAMILY_PARTS \
    [PART_TOKEN_EMBEDDING] = {.weight = REQUIRED}, \
    [PART_OUTPUT_NORM] = {.weight = REQUIRED}, \
    [PART_OUTPUT] = {OPTIONAL, OPTIONAL}, \
    [PART_ATTENTION_NORM] = {.weight = REQUIRED}, \
    [PART_QKV] = {OPTIONAL, OPTIONAL}, \
    [PART_Q] = {REQUIRED, OPTIONAL}, \
    [PART_K] = {REQUIRED, OPTIONAL}, \
    [PART_V] = {REQUIRED, OPTIONAL}, \
    [PART_ATTENTION_OUTPUT] = {REQUIRED, OPTIONAL}, \
    [PART_FFN_NORM] = {.weight = REQUIRED}, \
    [PART_GATE] = {REQUIRED, OPTIONAL}, \
    [PART_UP] = {REQUIRED, OPTIONAL}, \
    [PART_DOWN] = {REQUIRED, OPTIONAL}

static const decoder_architecture architectures[] = {
    {
        .name = "llama",
        .norm_op = TENON_OP_RMS_NORM,
        .rope_pairing = TENON_ROPE_ADJACENT,
        .may_slide = true,
        .parts = {LLAMA_FAMILY_PARTS, [PART_ROPE_FACTORS] = {.weight = OPTIONAL}},
    },
    {
        .name = "qwen2",
        .norm_op = TENON_OP_RMS_NORM,
        .rope_pairing = TENON_ROPE_HALVES,
        .parts = {LLAMA_FAMILY_PARTS},
    },
    {
        .name = "qwen3",
        .norm_op = TENON_OP_RMS_NORM,
        .rope_pairing = TENON_ROPE_HALVES,
        .parts = {LLAMA_FAMILY_PARTS, [PART_Q_NORM] = {.weight = REQUIRED},
                  [PART_K_NORM] = {.weight = REQUIRED}},
    },
    {
        .name = "gpt2",
        .norm_op = TENON_OP_NORM,
        .parts = {
            [PART_TOKEN_EMBEDDING] = {.weight = REQUIRED},
            [PART_POSITION_EMBEDDING] = {.weight = REQUIRED},
            [PART_OUTPUT_NORM] = {REQUIRED, REQUIRED},
            [PART_OUTPUT] = {.weight = OPTIONAL},
            [PART_ATTENTION_NORM] = {REQUIRED, REQUIRED},
            [PART_QKV] = {REQUIRED, REQUIRED},
            [PART_ATTENTION_OUTPUT] = {REQUIRED, REQUIRED},
            [PART_FFN_NORM] = {REQUIRED, REQUIRED},
            [PART_UP] = {REQUIRED, REQUIRED},
            [PART_DOWN] = {REQUIRED, REQUIRED},
        },
    },
};
/* clang-format on */

const char *decoder_part_name(decoder_part part) {
    static const char *const names[PART_COUNT] = {
        [PART_TOKEN_EMBEDDING] = "token_embd",
        [PART_POSITION_EMBEDDING] = "position_embd",
        [PART_ROPE_FACTORS] = "rope_freqs",
        [PART_OUTPUT_NORM] = "output_norm",
        [PART_OUTPUT] = "output",
        [PART_ATTENTION_NORM] = "attn_norm",
        [PART_QKV] = "attn_qkv",
        [PART_Q] = "attn_q",
        [PART_K] = "attn_k",
        [PART_V] = "attn_v",
        [PART_Q_NORM] = "attn_q_norm",
        [PART_K_NORM] = "attn_k_norm",
        [PART_ATTENTION_OUTPUT] = "attn_output",
        [PART_FFN_NORM] = "ffn_norm",
        [PART_GATE] = "ffn_gate",
        [PART_UP] = "ffn_up",
        [PART_DOWN] = "ffn_down",
    };
    return names[part];
}

/* What a GGUF file that is no language model is instead, or null. */
static const char *other_kind(const tenon_gguf *gguf) {
    const char *kind = "";
    const char *architecture = "";
    tenon_gguf_get_string(gguf, "general.type", &kind, NULL);
    tenon_gguf_get_string(gguf, "general.architecture", &architecture, NULL);
    if (strcmp(kind, "mmproj") == 0 || strcmp(architecture, "clip") == 0) {
        return "an mmproj file (an image or audio encoder)";
    }
    if (strcmp(kind, "adapter") == 0) {
        return "a LoRA adapter";
    }
    if (strcmp(kind, "imatrix") == 0) {
        return "an importance matrix";
    }
    if (tenon_gguf_describe(gguf)->tensor_count == 0) {
        return "a vocabulary or metadata with no tensors";
    }
    return NULL;
}

tenon_status decoder_find_architecture(const tenon_gguf *gguf,
                                       const decoder_architecture **architecture,
                                       tenon_error *error) {
    const char *path = tenon_gguf_describe(gguf)->path;
    const char *kind = other_kind(gguf);
    if (kind) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is %s, not a language model", path, kind);
    }
    const char *name;
    if (tenon_gguf_get_string(gguf, "general.architecture", &name, error) != TENON_OK) {
        return TENON_BAD_FILE;
    }
    char known[128] = "";
    for (size_t i = 0; i < sizeof architectures / sizeof *architectures; i++) {
        if (strcmp(name, architectures[i].name) == 0) {
            *architecture = &architectures[i];
            return TENON_OK;
        }
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", architectures[i].name);
    }
    return TENON_FAIL(error, TENON_UNSUPPORTED, "%s: unknown architecture '%.64s'; Tenon runs %s",
                      path, name, known);
}
