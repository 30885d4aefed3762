/* Failures during a run, allocation, and several streams at once. */
#include "rig.h"
#include "support/posix.h"

#include <pthread.h>
#include <unistd.h>

/* Bit 0 chooses `gpu` over `cpu`, and bit 1 has it take whole segments. */
static struct fake *open_variant(int variant) {
    struct fake *device = variant & 1 ? &gpu : &cpu;
    device->takes_segments = variant & 2;
    ASSERT_OK(OPEN(device));
    return device;
}

static int32_t count_down(void *polls_left) {
    return --*(int *)polls_left < 0;
}

START_TEST(a_cancelled_run_leaves_the_plan_usable) {
    struct fake *device = open_variant(_i);
    tenon_tensor *x = variable("x", 2, 1), *y = x;
    for (int i = 0; i < 4; i++) {
        y = binary(TENON_OP_ADD, y, x);
    }
    tenon_copy(rig.graph, y, variable("out", 2, 1));
    ASSERT_OK(make_plan());
    int polls_left = 2;
    tenon_run_config config = {sizeof config, .should_abort = count_down,
                               .abort_user = &polls_left};
    ASSERT_OK(tenon_plan_run(rig.plan, &config, &test_error));
    ASSERT_FAILS(tenon_stream_wait(rig.stream, &test_error), TENON_CANCELLED, "cancelled");
    ck_assert_uint_eq(device->runs, 2);
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("out"), "5 10");
}
END_TEST

static void list_step(void *list, const tenon_timing *timing) {
    fprintf(list, "%s(", timing->node_count ? "" : timing->device);
    for (uint32_t i = 0; i < timing->node_count; i++) {
        fprintf(list, "%s%s", i ? " " : "", tenon_op_name(timing->nodes[i]->op));
    }
    fputs(")", list);
}

START_TEST(a_profile_has_each_step_once_and_in_order) {
    open_variant(_i);
    tenon_tensor *x = variable("x", 2, 1);
    tenon_copy(rig.graph, binary(TENON_OP_ADD, x, x), variable("out", 2, 1));
    ASSERT_OK(make_plan());
    char steps[128] = "";
    FILE *list = tmpfile();
    ASSERT_OK(run_plan(
        &(tenon_run_config){sizeof(tenon_run_config), .timed = list_step, .timed_user = list}));
    rewind(list);
    ck_assert_ptr_nonnull(fgets(steps, sizeof steps, list));
    fclose(list);
    ck_assert_str_eq(steps, _i & 2 ? "(add copy)" : "(add)(copy)");
    ck_assert_str_eq(values("out"), "2 4");
}
END_TEST

START_TEST(an_index_out_of_range_is_reported_once_at_wait) {
    open_variant(_i);
    tenon_tensor *out = tenon_tensor_name(variable("out", 2, 1), "embedding");
    binary_into(TENON_OP_GET_ROWS, weight("table", 2, 3), row_index("token", 3), out);
    ASSERT_OK(make_plan());
    ASSERT_OK(tenon_plan_run(rig.plan, NULL, &test_error));
    ASSERT_FAILS(tenon_stream_wait(rig.stream, &test_error), TENON_OUT_OF_RANGE,
                 _i ? "gpu: embedding: there is no row 3"
                    : "plain: get_rows \"embedding\": there is no row 3");
    ASSERT_OK(tenon_buffer_write(buffer_named("token"), 0, &(int32_t){2}, 4, &test_error));
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("out"), "5 6");
}
END_TEST

START_TEST(what_a_failed_device_left_goes_no_further) {
    rig.config.ops = "get_rows=gpu,add=plain";
    ASSERT_OK(OPEN(&cpu, &gpu));
    tenon_tensor *row = binary(TENON_OP_GET_ROWS, weight("table", 2, 3), row_index("token", 3));
    binary_into(TENON_OP_ADD, row, row, variable("out", 2, 1));
    ASSERT_OK(make_plan());
    ASSERT_FAILS(run_plan(NULL), TENON_OUT_OF_RANGE, "gpu: #0: there is no row 3");
    ck_assert_uint_eq(cpu.runs, 0);
}
END_TEST

