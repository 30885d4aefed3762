/* A perceptron with one hidden layer learns which of three rings a point is on, which no linear
 * model can. One plan serves every step, on the devices that the defaults choose. */
#include "application.h"

#include <math.h>

enum { FEATURES = 3, HIDDEN = 24, CLASSES = 3, BATCH = 48, STEPS = 600 };
enum { SGD, ADAMW, OPTIMIZERS };

static float points[BATCH][FEATURES], labels[BATCH][CLASSES];
static float first[HIDDEN * FEATURES], second[CLASSES * HIDDEN];
static float settings[TENON_ADAMW_SETTINGS], loss;
static int32_t guesses[BATCH];

/* The constant feature gives the hidden layer its biases. */
static void draw_batch(uint64_t *seed) {
    for (int i = 0; i < BATCH; i++) {
        float angle = (float)M_PI * random_float(seed);
        float radius = 0.3f + (float)(i % CLASSES) + 0.2f * random_float(seed);
        points[i][0] = radius * cosf(angle);
        points[i][1] = radius * sinf(angle);
        points[i][2] = 1;
        labels[i][i % CLASSES] = 1;
    }
}

static tenon_tensor *f32(int64_t n0, int64_t n1, void *memory) {
    return matrix(TENON_TYPE_F32, n0, n1, memory);
}

static tenon_tensor *random_weights(int64_t n0, int64_t n1, float *weights, uint64_t *seed) {
    for (int64_t i = 0; i < n0 * n1; i++) {
        weights[i] = random_float(seed) / sqrtf((float)n0);
    }
    return f32(n0, n1, weights);
}

static void add_update(int optimizer, tenon_tensor *weights, tenon_tensor *grad) {
    const int64_t *n = tenon_tensor_layout(weights)->shape;
    if (optimizer == SGD) {
        tenon_sgd_step(graph, weights, grad, f32(TENON_SGD_SETTINGS, 1, settings));
    } else {
        tenon_adamw_step(graph, weights, grad, f32(n[0], n[1], NULL), f32(n[0], n[1], NULL),
                         f32(TENON_ADAMW_SETTINGS, 1, settings));
    }
}

static void add_step(int optimizer, uint64_t *seed) {
    tenon_tensor *x = f32(FEATURES, BATCH, points), *y = f32(CLASSES, BATCH, labels);
    tenon_tensor *w1 = random_weights(FEATURES, HIDDEN, first, seed);
    tenon_tensor *w2 = random_weights(HIDDEN, CLASSES, second, seed);
    tenon_tensor *inner = tenon_binary(graph, TENON_OP_MATMUL, w1, x);
    tenon_tensor *hidden = tenon_unary(graph, TENON_OP_SILU, inner);
    tenon_tensor *logits = tenon_binary(graph, TENON_OP_MATMUL, w2, hidden);
    tenon_copy(graph, tenon_cross_entropy(graph, logits, y), f32(1, 1, &loss));
    tenon_copy(graph, tenon_argmax(graph, logits), matrix(TENON_TYPE_I32, 1, BATCH, guesses));

    tenon_tensor *at_logits = tenon_cross_entropy_back(graph, NULL, logits, y);
    tenon_tensor *at_hidden =
        tenon_binary(graph, TENON_OP_MATMUL, tenon_transpose(graph, w2), at_logits);
    tenon_tensor *at_inner = tenon_binary(graph, TENON_OP_SILU_BACK, at_hidden, inner);
    add_update(optimizer, w2, tenon_outer_product(graph, hidden, at_logits));
    add_update(optimizer, w1, tenon_outer_product(graph, x, at_inner));
}

/* The rate falls in a straight line, to 0 at the last step. */
static void schedule(int optimizer, int step) {
    float left = 1 - (float)step / STEPS;
    if (optimizer == SGD) {
        settings[TENON_SGD_RATE] = left;
        settings[TENON_SGD_DECAY] = 1e-4f;
        return;
    }
    settings[TENON_ADAMW_RATE] = 0.05f * left;
    settings[TENON_ADAMW_BETA1] = 0.9f;
    settings[TENON_ADAMW_BETA2] = 0.999f;
    settings[TENON_ADAMW_EPSILON] = 1e-8f;
    settings[TENON_ADAMW_DECAY] = 1e-2f;
    settings[TENON_ADAMW_CORRECTION1] = 1 / (1 - powf(0.9f, (float)step));
    settings[TENON_ADAMW_CORRECTION2] = 1 / (1 - powf(0.999f, (float)step));
}

START_TEST(a_classifier_converges) {
    uint64_t seed = 1;
    open_application(NULL);
    add_step(_i, &seed);
    for (int step = 1; step <= STEPS; step++) {
        draw_batch(&seed);
        schedule(_i, step);
        ASSERT_OK(run_application());
        ck_assert_msg(step > 1 || loss > 1, "the loss starts at %g, better than chance", loss);
    }
    /* The last batch, like each other, was judged before it was learned from. */
    ck_assert_float_lt(loss, 0.05f);
    for (int i = 0; i < BATCH; i++) {
        ck_assert_int_eq(guesses[i], i % CLASSES);
    }
}
END_TEST

TCase *training_tests(void) {
    TCase *tests = tcase_create("training");
    tcase_add_checked_fixture(tests, NULL, close_application);
    tcase_add_loop_test(tests, a_classifier_converges, 0, OPTIMIZERS);
    return tests;
}
