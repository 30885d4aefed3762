#include "manifest.h"

#include "support/failure.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct builder {
    const model_settings *model;
    const checkpoint *weights;
    const char *folder;
    model_output *out;
    tenon_error *error;
} builder;

/* Finds a tensor under the family's prefix or without it, and marks it as used. */
static source_tensor *claim(const builder *b, const char *name) {
    char full[TENON_GGUF_MAX_NAME + 1];
    snprintf(full, sizeof full, "%s%s", b->model->family->dialect->prefix, name);
    source_tensor *tensor = checkpoint_find(b->weights, full);
    tensor = tensor ? tensor : checkpoint_find(b->weights, name);
    if (tensor) {
        tensor->claimed = true;
    }
    return tensor;
}

static tenon_status fail_missing(const builder *b, const char *name) {
    return TENON_FAIL(b->error, TENON_BAD_FILE, "%s lacks the tensor %s, which config.json implies",
                      b->folder, name);
}

typedef struct shape_text {
    char text[TENON_RANK * 24];
} shape_text;

/* Outermost first, as PyTorch prints it. */
static shape_text print_shape(const int64_t *shape, uint32_t rank) {
    shape_text printed = {""};
    for (uint32_t d = rank, used = 0; d-- > 0;) {
        used += snprintf(printed.text + used, sizeof printed.text - used, "%" PRId64 "%s", shape[d],
                         d ? ", " : "");
    }
    return printed;
}

static tenon_status check_source(const builder *b, const source_tensor *source,
                                 const planned_tensor *entry) {
    if (source->type == TENON_TYPE_LIMIT) {
        return TENON_FAIL(b->error, TENON_UNSUPPORTED,
                          "%s: tensor %s is %s, but only F32, F16 and BF16 can be converted",
                          b->folder, source->name, source->dtype);
    }
    const int64_t wanted[] = {entry->shape[entry->transposed], entry->shape[!entry->transposed]};
    if (source->rank != entry->rank || memcmp(source->shape, wanted, sizeof wanted) != 0) {
        return TENON_FAIL(b->error, TENON_BAD_FILE,
                          "%s: tensor %s has the shape [%s], but config.json implies [%s]",
                          b->folder, source->name, print_shape(source->shape, source->rank).text,
                          print_shape(wanted, entry->rank).text);
    }
    return TENON_OK;
}

static tenon_status add(builder *b, const source_tensor *source, const tensor_rule *rule,
                        const char *target_prefix) {
    const int64_t *extents = b->model->extents;
    bool interleaved = rule->flags & RULE_ROTATED && b->model->traits & TRAIT_ADJACENT_ROPE;
    planned_tensor entry = {
        .source = {source->name, source->type, source->file, source->data, source->bytes,
                   .is_little_endian = true},
        .type = TENON_TYPE_F32,
        .rank = rule->shape[1] == EXTENT_NONE ? 1 : 2,
        .shape = {extents[rule->shape[0]], extents[rule->shape[1]], 1, 1},
        .transposed = rule->flags & RULE_TRANSPOSED,
        .interleaved_head = interleaved ? extents[EXTENT_HEAD] : 0,
    };
    snprintf(entry.name, sizeof entry.name, "%s%s", target_prefix, rule->target);
    TRY(check_source(b, source, &entry));
    b->out->tensors[b->out->count++] = entry;
    return TENON_OK;
}

static tenon_status add_rules(builder *b, const tensor_rule *rule, const char *source_prefix,
                              const char *target_prefix) {
    for (; rule->source; rule++) {
        if ((b->model->traits & rule->needs) != rule->needs) {
            continue;
        }
        char name[128];
        snprintf(name, sizeof name, "%s%s", source_prefix, rule->source);
        const source_tensor *source = claim(b, name);
        if (!(rule->flags & RULE_IGNORED)) {
            TRY(source ? add(b, source, rule, target_prefix) : fail_missing(b, name));
        }
    }
    return TENON_OK;
}

static bool same_values(const source_tensor *a, const source_tensor *b) {
    bool same = a->type == b->type && a->bytes == b->bytes && !memcmp(a->data, b->data, a->bytes);
    mapping_drop(a->file, a->data, a->bytes);
    mapping_drop(b->file, b->data, b->bytes);
    return same;
}

/* A checkpoint may store a tied matrix under either name, or under both. */
static tenon_status add_embeddings(builder *b) {
    static const tensor_rule input_rule = {.target = "token_embd.weight",
                                           .shape = {EXTENT_EMBEDDING, EXTENT_VOCABULARY}};
    static const tensor_rule output_rule = {.target = "output.weight",
                                            .shape = {EXTENT_EMBEDDING, EXTENT_VOCABULARY}};
    const char *input_name = b->model->family->dialect->token_embedding;
    const source_tensor *input = claim(b, input_name);
    const source_tensor *output = claim(b, "lm_head.weight");
    if (b->model->traits & TRAIT_TIED && (input || output)) {
        if (!input || !output || same_values(input, output)) {
            return add(b, input ? input : output, &input_rule, "");
        }
        output_notice(b->out,
                      "config.json ties the embeddings, but lm_head.weight differs and is kept");
    }
    if (!input || !output) {
        return fail_missing(b, input ? "lm_head.weight" : input_name);
    }
    TRY(add(b, input, &input_rule, ""));
    return add(b, output, &output_rule, "");
}

tenon_status manifest_build(const model_settings *model, checkpoint *weights, model_output *out,
                            tenon_error *error) {
    const char *folder = out->config.input;
    builder b = {model, weights, folder, out, error};
    const dialect *names = model->family->dialect;
    out->tensors = calloc(weights->tensor_count + 1, sizeof *out->tensors);
    if (!out->tensors) {
        return fail_memory(error, folder);
    }
    TRY(add_embeddings(&b));
    TRY(add_rules(&b, names->model_tensors, "", ""));
    for (uint32_t layer = 0; layer < model->layers; layer++) {
        char source_prefix[32];
        char target_prefix[32];
        snprintf(source_prefix, sizeof source_prefix, "%s%u.", names->layer_prefix, layer);
        snprintf(target_prefix, sizeof target_prefix, "blk.%u.", layer);
        TRY(add_rules(&b, names->layer_tensors, source_prefix, target_prefix));
    }
    for (uint32_t i = 0; i < weights->tensor_count; i++) {
        if (!weights->tensors[i].claimed) {
            return TENON_FAIL(error, TENON_UNSUPPORTED,
                              "%s: tensor %s would go unused in the %s model of config.json",
                              folder, weights->tensors[i].name, model->family->model_type);
        }
    }
    return TENON_OK;
}
