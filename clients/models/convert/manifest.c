#include "manifest.h"

#include "sources.h"
#include "support/failure.h"
#include "support/words.h"

#include <fnmatch.h>
#include <stdlib.h>

#define HEAD_NAME "lm_head.weight"

/* A source fills two entries at most, and the list has room for one more that fails. */
static tenon_status plan(const source_search *search, const listed_tensor *listed, bool is_bias,
                         const char *hub_names, model_output *out) {
    return plan_from_source(search, listed, is_bias, hub_names, &out->tensors[out->count++]);
}

static bool same_values(const source_tensor *a, const source_tensor *b) {
    bool same = a->type == b->type && a->bytes == b->bytes && !memcmp(a->data, b->data, a->bytes);
    mapping_drop(a->file, a->data, a->bytes);
    mapping_drop(b->file, b->data, b->bytes);
    return same;
}

/* A checkpoint may store a tied matrix under either name, or under both. The embeddings are the
 * first row of every table. */
static tenon_status plan_tied(const source_search *search, const listed_tensor *listed,
                              model_output *out) {
    const tensor_row *table = search->model->kind->model_tensors;
    const source_tensor *input = claim_source(search, table->hub_names);
    const source_tensor *head = claim_source(search, HEAD_NAME);
    if (listed->row == table) {
        return plan(search, listed, false, head && !input ? HEAD_NAME : NULL, out);
    }
    if (input && head && !same_values(input, head)) {
        output_notice(out,
                      "config.json ties the embeddings, but " HEAD_NAME " differs and is kept");
    } else if (listed->row->flags & OPTIONAL) {
        return TENON_OK;
    }
    return plan(search, listed, false, head ? NULL : table->hub_names, out);
}

static tenon_status plan_row(const source_search *search, const tensor_row *row,
                             model_output *out) {
    const hub_model *model = search->model;
    listed_tensor listed;
    if (!row->hub_names || !list_tensor(&model->settings, search->layer, row, &listed)) {
        return TENON_OK;
    }
    if (listed.is_ignored) {
        claim_source(search, row->hub_names);
        return TENON_OK;
    }
    if (model->is_tied &&
        (row == model->kind->model_tensors || !strcmp(row->hub_names, HEAD_NAME))) {
        return plan_tied(search, &listed, out);
    }
    TRY(plan(search, &listed, false, NULL, out));
    if (gets_bias(&model->settings, &listed)) {
        listed_tensor bias = bias_of(&listed);
        TRY(plan(search, &bias, true, NULL, out));
    }
    return TENON_OK;
}

static bool is_ignored(const hub_form *form, const char *name) {
    word pattern;
    for (const char *rest = form->ignored; next_word(&rest, &pattern);) {
        if (fnmatch(pattern.text, name, 0) == 0) {
            return true;
        }
    }
    return fnmatch("*rotary_emb.inv_freq", name, 0) == 0; /* old checkpoints carry it */
}

tenon_status manifest_build(const hub_model *model, checkpoint *weights, model_output *out,
                            tenon_error *error) {
    source_search search = {model, weights, out->config.input, NO_LAYER, error};
    out->tensors = calloc(2 * (size_t)weights->tensor_count + 1, sizeof *out->tensors);
    if (!out->tensors) {
        return fail_memory(error, search.folder);
    }
    for (; search.layer < model->settings.layers; search.layer++) {
        for (const tensor_row *row = search.layer == NO_LAYER ? model->kind->model_tensors
                                                              : model->kind->layer_tensors;
             row->name; row++) {
            TRY(plan_row(&search, row, out));
        }
    }
    bool has_senses = false;
    for (const source_tensor *it = weights->tensors; it < weights->tensors + weights->tensor_count;
         it++) {
        has_senses |= strstr(it->name, "vision") || strstr(it->name, "visual");
        if (!it->claimed && !is_ignored(model->form, it->name)) {
            return TENON_FAIL(error, TENON_UNSUPPORTED,
                              "%s: tensor %s would go unused in the %.*s model of config.json",
                              search.folder, it->name, (int)strcspn(model->form->model_types, " "),
                              model->form->model_types);
        }
    }
    if (has_senses) {
        output_notice(out, "only the text model is converted, without the image or audio encoder");
    }
    return TENON_OK;
}
