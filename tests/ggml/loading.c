/* Which releases of ggml the adapter serves, and each variant of their interface. */
#include "program.h"

#include <stdlib.h>

static const char *const variants[] = {"stage0", "stage2", "stage3", "stage4", "stage5"};
enum { VARIANTS = sizeof variants / sizeof *variants };

START_TEST(a_known_interface_gets_one_gpu) {
    ggml_registry *registry = load_adapter(variants[_i]);
    ck_assert_msg(registry, "%s", ggml->log);
    ck_assert_int_eq(registry->interface_version, ggml->version);
    ck_assert_uint_eq(registry->device_count(registry), 1);
    device = registry->device(registry, 0);
    ck_assert_str_eq(device->name(device), "Tenon");
    ck_assert_int_eq(device->type(device), GGML_DEVICE_GPU);
    ck_assert_ptr_eq(device->registry, registry);
    ck_assert_ptr_null(registry->function(registry, "ggml_backend_split_buffer_type"));
}
END_TEST

/* The first version has no bus address between the type and the four flags. */
START_TEST(the_properties_fit_the_variant) {
    open_program(variants[_i]);
    _Alignas(8) uint8_t bytes[80];
    size_t flags =
        (ggml->version == 1 ? 4 : 6) * sizeof(void *) + (ggml->version == 1 ? sizeof(int) : 0);
    memset(bytes, 7, sizeof bytes);
    device->properties(device, bytes);
    ck_assert_mem_eq(bytes + flags, "\1\0\1\1", 4);
    ck_assert_uint_eq(bytes[flags + 4], ggml->version == 1 ? 7 : 1);
    close_program();
}
END_TEST

START_TEST(an_unknown_interface_is_refused) {
    ck_assert_ptr_null(load_adapter("stage1"));
    ASSERT_LOGGED("ggml 0.0.131 has a backend interface that the adapter does not know");
}
END_TEST

START_TEST(a_missing_function_is_named) {
    ck_assert_ptr_null(load_adapter("incomplete"));
    ASSERT_LOGGED("does not export ggml_graph_nodes");
}
END_TEST

START_TEST(a_second_ggml_is_refused) {
    ck_assert_ptr_nonnull(load_adapter("stage5"));
    mock *first = ggml;
    ck_assert_ptr_null(load_adapter("stage2"));
    ggml = first;
    ASSERT_LOGGED("two copies of ggml");
    ck_assert_ptr_nonnull(load_adapter("stage5"));
}
END_TEST

START_TEST(an_expert_is_skipped_only_where_ggml_allows_it) {
    open_program(variants[_i]);
    ggml_tensor *ids = vector(weights, 128, 1), *y = SET(vector(scratch, 0, 1), 7);
    ids->type = TENON_TYPE_I32;
    write_bytes(ids, &(int32_t){-1}, 0, sizeof(int32_t));
    node(y, OP_MUL_MAT_ID, SET(vector(weights, 0, 2), 1, 2), SET(vector(weights, 64, 2), 3, 4))
        ->sources[2] = ids;
    ck_assert_int_eq(compute(), ggml->version == 3 ? GGML_DONE : GGML_FAILED);
    if (ggml->version == 3) {
        ASSERT_HOLDS(y, 0);
    }
    close_program();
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
    ck_assert(copy(x, y));
    ASSERT_HOLDS(y, 1, 0, 3);

    ggml_event *event = device->new_event(device);
    float got[3];
    queue_write(backend, x, FLOATS(4, 5));
    ck_assert(queue_copy(backend, backend, x, y));
    record(backend, event);
    follow(backend, event);
    queue_read(backend, y, got, sizeof got);
    finish(backend);
    ck_assert(got[0] == 4 && got[1] == 5 && got[2] == 3);
    device->release_event(device, event);
    close_program();
}
END_TEST

START_TEST(the_compute_flag_counts_only_where_it_exists) {
    open_program(variants[_i]);
    ggml_tensor *y = scale(SET(vector(scratch, 0, 1), 7), SET(vector(weights, 0, 1), 1), 2);
    y->flags = 0;
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, _i < 2 ? 2 : 7);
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

START_TEST(an_accelerator_in_host_memory_adds_none) {
    setenv("TENON_PLUGIN_PATH", MOCK_FOLDER "/../../check/.libs", 1);
    setenv("TENON_BACKEND", "wrong,reference", 1);
    setenv("TENON_OPTIONS", "host.memory=64M,wrong.fault=memoryless", 1);
    open_newest_program();
    size_t unused, total;
    device->memory(device, &unused, &total);
    ck_assert_uint_eq(total, 64 << 20);
    close_program();
}
END_TEST

TCase *loading_tests(void) {
    TCase *tests = tcase_create("loading");
    tcase_add_test(tests, an_unknown_interface_is_refused);
    tcase_add_test(tests, a_missing_function_is_named);
    tcase_add_test(tests, a_second_ggml_is_refused);
    tcase_add_test(tests, an_accelerator_in_host_memory_adds_none);
    tcase_add_loop_test(tests, a_known_interface_gets_one_gpu, 0, VARIANTS);
    tcase_add_loop_test(tests, the_properties_fit_the_variant, 0, VARIANTS);
    tcase_add_loop_test(tests, an_expert_is_skipped_only_where_ggml_allows_it, 0, VARIANTS);
    tcase_add_loop_test(tests, every_slot_is_where_the_variant_has_it, 0, VARIANTS);
    tcase_add_loop_test(tests, the_compute_flag_counts_only_where_it_exists, 0, VARIANTS);
    tcase_add_loop_test(tests, the_borrowed_cpu_gets_each_thread_count, 0, VARIANTS);
    return tests;
}
