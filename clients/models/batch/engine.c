#include "engine.h"

#include "support/failure.h"

#include <stdlib.h>

/* Of a prompt's full batch, and of one token. A plan of another shape is seldom run twice. */
enum { BATCH_RUNS = 10000, TOKEN_RUNS = 128 * BATCH_RUNS };

static tenon_status complete_config(const tenon_model *model, tenon_sequence_config *config,
                                    tenon_error *error) {
    uint32_t trained = model->summary.trained_context;
    uint32_t limit = model->settings.has_rope ? TENON_MODEL_MAX_DIMENSION : trained;
    if (config->context > limit) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "a context of %u tokens is more than the %u that this model can have",
                          config->context, limit);
    }
    config->context = config->context ? config->context : trained;
    config->batch =
        config->batch ? smaller(config->batch, TENON_MODEL_MAX_DIMENSION) : TENON_DEFAULT_BATCH;
    if (model->settings.is_encoder && config->batch < config->context) { /* a text is one run */
        config->batch = config->context;
    }
    config->key_type = config->key_type ? config->key_type : "f16";
    config->value_type = config->value_type ? config->value_type : "f16";
    return TENON_OK;
}

static void drop_plans(engine *e) {
    for (int i = 0; i < KEPT_PLANS; i++) {
        tenon_plan_destroy(e->plans[i].plan);
        e->plans[i].plan = NULL;
    }
}

/* Replacing one that is too small drops the plans, which use it. */
static tenon_status reserve_buffers(engine *e, const step_shape *shape, tenon_error *error) {
    static const char *const names[STEP_BUFFERS] = {
        "tokens",      "positions", "picks",        "logits",  "rows",
        "window rows", "table",     "window table", "lengths", "window lengths"};
    for (int i = 0; i < STEP_BUFFERS; i++) {
        tenon_operand layout = step_buffer_layout(e->model, shape, i);
        tenon_buffer_config config = {sizeof config, .bytes = tenon_span(&layout),
                                      .name = names[i]};
        if (config.bytes <= (e->buffers[i] ? tenon_buffer_bytes(e->buffers[i]) : 0)) {
            continue;
        }
        if (i != STEP_RESULTS && config.bytes < e->batch * sizeof(int32_t)) {
            config.bytes = e->batch * sizeof(int32_t);
        }
        tenon_buffer *larger;
        TRY(tenon_buffer_create(e->model->context, &config, &larger, error));
        if (e->buffers[i]) {
            drop_plans(e);
            tenon_buffer_destroy(e->buffers[i]);
        }
        e->buffers[i] = larger;
    }
    return TENON_OK;
}

static tenon_status build_graph(engine *e, const step_shape *shape, tenon_graph **graph,
                                tenon_error *error) {
    TRY(reserve_buffers(e, shape, error));
    TRY(build_step(e->model, &e->cache, shape, e->buffers, graph, error));
    uint32_t tokens = shape->tokens;
    bool generates = tokens == shape->run_count;
    bool is_usual = tokens == e->batch || tokens == e->room ||
                    largest_batch_size(&e->compiled, tokens) == tokens;
    tenon_usage usage = {sizeof usage, .burst = generates ? 1 : e->expected / tokens,
                         .runs = generates  ? TOKEN_RUNS
                                 : is_usual ? BATCH_RUNS
                                            : 1};
    tenon_graph_expect(*graph, &usage);
    return TENON_OK;
}

static bool has_other_memory(const tenon_context *context) {
    tenon_device_report device = TENON_INIT(tenon_device_report);
    bool found = false;
    for (uint32_t d = 0; !found && tenon_context_device(context, d, &device) == TENON_OK; d++) {
        found = !(device.flags & TENON_DEVICE_IN_HOST_MEMORY);
    }
    return found;
}

/* Weights would take the room on an accelerator that the cache does not claim before placement. */
static tenon_status reserve_rows(engine *e, tenon_error *error) {
    uint32_t least = e->batch > TENON_DEFAULT_BATCH ? e->batch : TENON_DEFAULT_BATCH;
    uint32_t rows = smaller(e->expected, has_other_memory(e->model->context) ? UINT32_MAX : least);
    uint32_t kept = (uint32_t)e->model->settings.window + WINDOW_SLACK + PAGE_ROWS;
    TRY(cache_reserve(&e->cache, LAYER_FULL, rows, error));
    return cache_reserve(&e->cache, LAYER_WINDOW,
                         e->cache.drops_rows ? smaller(rows, 3 * kept + e->batch) : rows, error);
}

