/* Without flash attention, ggml's programs write attention as a product, a softmax and a product.
 * Where nothing else reads the scores, those become one node. */
#ifndef GGML_ADAPTER_UNFUSED_H
#define GGML_ADAPTER_UNFUSED_H

#include "rule.h"
#include "survey.h"

enum { UNFUSED_SOURCES = 5 };

typedef struct unfused_attention {
    size_t last; /* the index of the second product */
    const ggml_tensor *result;
    const ggml_tensor *sources[UNFUSED_SOURCES]; /* q, k, the transpose of v, mask? and sinks? */
    tenon_attention_params params;
    bool copies_values; /* only the CPU plugins read transposed values at full speed */
} unfused_attention;

/* Whether such nodes start at the survey's node `first`, and a device runs them as one. */
bool find_unfused_attention(const tenon_context *context, const survey *s, size_t first,
                            unfused_attention *found);
/* Leaves each value without a tensor. */
void describe_unfused_attention(translation *t, const unfused_attention *found);
void emit_unfused_attention(translation *t, const unfused_attention *found);

#endif
