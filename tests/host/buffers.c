/* Reading, writing, filling and copying buffers in each kind of home. */
#include "rig.h"

static const char *const HOMES[] = {"host", "gpu", "npu"};

/* Brings a buffer to one of HOMES by using it in the op that is pinned there. */
static tenon_buffer *bring_home(tenon_buffer *buffer, int home) {
    const uint32_t ops[] = {TENON_OP_ADD, TENON_OP_MUL, TENON_OP_MATMUL};
    new_graph();
    tenon_tensor *x = matrix_in(buffer, 1, 1, 0);
    binary(ops[home], x, x);
    ASSERT_OK(make_plan());
    ck_assert_str_eq(tenon_buffer_home(buffer), HOMES[home]);
    return buffer;
}

static void open_three_homes(void) {
    rig.config.ops = "add=cpu,mul=gpu,matmul=npu";
    gpu.traits.memory_bytes = 32 << 20;
    ASSERT_OK(OPEN(&cpu, &gpu, &npu));
}

START_TEST(a_buffer_starts_zeroed_and_takes_ranges) {
    open_three_homes();
    tenon_buffer *b = bring_home(rig_buffer((tenon_buffer_config){.bytes = 20, .name = "b"}), _i);
    ck_assert_str_eq(values("b"), "0 0 0 0 0");
    ASSERT_OK(tenon_buffer_write(b, 4, (float[]){1, 2, 3}, 12, &test_error));
    ASSERT_OK(tenon_buffer_fill(b, 8, 0, 4, &test_error));
    ASSERT_OK(tenon_buffer_write(b, 20, "", 0, &test_error));
    ASSERT_FAILS(tenon_buffer_fill(b, 17, 1, 4, &test_error), TENON_OUT_OF_RANGE,
                 "buffer \"b\": 4 bytes at 17 pass its end at 20");
    ASSERT_FAILS(tenon_buffer_copy(b, 0, b, UINT64_MAX, 2, &test_error), TENON_OUT_OF_RANGE, "end");
    ck_assert_str_eq(values("b"), "0 1 0 3 0");
}
END_TEST

/* Between any two homes, and within one. */
START_TEST(a_stream_writes_and_copies_in_order) {
    open_three_homes();
    tenon_buffer *a = bring_home(counting_buffer("a", 0, 4, 1), _i / 3);
    tenon_buffer *b = bring_home(counting_buffer("b", 0, 4, 5), _i % 3);
    ASSERT_OK(tenon_stream_write(rig.stream, a, 4, (float[]){9, 8}, 8, &test_error));
    ASSERT_OK(tenon_stream_copy(rig.stream, b, 0, a, 4, 12, &test_error));
    ASSERT_OK(tenon_stream_copy(rig.stream, a, 4, a, 0, 8, &test_error));
    ASSERT_FAILS(tenon_stream_write(rig.stream, a, 13, "four", 4, &test_error), TENON_OUT_OF_RANGE,
                 "end");
    ASSERT_OK(tenon_stream_wait(rig.stream, &test_error));
    ck_assert_str_eq(values("a"), "1 1 9 4");
    ck_assert_str_eq(values("b"), "9 8 4 8");
}
END_TEST

/* On a 32-bit machine, the low bits of this size would be 16 bytes. */
START_TEST(a_size_beyond_the_address_space_is_refused) {
    ASSERT_OK(OPEN(&cpu));
    tenon_buffer_config config = TENON_INIT(tenon_buffer_config);
    config.bytes = UINT64_C(0xffffffff00000010);
    tenon_buffer *buffer;
    ASSERT_FAILS(tenon_buffer_create(rig.context, &config, &buffer, &test_error), TENON_NO_MEMORY,
                 "cannot allocate");
    config.memory = &config;
    ASSERT_FAILS(tenon_buffer_create(rig.context, &config, &buffer, &test_error), TENON_INVALID,
                 "address space");
}
END_TEST

START_TEST(copies_go_between_any_two_homes) {
    open_three_homes();
    tenon_buffer *to = bring_home(counting_buffer("to", 0, 4, 1), _i % 3);
    tenon_buffer *from = bring_home(counting_buffer("from", 0, 4, 5), _i / 3);
    ASSERT_OK(tenon_buffer_copy(to, 4, from, 8, 8, &test_error));
    ASSERT_OK(tenon_buffer_copy(to, 16, from, 0, 0, &test_error));
    ck_assert_str_eq(values("to"), "1 7 8 4");
}
END_TEST

/* Longer than the host's bounce buffer, so that the order of the pieces matters. */
START_TEST(a_copy_may_overlap_in_either_direction) {
    enum { COUNT = 1200000 };
    static float got[COUNT];
    open_three_homes();
    tenon_buffer *b = bring_home(counting_buffer("b", 0, COUNT + 1, 0), _i % 2);
    uint64_t to = _i / 2 ? 4 : 0, from = 4 - to;
    ASSERT_OK(tenon_buffer_copy(b, to, b, from, sizeof got, &test_error));
    ASSERT_OK(tenon_buffer_read(b, to, got, sizeof got, &test_error));
    int right = 0;
    for (int i = 0; i < COUNT; i++) {
        right += got[i] == (float)(i + (from != 0));
    }
    ck_assert_int_eq(right, COUNT);
}
END_TEST

START_TEST(wrong_buffers_are_refused_by_name) {
    ASSERT_OK(OPEN(&cpu));
    static const float fixed = 1;
    tenon_buffer *b = rig_buffer((tenon_buffer_config){
        .flags = TENON_BUFFER_CONSTANT, .bytes = 4, .name = "fixed", .memory = (void *)&fixed});
    ASSERT_FAILS(tenon_buffer_fill(b, 0, 0, 4, &test_error), TENON_INVALID,
                 "\"fixed\" wraps constant memory");
    tenon_buffer_config config = {sizeof config, .bytes = UINT64_MAX, .name = "vast"};
    ASSERT_FAILS(tenon_buffer_create(rig.context, &config, &b, &test_error), TENON_NO_MEMORY,
                 "\"vast\"");
    config.flags = 2;
    ASSERT_FAILS(tenon_buffer_create(rig.context, &config, &b, &test_error), TENON_INVALID,
                 "a flag is unknown");
}
END_TEST

TCase *buffer_tests(void) {
    TCase *tests = rig_case("buffers");
    tcase_add_loop_test(tests, a_buffer_starts_zeroed_and_takes_ranges, 0, 2);
    tcase_add_loop_test(tests, copies_go_between_any_two_homes, 0, 9);
    tcase_add_loop_test(tests, a_copy_may_overlap_in_either_direction, 0, 4);
    tcase_add_test(tests, wrong_buffers_are_refused_by_name);
    tcase_add_test(tests, a_size_beyond_the_address_space_is_refused);
    tcase_add_loop_test(tests, a_stream_writes_and_copies_in_order, 0, 9);
    return tests;
}
