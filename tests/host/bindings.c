/* Running one plan on other bytes, and when that needs planning again. */
#include "rig.h"

static tenon_tensor *x, *out;

/* out = x, on a device that counts how often it is planned for. */
static void plan_copy(void) {
    gpu.takes_segments = true;
    ASSERT_OK(OPEN(&gpu));
    x = matrix_in(counting_buffer("x", 0, 6, 1), 2, 1, 0);
    out = tenon_copy(rig.graph, x, variable("out", 2, 1));
    ASSERT_OK(make_plan());
}

static tenon_status run_with(const tenon_tensor *tensor, tenon_buffer *buffer, uint64_t offset) {
    const tenon_binding *binding = &(tenon_binding){sizeof *binding, tensor, buffer, offset};
    return run_plan(
        &(tenon_run_config){sizeof(tenon_run_config), .bindings = &binding, .binding_count = 1});
}

START_TEST(another_offset_is_free_and_lasts_one_run) {
    plan_copy();
    ASSERT_OK(run_plan(NULL));
    uint64_t version = gpu.storage_version;
    ASSERT_OK(run_plan(NULL));
    ck_assert_uint_eq(gpu.storage_version, version);
    ASSERT_OK(run_with(x, buffer_named("x"), 16));
    ck_assert_str_eq(values("out"), "5 6");
    ck_assert_uint_ne(gpu.storage_version, version);
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("out"), "1 2");
    ck_assert_uint_eq(gpu.preparations, 1);
}
END_TEST

START_TEST(another_home_plans_again) {
    plan_copy();
    static float own[2];
    ASSERT_OK(run_with(
        out, rig_buffer((tenon_buffer_config){.bytes = sizeof own, .name = "own", .memory = own}),
        0));
    ck_assert_str_eq(steps(), "copy@gpu out:gpu>host");
    ck_assert(own[0] == 1 && own[1] == 2);
}
END_TEST

START_TEST(a_new_overlap_plans_again) {
    plan_copy();
    ASSERT_OK(run_with(out, buffer_named("x"), 4));
    ck_assert_str_eq(steps(), "x:gpu>gpu copy@gpu");
    ck_assert_str_eq(values("x"), "1 1 2 4 5 6");
}
END_TEST

START_TEST(a_wrong_binding_runs_nothing) {
    plan_copy();
    tenon_buffer *buffer = buffer_named("x");
    ASSERT_FAILS(run_with(x, buffer, 20), TENON_INVALID, "bind \"x\": it runs past the end");
    ASSERT_FAILS(run_with(x, buffer, UINT64_MAX - 3), TENON_INVALID, "past the end");
    ASSERT_FAILS(run_with(x, buffer, 2), TENON_INVALID, "not aligned");
    ASSERT_FAILS(run_with(x, NULL, 0), TENON_INVALID, "the buffer is null");
    ASSERT_FAILS(run_with(out, counting_buffer("w", TENON_BUFFER_CONSTANT, 2, 0), 0), TENON_INVALID,
                 "the buffer is constant");
    new_graph();
    ASSERT_FAILS(run_with(variable("stranger", 2, 1), buffer, 0), TENON_INVALID, "in this graph");
    ck_assert_uint_eq(gpu.runs, 0);
    ASSERT_OK(run_with(x, buffer, 4));
    ck_assert_str_eq(values("out"), "2 3");
}
END_TEST

START_TEST(a_plan_survives_its_streams_scratch_moving) {
    struct fake *device = _i ? &gpu : &cpu;
    device->takes_segments = true;
    ASSERT_OK(OPEN(device));
    x = variable("x", 2, 1);
    binary_into(TENON_OP_ADD, binary(TENON_OP_ADD, x, x), x, x);
    ASSERT_OK(make_plan());
    ASSERT_OK(run_plan(NULL));
    uint64_t version = device->storage_version;

    new_graph();
    tenon_tensor *large = variable("large", 100, 100);
    binary(TENON_OP_ADD, large, large);
    tenon_plan *larger = NULL;
    ASSERT_OK(tenon_plan_create(rig.stream, rig.graph, &larger, &test_error));
    tenon_plan_destroy(larger);
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("x"), "9 18");
    ck_assert(device->storage_version != version && device->preparations == 2);
}
END_TEST

TCase *binding_tests(void) {
    TCase *tests = rig_case("bindings");
    tcase_add_test(tests, another_offset_is_free_and_lasts_one_run);
    tcase_add_test(tests, another_home_plans_again);
    tcase_add_test(tests, a_new_overlap_plans_again);
    tcase_add_test(tests, a_wrong_binding_runs_nothing);
    tcase_add_loop_test(tests, a_plan_survives_its_streams_scratch_moving, 0, 2);
    return tests;
}
