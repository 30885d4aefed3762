/* Eight threads at once. CI also runs this under ThreadSanitizer. */
#include "kernels.h"
#include "talk.h"

#include <pthread.h>
#include <tenon/models/tokenizer.h>

enum { THREADS = 8 };

static struct worker {
    pthread_t thread;
    struct talk talk;
    tenon_status status;
    tenon_error error;
} workers[THREADS];

static pthread_barrier_t start;
static tenon_tokenizer *tokenizer;

static tenon_status use_tokenizer(tenon_error *error) {
    int32_t *tokens = NULL;
    uint64_t count;
    tenon_status status = tenon_tokenize(tokenizer, "1 2 3", 5, 0, &tokens, &count, error);
    tenon_tokens_free(tokens);
    return status;
}

static void *use_shared_model(void *argument) {
    struct worker *w = argument;
    pthread_barrier_wait(&start);
    w->status = use_tokenizer(&w->error);
    w->status = w->status ? w->status : talk_start(&w->talk, &w->error);
    w->status = w->status ? w->status : talk_feed(&w->talk, &w->error);
    tenon_sequence_destroy(w->talk.sequence);
    return NULL;
}

static void *use_own_context(void *argument) {
    struct worker *w = argument;
    pthread_barrier_wait(&start);
    w->status = talk_through(&w->talk, &w->error);
    talk_end(&w->talk);
    return NULL;
}

static void run_workers(void *(*work)(void *), const struct talk *talk) {
    ck_assert_int_eq(pthread_barrier_init(&start, NULL, THREADS), 0);
    for (struct worker *w = workers; w < workers + THREADS; w++) {
        *w = (struct worker){.talk = *talk, .error = TENON_INIT(tenon_error)};
        ck_assert_int_eq(pthread_create(&w->thread, NULL, work, w), 0);
    }
    for (struct worker *w = workers; w < workers + THREADS; w++) {
        ck_assert_int_eq(pthread_join(w->thread, NULL), 0);
    }
    for (const struct worker *w = workers; w < workers + THREADS; w++) {
        ck_assert_msg(w->status == TENON_OK, "%s", w->error.message);
    }
}

static void assert_logits_are_a_lone_threads(const struct talk *talk) {
    struct talk alone = {talk->config, .path = talk->path};
    ASSERT_OK(talk_through(&alone, &test_error));
    talk_end(&alone);
    for (const struct worker *w = workers; w < workers + THREADS; w++) {
        ck_assert(talks_agree(&w->talk, &alone));
    }
}

/* They also race to place, move and pack the weights. */
START_TEST(eight_streams_share_a_model) {
    struct talk talk = talk_of_tiny_model(_i);
    ASSERT_OK(talk_open_context(&talk, &test_error));
    ASSERT_OK(talk_open_file(&talk, &test_error));
    ASSERT_OK(talk_load(&talk, &test_error));
    ASSERT_OK(tenon_tokenizer_create(talk.gguf, &tokenizer, &test_error));
    run_workers(use_shared_model, &talk);
    assert_logits_are_a_lone_threads(&talk);
    tenon_tokenizer_destroy(tokenizer);
    talk_end(&talk);
}
END_TEST

START_TEST(eight_contexts_share_nothing) {
#ifdef __SANITIZE_THREAD__
    kernels_open(); /* keeps the plugins loaded: it cannot see the lock that guards dlclose's work
                     */
#endif
    struct talk talk = talk_of_tiny_model(CPU_ALONE);
    run_workers(use_own_context, &talk);
    assert_logits_are_a_lone_threads(&talk);
}
END_TEST

enum { SIDE = 64 };

static struct {
    tenon_context *context;
    tenon_buffer *weights, *vector;
    tenon_graph *graphs[2]; /* the second reads half of the weights, and so has them unpacked */
    tenon_tensor *results[2];
} shared;

