/* An observer of the blocks finds the sites, and copies their tensors out. To stop at a site it
 * plans the graph there, after which the graph takes no more nodes. */
#include "stages.h"

#include "support/failure.h"

#include <stdlib.h>

/* A flow has the tokens' columns, and then the keys and the values that later layers share: first
 * of the full layers' kind, then of the window's. */
static int64_t shared_length(const model_settings *s, int kind, int side) {
    for (int64_t i = s->layers - s->sharing_layers; i < s->layers; i++) {
        const layer_settings *source = &s->layer[s->layer[i].cache_layer];
        if ((int)source->kind == kind) {
            return source->kv_heads * (side == KEY_ROWS ? source->key_size : source->value_size);
        }
    }
    return 0;
}

static int64_t values_before(const model_settings *s, int part) {
    int64_t count = s->width;
    for (int i = 0; i < part; i++) {
        count += shared_length(s, i / ROW_SIDES, i % ROW_SIDES);
    }
    return count;
}

static int64_t flow_size(const stage *s, const corpus *text) {
    return values_before(&s->model->settings, POOL_COUNT * ROW_SIDES) * corpus_size(text);
}

tenon_status flow_open(flow *tokens, const stage *s, const corpus *text) {
    tokens->text = text;
    return bench_reserve(s->bench, &tokens->values, flow_size(s, text));
}

tenon_status flow_copy(flow *to, const stage *s, const flow *from) {
    TRY(flow_open(to, s, from->text));
    memcpy(to->values.memory, from->values.memory, (size_t)flow_size(s, to->text) * sizeof(float));
    return TENON_OK;
}

void sight_free(sight *seen) {
    array_free(&seen->inputs);
    array_free(&seen->ids);
    array_free(&seen->shares);
    array_free(&seen->outcomes);
}

typedef struct watch {
    const stage *stage;
    const stage_run *run;
    stage *found;       /* when finding sites, the same stage; else null */
    const bool *wanted; /* likewise */
    tenon_tensor *last_input, *last_product, *shares;
    int current;       /* the site of the last product, or -1 */
    host_array places; /* the tokens, then their positions */
    tenon_plan *plan;
    tenon_status status;
} watch;

static uint32_t index_of(const builder *b, const char *stem) {
    char name[TENON_GGUF_MAX_NAME + 1];
    snprintf(name, sizeof name, "%s%s.weight", b->prefix, stem);
    const tenon_gguf_tensor *found = tenon_gguf_find_tensor(b->weights->gguf, name);
    return (found ? found : tenon_gguf_find_tensor(b->weights->gguf, "token_embd.weight"))->index;
}

static void list_product(watch *w, uint32_t index, tenon_tensor *x, tenon_tensor *ids) {
    stage *s = w->found;
    site *last = s->site_count ? &s->sites[s->site_count - 1] : NULL;
    if (last && x == w->last_input && last->matrix_count < MOST_READERS) {
        last->matrices[last->matrix_count++] = index;
        last->outcome_length = 0;
        return;
    }
    if (s->site_count == MOST_SITES) {
        return;
    }
    const int64_t *shape = tenon_gguf_tensor_at(s->model->weights.gguf, index)->shape;
    w->last_input = x;
    w->current = s->site_count++;
    s->sites[w->current] = (site){.matrices = {index},
                                  .matrix_count = 1,
                                  .name = tenon_gguf_tensor_at(s->model->weights.gguf, index)->name,
                                  .length = shape[0],
                                  .experts = shape[2],
                                  .picks = ids ? tenon_tensor_layout(ids)->shape[0] : 1,
                                  .inputs = ids ? tenon_tensor_layout(x)->shape[1] : 1};
}

static void copy_out(watch *w, tenon_tensor *x, host_array *to) {
    const workbench *bench = w->stage->bench;
    const tenon_operand *from = tenon_tensor_layout(x);
    tenon_operand layout =
        tenon_dense(from->type, from->shape[0], from->shape[1], from->shape[2], 1);
    w->status = w->status ? w->status : bench_reserve(bench, to, tenon_elements(from));
    if (w->status == TENON_OK) {
        tenon_copy(bench->graph, x, tenon_graph_tensor(bench->graph, &layout, to->buffer, 0));
    }
}

