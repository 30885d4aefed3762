#include "trial.h"

#include "cards.h"
#include "judge.h"
#include "support/suite.h"
#include "system/idioms.h"

#include <inttypes.h>

static uint32_t any_op(const struct program *program, uint64_t *random) {
    return program->nodes[below(random, program->node_count)].op;
}

static struct card_model random_card(const struct program *program, uint64_t *random) {
    struct card_model card = {.kernels = below(random, 3) ? &cpu_kernels : &reference_kernels};
    card.nanoseconds = 30u << below(random, 8);
    card.whim = below(random, 3) ? random_bits(random) : 0;
    card.spoiling_op = below(random, 4) ? 0 : any_op(program, random);
    card.takes_segments = below(random, 4);
    card.packs = below(random, 4);
    card.has_peers = below(random, 2);
    card.is_visible = below(random, 2);
    card.imports = below(random, 2);
    if (below(random, 4)) {
        card.traits.memory_bytes = UINT64_C(32768) << below(random, 8);
        card.true_memory_bytes = below(random, 5) ? 0 : 1 + below(random, 1 << 18);
        card.traits.largest_buffer = below(random, 5) ? 0 : 20000;
        card.traits.alignment = 64u << below(random, 3);
        card.traits.link_bytes_per_second = UINT64_C(50000000000) * below(random, 3);
        card.traits.switch_nanoseconds = below(random, 50);
    }
    return card;
}

void trial_prepare(struct trial *trial, uint64_t seed, uint32_t node_count) {
    static const char *const backends[] = {LEFT_OUT,
                                           LEFT_OUT,
                                           LEFT_OUT,
                                           LEFT_OUT ",card",
                                           LEFT_OUT ",card:1,card",
                                           LEFT_OUT ",cpu,card",
                                           LEFT_OUT ",reference,card"};
    static const char *const pinned[] = {"cpu", "reference", "card:0", "card:1", "card:2"};
    *trial = (struct trial){seed, .program = program_create(seed, node_count)};
    uint64_t random = ~seed;
    for (int i = 0; i < CARD_COUNT; i++) {
        card_models[i] = random_card(trial->program, &random);
    }
    for (uint32_t left = below(&random, 4); left > 0; left--) {
        size_t used = strlen(trial->pins);
        const char *op = tenon_op_name(any_op(trial->program, &random));
        snprintf(trial->pins + used, sizeof trial->pins - used, "%s%s=%s", used ? "," : "", op,
                 pinned[below(&random, sizeof pinned / sizeof *pinned)]);
    }
    trial->config = cards_config(1 + below(&random, 3));
    trial->config.backend = backends[below(&random, sizeof backends / sizeof *backends)];
    trial->config.ops = trial->pins;
}

static tenon_status open_context(void *state, tenon_error *error) {
    struct trial *t = state;
    return cards_open_context(&t->config, &t->context, error);
}

static tenon_status create_buffer(struct trial *t, uint32_t index, tenon_error *error) {
    const struct store *store = &t->program->stores[index];
    char name[24];
    snprintf(name, sizeof name, "store %u", index);
    tenon_buffer_config config = {sizeof config, store->is_constant ? TENON_BUFFER_CONSTANT : 0,
                                  store->bytes, .name = name};
    config.group = store->group < GROUP_COUNT ? t->groups[store->group] : NULL;
    config.memory = store->is_wrapped ? memcpy(store->wrapped, store->initial, store->bytes) : NULL;
    if (!t->buffers[index]) {
        TRY(tenon_buffer_create(t->context, &config, &t->buffers[index], error));
    }
    return store->is_wrapped
               ? TENON_OK
               : tenon_buffer_write(t->buffers[index], 0, store->initial, store->bytes, error);
}

static tenon_status create_storage(void *state, tenon_error *error) {
    struct trial *t = state;
    for (int i = 0; i < GROUP_COUNT; i++) {
        TRY(t->groups[i] ? TENON_OK
                         : tenon_group_create(t->context, "group", &t->groups[i], error));
    }
    for (uint32_t i = 0; i < t->program->store_count; i++) {
        TRY(t->program->stores[i].is_lasting ? create_buffer(t, i, error) : TENON_OK);
    }
    return tenon_stream_create(t->context, &t->stream, error);
}

static tenon_tensor *tensor_for(struct trial *t, const struct view *x) {
    tenon_tensor *root = x->layout.size ? t->tensors[x->root] : NULL;
    if (!root || (!x->layout.offset && tenon_same_layout(&x->layout, tenon_tensor_layout(root)))) {
        return root;
    }
    return tenon_graph_view(t->graph, root, &x->layout, x->layout.offset);
}