START_TEST(the_valid_length_is_given_per_run) {
    open_variant(0);
    tenon_tensor *cache = variable("cache", 1, 8);
    tenon_attention_params params = {sizeof params, TENON_ATTENTION_VALID_LENGTH, .scale = 1};
    tenon_graph_op(rig.graph, TENON_OP_ATTENTION, &params,
                   (tenon_tensor *[]){variable("q", 1, 1), cache, cache}, 3, variable("out", 1, 1));
    ASSERT_OK(make_plan());
    tenon_run_config config = {sizeof config, .valid_length = 8};
    ASSERT_OK(run_plan(&config));
    config.valid_length = 9;
    ASSERT_FAILS(run_plan(&config), TENON_OUT_OF_RANGE, "valid length 9");
    config.valid_length = -1;
    ASSERT_FAILS(run_plan(&config), TENON_OUT_OF_RANGE, "valid length -1");
    ck_assert_str_eq(values("out"), "8");
}
END_TEST

/* A matmul on `gpu`, a mul on `npu` and an add on `cpu`, each with a workspace. */
static void open_three_devices(void) {
    rig.config.ops = "matmul=gpu,mul=npu,add=cpu";
    gpu.packs = gpu.takes_segments = true;
    cpu.bid.workspace_bytes = gpu.bid.workspace_bytes = cpu.bid.thread_workspace_bytes = 100;
    ASSERT_OK(OPEN(&cpu, &gpu, &npu));
}

/* Turns x = (1, 2) into (50, 242) with w = (1, 2; 3, 4). */
static void add_three_nodes(tenon_graph *graph, tenon_tensor *w, tenon_tensor *x,
                            tenon_tensor *out) {
    tenon_tensor *y = tenon_binary(graph, TENON_OP_MATMUL, w, x);
    y = tenon_binary(graph, TENON_OP_MUL, y, y);
    tenon_graph_op(graph, TENON_OP_ADD, NULL, (tenon_tensor *[]){y, y}, 2, out);
}

START_TEST(a_warm_plan_allocates_nothing) {
    open_three_devices();
    tenon_buffer *results = counting_buffer("out", 0, 4, 0);
    tenon_tensor *out = matrix_in(results, 2, 1, 0);
    add_three_nodes(rig.graph, weight("w", 2, 2), variable("x", 2, 1), out);
    uint64_t before = allocation_count;
    ck_assert(make_plan() == TENON_OK && allocation_count > before);

    const tenon_binding *binding = &(tenon_binding){sizeof *binding, out, results, 8};
    tenon_run_config config = {sizeof config, .bindings = &binding, .binding_count = 1};
    before = allocation_count;
    bool ran = run_plan(NULL) == TENON_OK && run_plan(&config) == TENON_OK;
    uint64_t after = allocation_count; /* Check's own assertions allocate */
    ck_assert(ran);
    ck_assert_uint_eq(after, before);
    ck_assert_str_eq(values("out"), "50 242 50 242");
}
END_TEST

/* Plans and runs over the shared weight, with a stream and buffers of its own. */
static tenon_status run_alone(tenon_buffer *weights, float *result, tenon_error *error) {
    tenon_operand vector = tenon_dense(TENON_TYPE_F32, 2, 1, 1, 1);
    tenon_operand matrix = tenon_dense(TENON_TYPE_F32, 2, 2, 1, 1);
    tenon_buffer_config config = {sizeof config, .bytes = tenon_span(&vector)};
    tenon_buffer *buffer = NULL;
    tenon_stream *stream = NULL;
    tenon_graph *graph = NULL;
    tenon_plan *plan = NULL;
    tenon_status status = tenon_buffer_create(rig.context, &config, &buffer, error);
    status = status ? status : tenon_buffer_write(buffer, 0, (float[]){1, 2}, config.bytes, error);
    status = status ? status : tenon_stream_create(rig.context, &stream, error);
    status = status ? status : tenon_graph_create(rig.context, &graph, error);
    if (status == TENON_OK) {
        tenon_tensor *x = tenon_graph_tensor(graph, &vector, buffer, 0);
        add_three_nodes(graph, tenon_graph_tensor(graph, &matrix, weights, 0), x, x);
        status = tenon_plan_create(stream, graph, &plan, error);
    }
    tenon_graph_destroy(graph);
    status = status ? status : tenon_plan_run(plan, NULL, error);
    status = status ? status : tenon_stream_wait(stream, error);
    status = status ? status : tenon_buffer_read(buffer, 0, result, config.bytes, error);
    tenon_buffer_destroy(buffer);
    tenon_plan_destroy(plan);
    tenon_stream_destroy(stream);
    return status;
}

