/* Whole models on the stand-in, with nothing left to another backend. */
#include "models/tiny_model.h"
#include "stand_in/stand_in.h"

#include <stdlib.h>

/* The bounds are those of docs/models.md. */
typedef struct model_case {
    const char *architecture, *weights, *cache;
    double bound;
} model_case;

static float wanted[LOGIT_COUNT], got[LOGIT_COUNT];

/* A prompt, a batch for the GEMV of a few columns, and single tokens, which come to be a graph. */
static void assert_agrees(model_case model) {
    static const uint32_t usual[] = {29, 5, 1, 1, 1}, longer[] = {24, 5, 1, 1, 1, 1, 1, 1, 1, 1};
    /* A hybrid's tokens take turns between two plans. */
    const uint32_t *batches = strcmp(model.architecture, "qwen35moe") == 0 ? longer : usual;
    tenon_sequence_config config = {sizeof config, .context = PROMPT_LENGTH,
                                    .key_type = model.cache, .value_type = model.cache};
    tenon_sequence *sequence;
    int32_t tokens[PROMPT_LENGTH];
    tiny_prompt(1, tokens);
    tiny t;
    tiny_make(model.architecture, model.weights);
    ASSERT_OK(tiny_load(&t, "reference", NULL));
    tiny_logits(&t, config, 1, wanted);
    tiny_close(&t);
    ASSERT_OK(tiny_load(&t, GPU, NULL));
    ASSERT_OK(tenon_sequence_create(t.model, &config, &sequence, &test_error));
    for (size_t i = 0, done = 0; done < PROMPT_LENGTH; done += batches[i++]) {
        ASSERT_OK(tiny_feed(sequence, tokens + done, batches[i], got, batches[i]));
        double error =
            relative_error(got, wanted + done * VOCABULARY, (size_t)batches[i] * VOCABULARY);
        ck_assert_msg(error < model.bound, "%s, from token %zu: an error of %g", model.weights,
                      done, error);
    }
    tenon_sequence_destroy(sequence);
    tiny_close(&t);
    ck_assert_int_gt(stand_in.graph_launches, 0);
    ck_assert_int_eq(stand_in.live_objects, 0);
}

enum { NUMERIC_TYPES = 28 };

START_TEST(a_weight_type_agrees_with_the_reference) {
    uint32_t type = 0;
    for (int left = _i; !tenon_type(type) || tenon_type_is_integer(type) || left-- > 0;) {
        type++;
    }
    stand_in.multiprocessors = 4;
    assert_agrees((model_case){"llama", tenon_type(type)->name,
                               type == TENON_TYPE_F32 ? "f32" : "f16",
                               type == TENON_TYPE_F32      ? 1e-4
                               : tenon_type_is_float(type) ? 3e-3
                                                           : 0.04});
}
END_TEST

static const model_case others[] = {
    {"qwen2", "f32", "f32", 1e-4},  {"qwen3", "f16", "f16", 3e-3},
    {"gpt2", "q8_0", "q8_0", 0.04}, {"qwen35moe", "f32", "f32", 1e-4},
    {"gemma4", "f32", "f32", 1e-4}, {"gpt-oss", "f32", "f32", 1e-4}};

START_TEST(an_architecture_agrees_on_the_oldest_card) {
    stand_in.capability = OLDEST_TARGET;
    assert_agrees(others[_i]);
}
END_TEST

START_TEST(a_model_spreads_over_two_small_cards) {
    stand_in.cards = 2;
    stand_in.multiprocessors = 2;
    stand_in.megabytes = 5;
    assert_agrees((model_case){"llama", "f32", "f32", 1e-4});
    ck_assert_int_gt(stand_in.peer_copies, 0);
}
END_TEST

/* Beside its two layers, the model looks up the token and has its logits' product. The norms of
 * Qwen3's heads take one more for the queries and one for the keys. */
START_TEST(a_token_takes_five_launches_a_layer) {
    static const char *const architectures[] = {"llama", "qwen2", "qwen3"};
    int launches = 2 + 2 * (_i == 2 ? 7 : 5);
    tenon_sequence_config config = {sizeof config, .context = 512};
    tenon_sequence *sequence;
    tiny t;
    stand_in.multiprocessors = 4;
    tiny_make(architectures[_i], "q4_K_M");
    stand_in.launches = 0; /* without a CPU plugin, the card has encoded the weights */
    ASSERT_OK(tiny_load(&t, GPU, NULL));
    ASSERT_OK(tenon_sequence_create(t.model, &config, &sequence, &test_error));
    for (int32_t token = 0; token < 3; token++) {
        ASSERT_OK(tiny_feed(sequence, &token, 1, got, 1));
    }
    ck_assert_int_eq(stand_in.launches, launches);
    ck_assert_int_eq(stand_in.graph_nodes, launches);
    if (strcmp(GPU, "cuda") == 0 && NEWEST_TARGET >= 90 && _i < 2) {
        ck_assert_int_eq(stand_in.early_edges, launches - 1);
    }
    tenon_sequence_destroy(sequence);
    tiny_close(&t);
}
END_TEST

static TCase *models(void) {
    TCase *tests = scratch_case("models");
    add_sweep(tests, a_weight_type_agrees_with_the_reference, NUMERIC_TYPES);
    tcase_add_loop_test(tests, an_architecture_agrees_on_the_oldest_card, 0, COUNT(others));
    tcase_add_loop_test(tests, a_token_takes_five_launches_a_layer, 0, 3);
    tcase_add_test(tests, a_model_spreads_over_two_small_cards);
    return tests;
}

int main(void) {
    setenv("TENON_OPTIONS", GPU ".proof=0", 1); /* it would spoil the counts; see proof.sh */
    return run_suite(GPU " models", (TCase * (*const[])(void)){models, NULL});
}