/* So that the homes suit prompts and tokens alike, and the devices keep room for a full batch. */
static tenon_status place_layers(engine *e, tenon_error *error) {
    tenon_graph *graphs[2] = {0};
    tenon_status status = reserve_rows(e, error);
    for (uint32_t i = 0, slot = 0; i < 2 && status == TENON_OK; i++) {
        uint32_t tokens = i ? 1 : e->batch, from = slot;
        if (e->cache.has[LAYER_RECURRENT]) {
            status = cache_find_slot(&e->cache, from, &slot, error);
        }
        const step_shape shape = {tokens, 1, .run_count = 1, .runs = {{tokens, 1, from, slot}}};
        status = status ? status : build_graph(e, &shape, &graphs[i], error);
    }
    status = status ? status : tenon_graph_place_together(graphs, 2, error);
    tenon_graph_destroy(graphs[0]);
    tenon_graph_destroy(graphs[1]);
    return status;
}

tenon_status engine_create(tenon_model *model, const tenon_sequence_config *config, engine **made,
                           tenon_error *error) {
    TRY(tenon_check_sized(config, "tenon_sequence_config", error));
    tenon_sequence_config full;
    tenon_read_sized(&full, sizeof full, config);
    uint32_t expected = full.context ? full.context : TENON_DEFAULT_CONTEXT;
    TRY(complete_config(model, &full, error));
    engine *e = calloc(1, sizeof *e + full.batch * sizeof *e->staging);
    if (!e) {
        return fail_memory(error, "a sequence");
    }
    pthread_mutex_init(&e->lock, NULL);
    model->engines++;
    e->model = model;
    e->context = full.context;
    e->batch = smaller(full.batch, full.context);
    e->room = full.batch;
    e->threads = full.threads;
    e->expected = smaller(expected > full.batch ? expected : full.batch, full.context);
    e->compiled = find_batch_sizes(model->context);
    e->cache = (cache){model->context, &model->settings, .groups = model->groups};
    tenon_status status = cache_open(&e->cache, &full, error);
    status = status ? status : tenon_stream_create(model->context, &e->stream, error);
    status = status ? status : place_layers(e, error);
    if (status != TENON_OK) {
        engine_destroy(e);
        return status;
    }
    *made = e;
    return TENON_OK;
}

void engine_destroy(engine *e) {
    drop_plans(e);
    tenon_stream_destroy(e->stream);
    cache_close(&e->cache);
    for (int i = 0; i < STEP_BUFFERS; i++) {
        tenon_buffer_destroy(e->buffers[i]);
    }
    pthread_mutex_destroy(&e->lock);
    e->model->engines--;
    free(e);
}

static bool is_pipeline(const tenon_plan *plan) {
    tenon_step_report it = TENON_INIT(tenon_step_report);
    bool crosses = false;
    for (uint32_t i = 0; !crosses && tenon_plan_step(plan, i, &it) == TENON_OK; i++) {
        crosses = it.kind == TENON_STEP_TRANSFER && strcmp(it.from, it.to) != 0 &&
                  strcmp(it.from, "host") != 0 && strcmp(it.to, "host") != 0;
    }
    return crosses;
}

static tenon_status make_plan(engine *e, kept_plan *wanted, tenon_error *error) {
    tenon_graph *graph = NULL;
    tenon_status status = build_graph(e, &wanted->shape, &graph, error);
    status = status ? status : tenon_plan_create(e->stream, graph, &wanted->plan, error);
    tenon_graph_destroy(graph);
    wanted->is_pipeline = status == TENON_OK && is_pipeline(wanted->plan);
    return status;
}

tenon_status engine_select(engine *e, const step_shape *shape, tenon_error *error) {
    size_t compared = offsetof(step_shape, runs) + shape->run_count * sizeof *shape->runs;
    size_t slot = 0;
    while (slot < KEPT_PLANS &&
           !(e->plans[slot].plan && memcmp(&e->plans[slot].shape, shape, compared) == 0)) {
        slot++;
    }
    kept_plan wanted = slot < KEPT_PLANS ? e->plans[slot] : (kept_plan){.shape = *shape};
    if (!wanted.plan) {
        TRY(make_plan(e, &wanted, error));
        tenon_plan_destroy(e->plans[--slot].plan);
    }
    memmove(e->plans + 1, e->plans, slot * sizeof wanted);
    e->plans[0] = wanted;
    return TENON_OK;
}

tenon_status engine_grow(engine *e, tenon_error *error) {
    if (!cache_is_short(&e->cache)) {
        return TENON_OK;
    }
    TRY(tenon_stream_wait(e->stream, error));
    drop_plans(e);
    return cache_grow(&e->cache, error);
}

tenon_status engine_revive(const engine *e, tenon_error *error) {
    if (!cache_is_empty(&e->cache)) {
        return TENON_OK;
    }
    for (int i = 0; i < STEP_BUFFERS; i++) {
        TRY(e->buffers[i] ? tenon_buffer_fill(e->buffers[i], 0, 0, 0, error) : TENON_OK);
    }
    return cache_revive(&e->cache, error);
}
