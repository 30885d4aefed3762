#include "talk.h"

#include "cards.h"
#include "models/hub_folder.h"

static struct talk talk_on(enum machine machine, const char *path) {
    if (machine == WITH_CARDS) { /* or else each context loads and unloads the plugins */
        kernels_open();
    }
    const tenon_device_traits own_memory = {.memory_bytes = 1 << 26};
    card_models[0] = (struct card_model){&cpu_kernels,           own_memory,    .nanoseconds = 1,
                                         .takes_segments = true, .packs = true, .imports = true};
    card_models[1] = (struct card_model){&cpu_kernels, own_memory, .nanoseconds = 2};
    card_models[2] = (struct card_model){&cpu_kernels, .nanoseconds = 3};
    struct talk talk = {cards_config(3), .path = path};
    if (machine == WITH_CARDS) {
        talk.config.ops = "rope=card:1,swiglu=card:2,get_rows=cpu,add=reference";
    } else {
        talk.config.plugin_count = 0;
    }
    return talk;
}

struct talk talk_of_small_model(enum machine machine) {
    hub_llama("F32");
    hub_save(1);
    ASSERT_OK(hub_convert(TENON_TYPE_F32));
    return talk_on(machine, "out.gguf");
}

struct talk talk_of_tiny_model(enum machine machine) {
    tiny_make("llama", "q4_0");
    return talk_on(machine, "tiny.gguf");
}

tenon_status talk_open_context(void *state, tenon_error *error) {
    struct talk *t = state;
    return cards_open_context(&t->config, &t->context, error);
}

tenon_status talk_open_file(void *state, tenon_error *error) {
    struct talk *t = state;
    return tenon_gguf_open(t->path, &t->gguf, error);
}

tenon_status talk_load(void *state, tenon_error *error) {
    struct talk *t = state;
    return tenon_model_create(t->context, t->gguf, &t->model, error);
}

tenon_status talk_start(void *state, tenon_error *error) {
    struct talk *t = state;
    const tenon_sequence_config config = {sizeof config, TALK_TOKENS, .batch = 3, .key_type = "f32",
                                          .value_type = "f32"};
    return tenon_sequence_create(t->model, &config, &t->sequence, error);
}

tenon_status talk_feed(void *state, tenon_error *error) {
    static const int32_t tokens[TALK_TOKENS] = {1, 9, 3, 7, 2, 8, 4};
    struct talk *t = state;
    size_t row = tenon_model_describe(t->model)->token_count;
    tenon_status status = TENON_OK;
    for (uint32_t at; !status && (at = tenon_sequence_length(t->sequence)) < TALK_TOKENS;) {
        uint32_t count = at < TALK_PROMPT ? TALK_PROMPT - at : 1;
        const tenon_feed feed = {sizeof feed, tokens + at, count, t->logits + at * row,
                                 .logit_rows = count};
        status = tenon_sequence_feed(t->sequence, &feed, error);
    }
    return status;
}

tenon_status talk_through(struct talk *talk, tenon_error *error) {
    tenon_status status = talk_open_context(talk, error);
    status = status ? status : talk_open_file(talk, error);
    status = status ? status : talk_load(talk, error);
    status = status ? status : talk_start(talk, error);
    return status ? status : talk_feed(talk, error);
}

void talk_end(void *state) {
    struct talk *t = state;
    tenon_sequence_destroy(t->sequence);
    tenon_model_destroy(t->model);
    tenon_gguf_close(t->gguf);
    tenon_context_destroy(t->context);
    t->sequence = NULL;
    t->model = NULL;
    t->gguf = NULL;
    t->context = NULL;
}

bool talks_agree(const struct talk *a, const struct talk *b) {
    return have_same_bits(a->logits, b->logits, TALK_TOKENS);
}