static tenon_status build_graph(void *state, tenon_error *error) {
    struct trial *t = state;
    const struct program *p = t->program;
    tenon_graph_destroy(t->graph);
    t->graph = NULL;
    TRY(tenon_graph_create(t->context, &t->graph, error));
    for (uint32_t i = 0; i < p->root_count; i++) {
        const struct root *root = &p->roots[i];
        tenon_buffer *buffer = t->buffers[root->place.store];
        t->tensors[i] =
            buffer ? tenon_graph_tensor(t->graph, &root->layout, buffer, root->place.offset)
            : root->is_implicit ? NULL
                                : tenon_graph_transient(t->graph, &root->layout);
    }
    for (const struct instruction *node = p->nodes; node < p->nodes + p->node_count; node++) {
        tenon_tensor *inputs[MOST_INPUTS];
        for (uint32_t i = 0; i < node->input_count; i++) {
            inputs[i] = tensor_for(t, &node->inputs[i]);
        }
        tenon_tensor *destination = tensor_for(t, &node->output);
        tenon_tensor *result =
            tenon_graph_op(t->graph, node->op, node->params.size ? &node->params : NULL, inputs,
                           node->input_count, destination);
        if (!destination) {
            t->tensors[node->output.root] = result;
        }
    }
    return tenon_graph_status(t->graph, error);
}

static tenon_status make_plan(void *state, tenon_error *error) {
    struct trial *t = state;
    TRY(t->seed % 2 ? tenon_graph_place(t->graph, error) : TENON_OK);
    return tenon_plan_create(t->stream, t->graph, &t->plan, error);
}

static enum method method_of(const struct trial *t, const tenon_step_report *step) {
    tenon_device_report device = TENON_INIT(tenon_device_report);
    tenon_context_device(t->context, step->device, &device);
    bool is_cpu = step->device < CARD_COUNT ? card_models[step->device].kernels == &cpu_kernels
                                            : device.role == TENON_ROLE_CPU;
    const tenon_node *node = step->node;
    bool is_packed = node->input_count && node->inputs[0]->flags & TENON_OPERAND_PACKED;
    return !is_cpu ? BY_REFERENCE : is_packed ? BY_CPU_PACKED : BY_CPU;
}

static tenon_status judge_run(const struct trial *t, const struct place *places,
                              tenon_error *error) {
    for (uint32_t n = 0; n < t->program->node_count;
         n++) { /* in the graph's order, not the plan's */
        tenon_step_report step = TENON_INIT(tenon_step_report);
        for (uint32_t i = 0; !step.node || step.node_index != n; i++) {
            if (tenon_plan_step(t->plan, i, &step) != TENON_OK) {
                return TENON_FAIL(error, WRONG_RESULT, "the plan lacks a node");
            }
        }
        TRY(judge_node(t->program, &t->program->nodes[n], places, method_of(t, &step), error));
    }
    return TENON_OK;
}

/* A shift needs no new plan, and a scattering mostly does. */
enum rebinding { AS_BUILT, SHIFTED, SCATTERED };

static tenon_status queue_run(struct trial *t, enum rebinding how, tenon_error *error) {
    const struct program *p = t->program;
    uint64_t random = t->seed + how;
    struct place places[MOST_ROOTS];
    tenon_binding bindings[MOST_ROOTS];
    const tenon_binding *list[MOST_ROOTS];
    tenon_run_config config = {sizeof config, .threads = below(&random, 5), p->valid_length,
                               .bindings = list};
    for (uint32_t i = 0; i < p->root_count; i++) {
        places[i] = p->roots[i].place;
        if (how == AS_BUILT || !t->buffers[places[i].store] || below(&random, 2)) {
            continue;
        }
        if (how == SHIFTED) {
            places[i].offset += p->stores[places[i].store].spare_bytes;
        } else {
            places[i] = program_other_place(p, &p->roots[i], &random);
        }
        bindings[i] = (tenon_binding){sizeof bindings[i], t->tensors[i],
                                      t->buffers[places[i].store], places[i].offset};
        list[config.binding_count++] = &bindings[i];
    }
    TRY(tenon_plan_run(t->plan, &config, error));
    return judge_run(t, places, error);
}

static tenon_status reset_stores(struct trial *t, bool weights_too, tenon_error *error) {
    for (uint32_t i = 0; i < t->program->store_count; i++) {
        const struct store *store = &t->program->stores[i];
        if (store->is_lasting) {
            memcpy(store->judged, store->initial, store->bytes);
        }
        if (store->is_lasting && (!store->is_constant || (weights_too && !store->is_wrapped))) {
            TRY(tenon_buffer_write(t->buffers[i], 0, store->initial, store->bytes, error));
        }
    }
    return TENON_OK;
}