static void *run_many_times(void *weights) {
    bool is_right = true;
    for (int i = 0; i < 200 && is_right; i++) {
        float result[2];
        is_right =
            run_alone(weights, result, NULL) == TENON_OK && result[0] == 50 && result[1] == 242;
    }
    return is_right ? weights : NULL;
}

START_TEST(several_streams_share_weights) {
    open_three_devices();
    tenon_buffer *weights = counting_buffer("w", TENON_BUFFER_CONSTANT, 4, 1);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) {
        ck_assert_int_eq(pthread_create(&threads[i], NULL, run_many_times, weights), 0);
    }
    for (int i = 0; i < 4; i++) {
        void *outcome;
        pthread_join(threads[i], &outcome);
        ck_assert_ptr_nonnull(outcome);
    }
    ck_assert_uint_eq(gpu.packed_units, 1);
}
END_TEST

static void *use_new_weights(void *argument) {
    float result[2];
    tenon_buffer *weights = argument;
    return run_alone(weights, result, NULL) == TENON_OK && result[0] == 50 ? weights : NULL;
}

/* Called in mid-run. */
static int32_t await_a_newcomer(void *weights) {
    pthread_t thread;
    void *outcome;
    ck_assert_int_eq(pthread_create(&thread, NULL, use_new_weights, weights), 0);
    ck_assert(pthread_join(thread, &outcome) == 0 && outcome);
    return 0;
}

START_TEST(new_buffers_are_placed_moved_and_packed_during_a_run) {
    open_three_devices();
    tenon_tensor *x = variable("x", 2, 1);
    binary_into(TENON_OP_ADD, x, x, x);
    ASSERT_OK(make_plan());
    new_group("layer");
    tenon_buffer *weights = counting_buffer("w", TENON_BUFFER_CONSTANT, 4, 1);
    ASSERT_OK(run_plan(&(tenon_run_config){
        sizeof(tenon_run_config), .should_abort = await_a_newcomer, .abort_user = weights}));
    ck_assert_uint_eq(gpu.packed_units, 1);
}
END_TEST

static bool lives_without_the_gpu(void) {
    gpu.held = 0; /* the rig requires that it stays so */
    uint32_t runs = gpu.runs;
    float value;
    bool is_refused =
        run_plan(NULL) == TENON_DEVICE_FAILED && strstr(test_error.message, "parent process") &&
        tenon_buffer_read(buffer_named("x"), 0, &value, sizeof value, NULL) == TENON_DEVICE_FAILED;
    new_graph();
    tenon_tensor *y = variable("y", 2, 1);
    binary_into(TENON_OP_ADD, y, y, y);
    bool goes_on =
        make_plan() == TENON_OK && run_plan(NULL) == TENON_OK && !strcmp(values("y"), "2 4");
    rig_close();
    return is_refused && goes_on && gpu.runs == runs;
}

START_TEST(a_child_of_fork_never_calls_its_parents_driver) {
    gpu.takes_segments = true;
    ASSERT_OK(OPEN(&cpu, &gpu));
    tenon_tensor *x = variable("x", 2, 1);
    binary_into(TENON_OP_ADD, x, x, x);
    ASSERT_OK(make_plan());
    ASSERT_OK(run_plan(NULL));
    ck_assert(holds_in_child(lives_without_the_gpu));
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("x"), "4 8");
}
END_TEST

TCase *running_tests(void) {
    TCase *tests = rig_case("running");
    tcase_add_loop_test(tests, a_cancelled_run_leaves_the_plan_usable, 0, 4);
    tcase_add_loop_test(tests, a_profile_has_each_step_once_and_in_order, 0, 4);
    tcase_add_loop_test(tests, an_index_out_of_range_is_reported_once_at_wait, 0, 2);
    tcase_add_test(tests, what_a_failed_device_left_goes_no_further);
    tcase_add_test(tests, the_valid_length_is_given_per_run);
    tcase_add_test(tests, a_warm_plan_allocates_nothing);
    tcase_add_test(tests, several_streams_share_weights);
    tcase_add_test(tests, new_buffers_are_placed_moved_and_packed_during_a_run);
    add_posix_test(tests, a_child_of_fork_never_calls_its_parents_driver, 1);
    return tests;
}