static tenon_status multiply_once(tenon_stream *stream, int which, float *sums,
                                  tenon_error *error) {
    const tenon_buffer_config config = {sizeof config, .bytes = SIDE * sizeof *sums};
    tenon_binding binding = {sizeof binding, .tensor = shared.results[which]};
    const tenon_run_config run = {sizeof run, .bindings = &(const tenon_binding *){&binding},
                                  .binding_count = 1};
    tenon_plan *plan = NULL;
    tenon_status status = tenon_buffer_create(shared.context, &config, &binding.buffer, error);
    status = status ? status : tenon_plan_create(stream, shared.graphs[which], &plan, error);
    for (int i = 0; i < 3; i++) {
        status = status ? status : tenon_plan_run(plan, &run, error);
    }
    status = status ? status : tenon_stream_wait(stream, error);
    status = status ? status : tenon_buffer_read(binding.buffer, 0, sums, config.bytes, error);
    tenon_plan_destroy(plan);
    tenon_buffer_destroy(binding.buffer);
    return status;
}

static void *plan_shared_graphs(void *argument) {
    struct worker *w = argument;
    tenon_stream *stream = NULL;
    pthread_barrier_wait(&start);
    w->status = tenon_stream_create(shared.context, &stream, &w->error);
    for (int round = 0; round < 10 && w->status == TENON_OK; round++) {
        float sums[SIDE] = {0}, last = 0;
        w->status = multiply_once(stream, w == workers && round == 2, sums, &w->error);
        w->status = w->status ? w->status
                              : tenon_buffer_read(shared.weights, (SIDE * SIDE - 1) * sizeof last,
                                                  &last, sizeof last, &w->error);
        if (w->status == TENON_OK && (sums[5] != 5 * SIDE || last != SIDE - 1)) {
            w->status = TENON_FAIL(&w->error, TENON_INVALID, "got %g and %g", sums[5], last);
        }
    }
    tenon_stream_destroy(stream);
    return NULL;
}

/* Row r of the weights is all r, and the vector is the second row. */
static void build_shared_graphs(void) {
    static float values[SIDE][SIDE];
    for (int r = 0; r < SIDE; r++) {
        for (int i = 0; i < SIDE; i++) {
            values[r][i] = (float)r;
        }
    }
    tenon_buffer_config config = {sizeof config, TENON_BUFFER_CONSTANT, sizeof values,
                                  .memory = values};
    ASSERT_OK(tenon_buffer_create(shared.context, &config, &shared.weights, &test_error));
    config = (tenon_buffer_config){sizeof config, .bytes = sizeof values[1]};
    ASSERT_OK(tenon_buffer_create(shared.context, &config, &shared.vector, &test_error));
    ASSERT_OK(tenon_buffer_write(shared.vector, 0, values[1], config.bytes, &test_error));
    tenon_buffer *unused;
    ASSERT_OK(tenon_buffer_create(shared.context, &config, &unused, &test_error));
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(tenon_graph_create(shared.context, &shared.graphs[i], &test_error));
        tenon_graph *graph = shared.graphs[i];
        tenon_operand w = tenon_dense(TENON_TYPE_F32, SIDE, SIDE >> i, 1, 1);
        tenon_operand x = tenon_dense(TENON_TYPE_F32, SIDE, 1, 1, 1);
        tenon_operand y = tenon_dense(TENON_TYPE_F32, SIDE >> i, 1, 1, 1);
        shared.results[i] = tenon_binary_into(graph, TENON_OP_MATMUL,
                                              tenon_graph_tensor(graph, &w, shared.weights, 0),
                                              tenon_graph_tensor(graph, &x, shared.vector, 0),
                                              tenon_graph_tensor(graph, &y, unused, 0));
    }
    tenon_buffer_destroy(unused);
}

START_TEST(eight_streams_plan_one_graph_while_its_weights_move) {
    struct talk talk = talk_of_small_model(_i);
    ASSERT_OK(talk_open_context(&talk, &test_error));
    shared.context = talk.context;
    build_shared_graphs();
    run_workers(plan_shared_graphs, &talk);
    tenon_graph_destroy(shared.graphs[0]);
    tenon_graph_destroy(shared.graphs[1]);
    tenon_buffer_destroy(shared.weights);
    tenon_buffer_destroy(shared.vector);
    talk_end(&talk);
}
END_TEST

static TCase *thread_tests(void) {
    TCase *tests = scratch_case("threads");
    tcase_add_loop_test(tests, eight_streams_share_a_model, 0, MACHINE_COUNT);
    tcase_add_test(tests, eight_contexts_share_nothing);
    tcase_add_loop_test(tests, eight_streams_plan_one_graph_while_its_weights_move, 0,
                        MACHINE_COUNT);
    return tests;
}

int main(void) {
    return run_suite("threads", (TCase * (*const[])(void)){thread_tests, NULL});
}
