#include "sources.h"

#include "support/failure.h"
#include "support/words.h"

#include <inttypes.h>
#include <stdlib.h>

#define USUAL_PREFIXES "model. model.language_model. language_model.model. language_model."

enum { MXFP4_BLOCK = 32, HALVED = FIRST_HALF | SECOND_HALF | EVEN_OUTPUTS | ODD_OUTPUTS };

typedef struct name_text {
    char text[TENON_GGUF_MAX_NAME + 1];
} name_text;

static name_text in_layer(const source_search *search, const char *name) {
    const char *layers = search->model->form->layers;
    name_text full;
    if (search->layer == NO_LAYER) {
        snprintf(full.text, sizeof full.text, "%s", name);
    } else {
        snprintf(full.text, sizeof full.text, "%s%" PRId64 ".%.160s", layers ? layers : "layers.",
                 search->layer, name);
    }
    return full;
}

/* `name` with the first `part` of it replaced, if it has one. */
static word respelt(const char *name, const char *part, const char *replacement) {
    const char *at = strstr(name, part);
    word result;
    snprintf(result.text, sizeof result.text, "%.*s%s%s",
             (int)(at ? (size_t)(at - name) : strlen(name)), name, at ? replacement : "",
             at ? at + strlen(part) : "");
    return result;
}

static source_tensor *find(const source_search *search, const char *name) {
    const char *prefixes = search->model->form->prefixes;
    prefixes = prefixes ? prefixes : USUAL_PREFIXES;
    source_tensor *found = NULL;
    word prefix;
    for (bool has_more = true; !found && has_more;) {
        char full[sizeof prefix + sizeof(name_text)];
        has_more = next_word(&prefixes, &prefix);
        snprintf(full, sizeof full, "%s%s", prefix.text, in_layer(search, name).text);
        found = checkpoint_find(search->weights, full);
    }
    return found;
}

/* BERT's first checkpoints have TensorFlow's names for a norm's weight and bias. */
source_tensor *claim_source(const source_search *search, const char *name) {
    source_tensor *found = find(search, name);
    if (!found && strstr(name, "LayerNorm.")) {
        found =
            find(search, respelt(respelt(name, ".weight", ".gamma").text, ".bias", ".beta").text);
    }
    if (found) {
        found->claimed = true;
    }
    return found;
}

static source_tensor *claim_ending(const source_search *search, const char *name,
                                   const char *ending) {
    char longer[sizeof(word) + 16];
    snprintf(longer, sizeof longer, "%s%s", name, ending);
    return claim_source(search, longer);
}

static tenon_status fail_missing(const source_search *search, const char *name) {
    return TENON_FAIL(search->error, TENON_BAD_FILE,
                      "%s lacks the tensor %s, which config.json implies", search->folder,
                      in_layer(search, name).text);
}

/* Outermost first, as PyTorch prints it. Without `shows_ones` it leaves those out. */
static name_text print_shape(const int64_t *shape, uint32_t rank, bool shows_ones) {
    name_text printed = {""};
    for (uint32_t d = rank, used = 0; d-- > 0;) {
        if (shows_ones || shape[d] != 1) {
            used += snprintf(printed.text + used, sizeof printed.text - used, "%s%" PRId64,
                             used ? ", " : "", shape[d]);
        }
    }
    return printed;
}

static tenon_status check_source(const source_search *search, const source_tensor *source,
                                 bool is_bytes, const int64_t *shape, uint32_t rank) {
    if (source->rank > TENON_RANK) {
        return TENON_FAIL(search->error, TENON_BAD_FILE, "%s: tensor %s has over 4 dimensions",
                          search->folder, source->name);
    }
    if (is_bytes ? source->type != TENON_TYPE_I8 : !tenon_type_is_float(source->type)) {
        return TENON_FAIL(search->error, TENON_UNSUPPORTED,
                          "%s: tensor %s is %s, but only %s can be converted", search->folder,
                          source->name, source->dtype, is_bytes ? "U8" : "F32, F16 and BF16");
    }
    if (strcmp(print_shape(source->shape, source->rank, false).text,
               print_shape(shape, rank, false).text) != 0) {
        return TENON_FAIL(search->error, TENON_BAD_FILE,
                          "%s: tensor %s has the shape [%s], but config.json implies [%s]",
                          search->folder, source->name,
                          print_shape(source->shape, source->rank, true).text,
                          print_shape(shape, rank, true).text);
    }
    return TENON_OK;
}

static planned_source source_of(const source_tensor *tensor) {
    return (planned_source){tensor->name, tensor->type,  tensor->file,
                            tensor->data, tensor->bytes, .is_little_endian = true};
}

/* A delta net's value heads are the last of the lines, and each has as many. */
static line_order regrouped(const model_settings *s, int64_t lines) {
    int64_t unit = lines == s->delta_heads ? 1 : s->delta_width / s->delta_heads;
    return (line_order){.kept = lines - s->delta_heads * unit,
                        s->delta_key_heads,
                        s->delta_heads / s->delta_key_heads,
                        .unit = unit};
}