static void print_plan(const struct trial *t) {
    tenon_step_report step = TENON_INIT(tenon_step_report);
    for (uint32_t i = 0; tenon_plan_step(t->plan, i, &step) == TENON_OK; i++) {
        if (!step.node) {
            printf("%s from %s to %s\n", step.name, step.from, step.to);
            continue;
        }
        printf("%s = %s on %s device %u:", step.name, tenon_op_name(step.node->op),
               method_of(t, &step) == BY_REFERENCE ? "reference" : "CPU", step.device);
        for (uint32_t k = 0; k <= step.node->input_count; k++) {
            const tenon_operand *x =
                k < step.node->input_count ? step.node->inputs[k] : step.node->output;
            if (x) {
                printf(" %s[%" PRId64 ", %" PRId64 ", %" PRId64 "]", tenon_type(x->type)->name,
                       x->shape[0], x->shape[1], x->shape[2]);
            }
        }
        putchar('\n');
    }
    fflush(stdout);
}

static tenon_status compare_stores(const struct trial *t, tenon_error *error) {
    static uint8_t got[MOST_VALUES * sizeof(float)];
    for (uint32_t i = 0; i < t->program->store_count; i++) {
        const struct store *store = &t->program->stores[i];
        if (store->is_lasting) {
            TRY(tenon_buffer_read(t->buffers[i], 0, got, store->bytes, error));
            if (memcmp(got, store->judged, store->bytes) != 0) {
                size_t at = 0;
                while (got[at] == store->judged[at]) {
                    at++;
                }
                print_plan(t);
                return TENON_FAIL(error, WRONG_RESULT,
                                  "byte %zu of store %u is %#x, and the judge's is %#x", at, i,
                                  got[at], store->judged[at]);
            }
        }
    }
    return TENON_OK;
}

/* With no wait between the two. */
static tenon_status run_twice(struct trial *t, enum rebinding first, enum rebinding second,
                              tenon_error *error) {
    tenon_status status = queue_run(t, first, error);
    status = status ? status : queue_run(t, second, error);
    tenon_status waited = tenon_stream_wait(t->stream, status ? NULL : error);
    return status ? status : waited ? waited : compare_stores(t, error);
}

static tenon_status run_and_shift(void *state, tenon_error *error) {
    TRY(reset_stores(state, false, error));
    return run_twice(state, AS_BUILT, SHIFTED, error);
}

static tenon_status rewrite_weights_and_scatter(void *state, tenon_error *error) {
    TRY(reset_stores(state, true, error));
    return run_twice(state, SCATTERED, AS_BUILT, error);
}

/* Between whatever homes the buffers have come to, and within each. */
static tenon_status copy_buffers(void *state, tenon_error *error) {
    struct trial *t = state;
    const struct store *stores = t->program->stores;
    TRY(reset_stores(t, false, error));
    for (uint32_t from = 0; from < t->program->store_count; from++) {
        uint32_t to = from % 2;
        if (stores[from].is_lasting) {
            uint64_t bytes = stores[from].bytes < 1000 ? stores[from].bytes - 1 : 1000;
            TRY(tenon_buffer_copy(t->buffers[to], from, t->buffers[from], 1, bytes, error));
            memmove(stores[to].judged + from, stores[from].judged + 1, bytes);
        }
    }
    TRY(tenon_buffer_fill(t->buffers[2], 3, 0x5a, 100, error));
    memset(stores[2].judged + 3, 0x5a, 100);
    return compare_stores(t, error);
}

static void end(void *state) {
    struct trial *t = state;
    tenon_graph_destroy(t->graph);
    for (int i = 0; i < GROUP_COUNT; i++) {
        tenon_group_destroy(t->groups[i]);
    }
    for (uint32_t i = 0; i < t->program->store_count; i++) {
        tenon_buffer_destroy(t->buffers[i]);
    }
    tenon_plan_destroy(t->plan);
    tenon_stream_destroy(t->stream);
    tenon_device_report device = TENON_INIT(tenon_device_report);
    for (uint32_t i = 0; t->context && !tenon_context_device(t->context, i, &device); i++) {
        if (device.memory_used) {
            ck_abort_msg("seed %" PRIu64 ": %s's budget was not given back", t->seed, device.name);
        }
    }
    tenon_context_destroy(t->context);
    memset(&t->context, 0, sizeof *t - offsetof(struct trial, context));
}

struct story trial_story(struct trial *trial) {
    static story_step *const steps[] = {open_context,  create_storage,
                                        build_graph,   make_plan,
                                        run_and_shift, rewrite_weights_and_scatter,
                                        copy_buffers,  NULL};
    struct story story = {.state = trial, steps, end};
    snprintf(story.name, sizeof story.name, "TENON_TEST_SEED=%" PRIu64, trial->seed);
    return story;
}
