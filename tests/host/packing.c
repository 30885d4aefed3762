/* Packing weights, and telling the owner of their pages. Looped tests run on `cpu`, then `gpu`. */
#include "rig.h"

#include <stdlib.h>

/* Two units and one plain row. */
static const float WEIGHTS[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
static const char PRODUCT[] = "5 11 17 23 29";

static uint64_t copied_bytes;

static void note_copied(void *start, const void *memory, uint64_t bytes) {
    ck_assert_ptr_eq(memory, (char *)start + copied_bytes);
    copied_bytes += bytes;
}

static tenon_tensor *mapped_weight(const float *memory, int64_t columns, int64_t rows) {
    copied_bytes = 0;
    tenon_buffer *buffer = rig_buffer((tenon_buffer_config){.flags = TENON_BUFFER_CONSTANT,
                                                            .bytes = columns * rows * sizeof(float),
                                                            .name = "w",
                                                            .memory = (void *)memory,
                                                            .copied = note_copied,
                                                            .copied_user = (void *)memory});
    return matrix_in(buffer, columns, rows, 0);
}

static struct fake *open_packer(int on_gpu) {
    struct fake *device = on_gpu ? &gpu : &cpu;
    device->packs = true;
    ASSERT_OK(OPEN(device));
    return device;
}

static void plan_product(tenon_tensor *w) {
    binary_into(TENON_OP_MATMUL, w, variable("x", 2, 1), variable("out", 5, 1));
    ASSERT_OK(make_plan());
}

static void expect_product(bool is_packed, const char *product) {
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("out"), product);
    tenon_step_report step = TENON_INIT(tenon_step_report);
    ASSERT_OK(tenon_plan_step(rig.plan, tenon_plan_step_count(rig.plan) - 1, &step));
    ck_assert_uint_eq(step.node->inputs[0]->flags,
                      TENON_OPERAND_CONSTANT | (is_packed ? TENON_OPERAND_PACKED : 0));
}

START_TEST(a_weight_is_packed_once_and_still_reads_plain) {
    struct fake *device = open_packer(_i);
    tenon_tensor *w = mapped_weight(WEIGHTS, 2, 5);
    binary_into(TENON_OP_GET_ROWS, w, row_index("token", 2), variable("row", 2, 1));
    plan_product(w);
    ASSERT_OK(make_plan());
    expect_product(true, PRODUCT);
    ck_assert_str_eq(values("row"), "5 6");
    ck_assert_uint_eq(device->packed_units, 2);
    ck_assert_uint_eq(copied_bytes, sizeof WEIGHTS);
    ck_assert_str_eq(values("w"), "1 2 3 4 5 6 7 8 9 10");
    ASSERT_OK(tenon_buffer_copy(buffer_named("out"), 0, buffer_named("w"), 12, 20, &test_error));
    ck_assert_str_eq(values("out"), "4 5 6 7 8");
}
END_TEST

START_TEST(a_plain_reader_unpacks_it_for_good) {
    struct fake *device = open_packer(_i);
    plan_product(mapped_weight(WEIGHTS, 2, 5));
    expect_product(true, PRODUCT);

    copied_bytes = 0; /* a card reads the mapped file again */
    new_graph();
    tenon_copy(rig.graph, matrix_in(buffer_named("w"), 2, 1, 8), variable("row", 2, 1));
    tenon_plan *reader = NULL;
    ASSERT_OK(tenon_plan_create(rig.stream, rig.graph, &reader, &test_error));
    expect_product(false, PRODUCT);
    ASSERT_OK(tenon_plan_run(reader, NULL, &test_error));
    tenon_plan_destroy(reader);
    ck_assert_str_eq(values("row"), "3 4");
    ck_assert_uint_eq(device->packed_units, 2);
}
END_TEST

START_TEST(a_packed_weight_can_be_written) {
    open_packer(_i);
    plan_product(weight("w", 2, 5));
    expect_product(true, PRODUCT);
    ASSERT_OK(tenon_buffer_fill(buffer_named("w"), 4, 0, 8, &test_error));
    expect_product(true, "1 8 17 23 29");
}
END_TEST

START_TEST(a_device_with_no_room_to_unpack_gives_the_weight_to_the_host) {
    open_packer(true);
    plan_product(weight("w", 2, 5));
    expect_product(true, PRODUCT);
    gpu.true_memory_bytes = gpu.devices[0].bytes_held + sizeof WEIGHTS - 1;
    ASSERT_OK(tenon_buffer_fill(buffer_named("w"), 4, 0, 8, &test_error));
    ck_assert_str_eq(tenon_buffer_home(buffer_named("w")), "host");
    ck_assert_ptr_nonnull(strstr(rig.log, "gpu is short of memory: \"w\""));
    gpu.true_memory_bytes = 0;
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("out"), "1 8 17 23 29");
}
END_TEST

START_TEST(packing_is_skipped_when_memory_is_short) {
    rig.config.options = "host.memory=64";
    open_packer(false);
    plan_product(mapped_weight(WEIGHTS, 2, 5));
    expect_product(false, PRODUCT);
    ck_assert(cpu.packed_units == 0 && copied_bytes == 0);
}
END_TEST

START_TEST(pages_are_given_up_only_if_they_were_copied) {
    gpu.imports = _i;
    ASSERT_OK(OPEN(&gpu));
    plan_product(mapped_weight(WEIGHTS, 2, 5));
    expect_product(false, PRODUCT);
    ck_assert_uint_eq(copied_bytes, _i ? 0 : sizeof WEIGHTS);
}
END_TEST

/* More than the host moves at a time, in units that do not divide that. */
START_TEST(a_large_weight_is_packed_in_pieces) {
    enum { COLUMNS = 1001, ROWS = 4501, COUNT = COLUMNS * ROWS };
    float *plain = malloc(COUNT * sizeof *plain), *read = malloc(COUNT * sizeof *read);
    for (int i = 0; i < COUNT; i++) {
        plain[i] = (float)i;
    }
    gpu.traits.memory_bytes = 32 << 20;
    struct fake *device = open_packer(_i);
    binary(TENON_OP_MATMUL, mapped_weight(plain, COLUMNS, ROWS), variable("x", COLUMNS, 1));
    ASSERT_OK(make_plan());
    ck_assert_uint_eq(device->packed_units, ROWS / 2);
    ck_assert_uint_eq(copied_bytes, COUNT * sizeof *plain);
    ASSERT_OK(
        tenon_buffer_read(buffer_named("w"), 4, read, (COUNT - 1) * sizeof *read, &test_error));
    ck_assert(relative_error(read, plain + 1, COUNT - 1) == 0);
    rig_close();
    free(plain);
    free(read);
}
END_TEST

TCase *packing_tests(void) {
    TCase *tests = rig_case("packing");
    tcase_add_loop_test(tests, a_weight_is_packed_once_and_still_reads_plain, 0, 2);
    tcase_add_loop_test(tests, a_plain_reader_unpacks_it_for_good, 0, 2);
    tcase_add_loop_test(tests, a_packed_weight_can_be_written, 0, 2);
    tcase_add_test(tests, a_device_with_no_room_to_unpack_gives_the_weight_to_the_host);
    tcase_add_test(tests, packing_is_skipped_when_memory_is_short);
    tcase_add_loop_test(tests, pages_are_given_up_only_if_they_were_copied, 0, 2);
    tcase_add_loop_test(tests, a_large_weight_is_packed_in_pieces, 0, 2);
    return tests;
}