static void finish_site(watch *w) {
    const workbench *bench = w->stage->bench;
    if (!w->run->advances && w->current + 1 == w->run->first_site + w->run->site_count) {
        w->status = w->status
                        ? w->status
                        : tenon_plan_create(bench->stream, bench->graph, &w->plan, bench->error);
    }
    w->current = -1;
}

static void see_input(const builder *b, const char *stem, tenon_tensor *x, tenon_tensor *ids) {
    watch *w = b->observer->user;
    w->current = -1;
    if (w->plan || w->status != TENON_OK) {
        return;
    }
    uint32_t index = index_of(b, stem);
    if (w->found && w->wanted[index]) {
        list_product(w, index, x, ids);
    }
    for (int i = 0; i < w->run->site_count; i++) {
        const site *own = &w->stage->sites[w->run->first_site + i];
        if (own->matrices[0] != index) {
            continue;
        }
        w->current = w->run->first_site + i;
        copy_out(w, x, &w->run->sights[i].inputs);
        if (ids) {
            copy_out(w, ids, &w->run->sights[i].ids);
            copy_out(w, w->shares, &w->run->sights[i].shares);
        }
        if (!w->run->wants_outcomes || !own->outcome_length) {
            finish_site(w);
        }
    }
}

static void take_outcome(watch *w, tenon_tensor *outcome) {
    copy_out(w, outcome, &w->run->sights[w->current - w->run->first_site].outcomes);
    finish_site(w);
}

/* An outcome is worth having where it is no longer than the input. */
static void see_product(const builder *b, tenon_tensor *y) {
    watch *w = b->observer->user;
    w->last_product = y;
    if (w->current >= 0 && w->found) {
        site *own = &w->found->sites[w->current];
        int64_t length = tenon_tensor_layout(y)->shape[0];
        own->outcome_length = length <= own->length ? length : 0;
        own->outcome_factor = 1;
    } else if (w->current >= 0 && !w->stage->sites[w->current].joins_sum) {
        take_outcome(w, y);
    }
}

static void see_sum(const builder *b, tenon_tensor *branch, tenon_tensor *sum) {
    watch *w = b->observer->user;
    if (w->current >= 0 && branch == w->last_product && w->found) {
        site *own = &w->found->sites[w->current];
        own->outcome_length = b->settings->width;
        own->outcome_factor = b->settings->residual_scale != 0 ? b->settings->residual_scale : 1;
        own->joins_sum = true;
    } else if (w->current >= 0 && branch == w->last_product) {
        take_outcome(w, sum);
    }
}

static void see_shares(const builder *b, tenon_tensor *shares) {
    ((watch *)b->observer->user)->shares = shares;
}

/* The batch's columns of a part of the flow that has `before` values of each token before it. */
static tenon_tensor *flow_part(const watch *w, int64_t before, int64_t length) {
    const corpus *text = w->run->tokens->text;
    return bench_floats(w->stage->bench, &w->run->tokens->values,
                        before * corpus_size(text) + w->run->first_chunk * text->length * length,
                        length, w->run->chunk_count * text->length);
}

static void add_layer(const watch *w, builder *b, step_access *step, tenon_tensor *x) {
    const model_settings *s = b->settings;
    int64_t number = w->stage->number;
    b->layer = &s->layer[number];
    b->layer_index = number;
    write_layer_prefix(b->prefix, number);
    for (int64_t i = s->layers - s->sharing_layers; i < s->layers; i++) {
        for (int side = 0; s->layer[i].cache_layer == b->layer->cache_layer && side < ROW_SIDES;
             side++) {
            int kind = (int)b->layer->kind;
            step->shared[side] = flow_part(w, values_before(s, kind * ROW_SIDES + side),
                                           shared_length(s, kind, side));
        }
    }
    tenon_tensor *y = w->stage->model->kind->layer(b, x);
    if (w->run->advances) {
        tenon_copy(b->graph, y, x);
    }
}

