/* Which releases of ggml the adapter serves, and each variant of their interface. */
#include "program.h"

static const char *const known[] = {"0.9.5", "0.9.11", "0.10.0", "0.21.3"};
static const char *const unknown[] = {"0.0.6100", "0.8.9", "0.9.4", "0.22.0", "1.12.0"};
static const char *const variants[] = {"narrow", "flagged", "wide"};

START_TEST(a_known_version_gets_one_gpu) {
    ggml_registry *registry = load_adapter("wide", known[_i]);
    ck_assert_msg(registry, "%s", ggml->log);
    ck_assert_int_eq(registry->interface_version, 2);
    ck_assert_uint_eq(registry->device_count(registry), 1);
    device = registry->device(registry, 0);
    ck_assert_str_eq(device->name(device), "Tenon");
    ck_assert_int_eq(device->type(device), GGML_DEVICE_GPU);
    ck_assert_ptr_eq(device->registry, registry);
    ck_assert_ptr_eq(device->buffer_type(device)->device, device);
    ck_assert_ptr_null(registry->function(registry, "ggml_backend_split_buffer_type"));
}
END_TEST

START_TEST(an_unknown_version_is_refused) {
    ck_assert_ptr_null(load_adapter("wide", unknown[_i]));
    ASSERT_LOGGED("serves ggml 0.9.5 to 0.21, and not ggml");
    ASSERT_LOGGED(unknown[_i]);
}
END_TEST

START_TEST(a_missing_function_is_named) {
    ck_assert_ptr_null(load_adapter("incomplete", "0.12.0"));
    ASSERT_LOGGED("does not export ggml_graph_nodes");
}
END_TEST

START_TEST(every_slot_is_where_the_variant_has_it) {
    open_program(variants[_i]);
    ggml_tensor *x = SET(vector(weights, 0, 3), 1, 2, 3);
    fill(x, 0, 4, 4);
    ggml_tensor *y = scale(vector(scratch, 0, 3), x, 2);
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, 2, 0, 6);
    clear(scratch, 0);
    ASSERT_HOLDS(y, 0, 0, 0);
    close_program();
}
END_TEST

START_TEST(the_compute_flag_counts_only_where_it_exists) {
    open_program(variants[_i]);
    ggml_tensor *y = scale(SET(vector(scratch, 0, 1), 7), SET(vector(weights, 0, 1), 1), 2);
    y->flags = 0;
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, _i == 0 ? 2 : 7);
    y->flags = GGML_FLAG_COMPUTE;
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, 2);
    close_program();
}
END_TEST

START_TEST(the_borrowed_cpu_gets_each_thread_count) {
    open_program(variants[_i]);
    node(vector(scratch, 0, 2), OP_REVERSE, vector(weights, 0, 2), NULL);
    for (int threads = 0; threads <= 6; threads += 3) {
        set_threads(threads);
        ggml->cpu_threads = -1;
        ASSERT_COMPUTES();
        ck_assert_int_eq(ggml->cpu_threads, threads ? threads : -1);
    }
    close_program();
}
END_TEST

TCase *loading_tests(void) {
    TCase *tests = tcase_create("loading");
    tcase_add_loop_test(tests, a_known_version_gets_one_gpu, 0, sizeof known / sizeof *known);
    tcase_add_loop_test(tests, an_unknown_version_is_refused, 0, sizeof unknown / sizeof *unknown);
    tcase_add_test(tests, a_missing_function_is_named);
    tcase_add_loop_test(tests, every_slot_is_where_the_variant_has_it, 0, 3);
    tcase_add_loop_test(tests, the_compute_flag_counts_only_where_it_exists, 0, 3);
    tcase_add_loop_test(tests, the_borrowed_cpu_gets_each_thread_count, 0, 3);
    return tests;
}