/* Gives the shape that the source then has. */
static void arrange(const source_search *search, uint32_t flags, bool is_bias,
                    planned_tensor *entry, int64_t *shape) {
    const model_settings *s = &search->model->settings;
    uint32_t outputs = is_bias || entry->rank == 1 ? 0 : 1;
    line_order *order = &entry->orders[outputs];
    memcpy(shape, entry->shape, sizeof entry->shape);
    if (flags & ROTATED && search->model->kind->positions == ROPE_ADJACENT) {
        *order = (line_order){.outer = 2, .inner = s->key_size / 2, .unit = 1};
    } else if (flags & REGROUPED) {
        *order = regrouped(s, shape[outputs]);
    } else if (flags & REGROUPED_INPUTS) {
        entry->orders[0] = regrouped(s, shape[0]);
    } else if (flags & HALVED) {
        order->start = flags & SECOND_HALF ? shape[outputs] : flags & ODD_OUTPUTS ? 1 : 0;
        order->skipped = flags & (EVEN_OUTPUTS | ODD_OUTPUTS) ? 1 : 0;
        shape[outputs] *= 2;
    }
    entry->source_shape[0] = shape[0];
    entry->source_shape[1] = shape[1];
    entry->transposed = flags & TRANSPOSED && !is_bias;
    shape[0] = entry->source_shape[entry->transposed];
    shape[1] = entry->source_shape[!entry->transposed];
    entry->change = flags & PLUS_ONE ? ADD_ONE : flags & NEGATED_EXP ? NEGATE_EXP : NO_CHANGE;
}

static word for_expert(const char *name, int64_t expert) {
    char number[24];
    snprintf(number, sizeof number, "%" PRId64, expert);
    return respelt(name, "#", number);
}

static tenon_status plan_stack(const source_search *search, const char *name,
                               planned_tensor *entry) {
    if (entry->shape[2] > search->weights->tensor_count) { /* before any memory is taken */
        return fail_missing(search, for_expert(name, entry->shape[2] - 1).text);
    }
    entry->stack = calloc((size_t)entry->shape[2], sizeof *entry->stack);
    if (!entry->stack) {
        return fail_memory(search->error, search->folder);
    }
    for (int64_t i = 0; i < entry->shape[2]; i++) {
        const source_tensor *source = claim_source(search, for_expert(name, i).text);
        TRY(source ? check_source(search, source, false, entry->shape, 2)
                   : fail_missing(search, for_expert(name, i).text));
        entry->stack[i] = source_of(source);
    }
    entry->source = entry->stack[0];
    return TENON_OK;
}

/* MXFP4 comes as a tensor of the blocks' 16 bytes of codes, and one of their exponents. Its inputs
 * are innermost. */
static tenon_status plan_blocks(const source_search *search, const char *name,
                                const source_tensor *codes, planned_tensor *entry) {
    const source_tensor *scales = claim_ending(search, name, "_scales");
    if (!scales || entry->shape[0] % MXFP4_BLOCK != 0) {
        return TENON_FAIL(search->error, TENON_BAD_FILE,
                          "%s: tensor %s has no scales, or rows that are not whole blocks",
                          search->folder, codes->name);
    }
    const int64_t shape[] = {MXFP4_BLOCK / 2, entry->shape[0] / MXFP4_BLOCK, entry->source_shape[1],
                             entry->shape[2]};
    TRY(check_source(search, codes, true, shape, 4));
    TRY(check_source(search, scales, true, shape + 1, 3));
    entry->transposed = false;
    entry->source = source_of(codes);
    entry->source.type = TENON_TYPE_MXFP4;
    entry->source.is_little_endian = false;
    entry->exponents = source_of(scales);
    return TENON_OK;
}

tenon_status plan_from_source(const source_search *search, const listed_tensor *listed,
                              bool is_bias, const char *hub_names, planned_tensor *entry) {
    *entry = (planned_tensor){.rank = listed->rank, .type = TENON_TYPE_F32};
    snprintf(entry->name, sizeof entry->name, "%s", listed->name);
    memcpy(entry->shape, listed->shape, sizeof entry->shape);
    int64_t shape[TENON_RANK];
    word name, first = {""};
    for (hub_names = hub_names ? hub_names : listed->row->hub_names;
         next_word(&hub_names, &name);) {
        bool has_ending = strstr(name.text, ".weight"), is_stack = strchr(name.text, '#');
        name = is_bias ? respelt(name.text, ".weight", ".bias") : name;
        first = first.text[0] ? first : for_expert(name.text, 0);
        const source_tensor *source = claim_ending(search, for_expert(name.text, 0).text,
                                                   is_bias && !has_ending ? "_bias" : "");
        const source_tensor *codes =
            source || is_bias ? NULL : claim_ending(search, name.text, "_blocks");
        if (!source && !codes) {
            continue;
        }
        arrange(search, listed->row->flags & ~(is_stack ? HALVED : 0), is_bias, entry, shape);
        if (codes || is_stack) {
            return codes ? plan_blocks(search, name.text, codes, entry)
                         : plan_stack(search, name.text, entry);
        }
        entry->source = source_of(source);
        return check_source(search, source, false, shape, entry->rank);
    }
    return fail_missing(search, first.text);
}