static void add_stage(watch *w) {
    const tenon_model *model = w->stage->model;
    const model_settings *s = &model->settings;
    const workbench *bench = w->stage->bench;
    uint32_t length = (uint32_t)w->run->tokens->text->length;
    step_shape shape = {.run_count = (uint32_t)w->run->chunk_count};
    shape.tokens = shape.outputs = shape.run_count * length;
    for (uint32_t i = 0; i < shape.run_count; i++) {
        shape.runs[i] = (run_shape){.tokens = length, .outputs = length};
    }
    step_access step = {bench->graph, &(cache){.settings = s}, &shape, .keeps_nothing = true};
    tenon_tensor *places = bench_rows(bench, &w->places, TENON_TYPE_I32, shape.tokens, 2);
    builder b = {bench->graph,
                 s,
                 w->run->weights,
                 .step = &step,
                 .tokens = tenon_slice(bench->graph, places, 1, 0, 1),
                 .positions = tenon_slice(bench->graph, places, 1, 1, 1)};
    b.rope_factors = weight(&b, "rope_freqs", ".weight");
    tenon_tensor *x = flow_part(w, 0, s->width);
    if (w->stage->number == EMBEDDING_STAGE) {
        tenon_copy(b.graph, model->kind->embed(&b), x);
        return;
    }
    if (s->layer_input_width && w->stage->number < s->layers) {
        model->kind->embed(&b);
    }
    b.observer = &(observer){see_input, see_product, see_sum, see_shares, w};
    if (w->stage->number < s->layers) {
        add_layer(w, &b, &step, x);
    } else if (!s->is_encoder) {
        tenon_operand layout = tenon_dense(TENON_TYPE_F32, s->vocabulary, shape.tokens, 1, 1);
        write_logits(&b, x,
                     w->run->logits
                         ? tenon_graph_tensor(b.graph, &layout, w->run->logits->buffer, 0)
                         : tenon_graph_transient(b.graph, &layout));
    }
}

static tenon_status build(watch *w) {
    const corpus *text = w->run->tokens->text;
    int64_t count = w->run->chunk_count * text->length;
    TRY(bench_reserve(w->stage->bench, &w->places, 2 * count));
    int32_t *places = w->places.memory;
    for (int64_t i = 0; i < count; i++) {
        places[i] = text->tokens[w->run->first_chunk * text->length + i];
        places[count + i] = (int32_t)(i % text->length);
    }
    TRY(bench_begin(w->stage->bench));
    add_stage(w);
    return w->status;
}

tenon_status stage_find_sites(stage *s, const bool *wanted) {
    const corpus text = {(int32_t[]){0, 0}, 1, 2};
    flow tokens = {0};
    const stage_run run = {&s->model->weights, &tokens, .chunk_count = 1};
    watch w = {s, &run, s, wanted, .current = -1};
    s->site_count = 0;
    tenon_status status = flow_open(&tokens, s, &text);
    status = status ? status : build(&w);
    status = status ? status : tenon_graph_status(s->bench->graph, s->bench->error);
    array_free(&w.places);
    array_free(&tokens.values);
    return status;
}

tenon_status stage_run_batch(const stage *s, const stage_run *run) {
    watch w = {s, run, .current = -1};
    tenon_status status = build(&w);
    if (status == TENON_OK) {
        status = w.plan ? bench_run_plan(s->bench, w.plan) : bench_run(s->bench);
    }
    array_free(&w.places);
    return status;
}

tenon_status stage_advance(const stage *s, const weight_file *weights, flow *tokens) {
    stage_run run = {weights, tokens, .advances = true};
    for (; run.first_chunk < tokens->text->chunks; run.first_chunk += run.chunk_count) {
        run.chunk_count = batch_at(tokens->text, run.first_chunk);
        TRY(stage_run_batch(s, &run));
    }
    return TENON_OK;
}
