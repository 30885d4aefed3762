/* What a graph refuses, and how it says so. */
#include "host/op_rules.h"
#include "rig.h"

#include <math.h>

static void expect_fault(const tenon_tensor *result, const char *message) {
    ck_assert_ptr_null(result);
    ASSERT_FAILS(make_plan(), TENON_INVALID, message);
    new_graph();
}

START_TEST(a_message_names_the_node_and_its_operands) {
    ASSERT_OK(OPEN(&cpu));
    tenon_tensor *x = variable("x", 3, 1);
    for (int i = 0; i < 12; i++) {
        binary(TENON_OP_ADD, x, x);
    }
    tenon_tensor *product = binary(TENON_OP_MATMUL, weight("w", 4, 2), x);
    expect_fault(tenon_reshape(rig.graph, binary(TENON_OP_ADD, product, x), 1, 1, 1, 1),
                 "matmul #12: the row lengths differ; input \"w\" is f32[4, 2]; "
                 "input \"x\" is f32[3]");
}
END_TEST

START_TEST(an_unnamed_node_is_called_by_its_number) {
    ASSERT_OK(OPEN(&cpu));
    tenon_tensor *x = variable("x", 1, 1);
    for (int i = 0; i < 1001; i++) {
        x = binary(TENON_OP_ADD, x, x);
    }
    ASSERT_OK(make_plan());
    tenon_step_report step = TENON_INIT(tenon_step_report);
    for (uint32_t i = 0; i < 1001; i++) {
        char name[16];
        snprintf(name, sizeof name, "#%u", i);
        ASSERT_OK(tenon_plan_step(rig.plan, i, &step));
        ck_assert_str_eq(step.name, name);
    }
}
END_TEST

static const struct {
    uint32_t type;
    int64_t shape[2], strides[2];
    uint64_t offset;
    const char *message;
} LAYOUTS[] = {
    {4, {1, 1}, {4, 4}, 0, "the type is unknown"},
    {TENON_TYPE_F32, {-1, 1}, {4, 4}, 0, "negative"},
    {TENON_TYPE_F32, {2, 2}, {4, -8}, 0, "negative"},
    {TENON_TYPE_F32, {INT64_C(1) << 32, INT64_C(1) << 32}, {0, 0}, 0, "too large"},
    {TENON_TYPE_F32, {2, 3}, {4, INT64_C(1) << 62}, 0, "too large"},
    {TENON_TYPE_F32, {2, 2}, {4, 10}, 0, "a stride is not aligned"},
    {TENON_TYPE_F32, {2, 1}, {4, 8}, 2, "not aligned for the type"},
    {TENON_TYPE_F32, {64, 1}, {4, 256}, 4, "f32[64]: it runs past the end"},
    {TENON_TYPE_F32, {1, 1}, {4, 4}, UINT64_MAX - 3, "it runs past the end"},
    {TENON_TYPE_Q8_0, {33, 1}, {34, 68}, 0, "q8_0[33]: a row is not a whole number of blocks"},
    {TENON_TYPE_Q8_0, {64, 1}, {68, 136}, 0, "not consecutive"},
};

START_TEST(tensors_and_views_have_sound_layouts) {
    ASSERT_OK(OPEN(&cpu));
    tenon_operand layout = tenon_dense(LAYOUTS[_i].type, 1, 1, 1, 1);
    memcpy(layout.shape, LAYOUTS[_i].shape, sizeof LAYOUTS[_i].shape);
    memcpy(layout.strides, LAYOUTS[_i].strides, sizeof LAYOUTS[_i].strides);
    expect_fault(tenon_graph_view(rig.graph, variable("x", 64, 1), &layout, LAYOUTS[_i].offset),
                 LAYOUTS[_i].message);
    expect_fault(tenon_graph_tensor(rig.graph, &layout, buffer_named("x"), LAYOUTS[_i].offset),
                 LAYOUTS[_i].message);
}
END_TEST

static tenon_tensor *typed(uint32_t type, int64_t n0, int64_t n1, int64_t n2) {
    tenon_operand layout = tenon_dense(type, n0, n1, n2, 1);
    tenon_buffer_config config = {.bytes = tenon_span(&layout), .name = "t"};
    return tenon_graph_tensor(rig.graph, &layout, rig_buffer(config), 0);
}

static tenon_tensor *f32(int64_t n0, int64_t n1, int64_t n2) {
    return typed(TENON_TYPE_F32, n0, n1, n2);
}

static tenon_tensor *node(uint32_t op, const void *params, tenon_tensor *a, tenon_tensor *b,
                          tenon_tensor *c) {
    return tenon_graph_op(rig.graph, op, params, (tenon_tensor *[]){a, b, c},
                          c   ? 3
                          : b ? 2
                              : 1,
                          NULL);
}

START_TEST(each_op_has_its_shape_rule) {
    ASSERT_OK(OPEN(&cpu));
    expect_fault(binary(TENON_OP_ADD, f32(4, 1, 1), f32(3, 1, 1)), "does not repeat");
    expect_fault(binary(TENON_OP_MUL, f32(4, 1, 1), f32(0, 1, 1)), "does not repeat");
    expect_fault(binary(TENON_OP_SWIGLU, f32(4, 2, 1), f32(4, 1, 1)), "the shapes differ");
    expect_fault(tenon_unary(rig.graph, TENON_OP_SILU, row_index("i", 0)), "not float");
    expect_fault(tenon_copy(rig.graph, f32(4, 1, 1), f32(2, 2, 1)), "the shapes differ");
    expect_fault(binary(TENON_OP_GET_ROWS, f32(4, 2, 1), f32(1, 1, 1)), "not i32 or i64");
    expect_fault(binary(TENON_OP_SET_ROWS, f32(4, 1, 1), row_index("i", 0)), "needs a destination");
    expect_fault(tenon_set_rows(rig.graph, f32(4, 2, 1), row_index("i", 0), f32(4, 8, 1)),
                 "one index for each row");
    expect_fault(binary(TENON_OP_MATMUL, f32(4, 1, 2), f32(4, 1, 3)), "batches do not divide");
    expect_fault(tenon_norm(rig.graph, TENON_OP_RMS_NORM, f32(4, 1, 1), NAN), "epsilon");

    tenon_softmax_params softmax = {sizeof softmax, .scale = 1};
    expect_fault(node(TENON_OP_SOFTMAX, &softmax, f32(4, 2, 1), f32(4, 1, 1), NULL), "the mask");
    tenon_rope_params rope = {sizeof rope, .dimensions = 4, .base = 1, .frequency_scale = 1,
                              .magnitude = 1};
    expect_fault(node(TENON_OP_ROPE, &rope, f32(2, 1, 1), row_index("i", 0), NULL),
                 "more than a row");
    expect_fault(node(TENON_OP_ROPE, &rope, f32(4, 1, 2), row_index("i", 0), NULL), "positions");
    tenon_attention_params attention = {sizeof attention, .scale = 1};
    expect_fault(node(TENON_OP_ATTENTION, &attention, f32(4, 1, 3), f32(4, 8, 2), f32(4, 8, 2)),
                 "heads or batches do not divide");
    expect_fault(node(TENON_OP_ATTENTION, &attention, f32(4, 1, 1), f32(4, 8, 1), f32(4, 7, 1)),
                 "one value for each key");
}
END_TEST

START_TEST(nodes_are_complete_and_write_where_they_may) {
    ASSERT_OK(OPEN(&cpu));
    expect_fault(tenon_unary(rig.graph, 255, f32(1, 1, 1)), "the op is unknown");
    expect_fault(tenon_unary(rig.graph, TENON_OP_ADD, f32(1, 1, 1)), "required input is missing");
    expect_fault(binary(TENON_OP_SILU, f32(1, 1, 1), f32(1, 1, 1)), "too many inputs");
    expect_fault(tenon_unary(rig.graph, TENON_OP_NORM, f32(1, 1, 1)), "parameters are missing");
    expect_fault(tenon_copy(rig.graph, f32(2, 1, 1), weight("w", 2, 1)), "is constant");
    expect_fault(binary_into(TENON_OP_ADD, f32(1, 1, 1), f32(1, 1, 1), row_index("i", 0)),
                 "another type");
    tenon_operand layout = tenon_dense(TENON_TYPE_F32, 2, 2, 1, 1);
    expect_fault(tenon_copy(rig.graph, tenon_graph_transient(rig.graph, &layout), NULL),
                 "no node has written");
    layout.strides[1] = sizeof(float);
    expect_fault(tenon_copy(rig.graph, f32(2, 2, 1), tenon_graph_transient(rig.graph, &layout)),
                 "share bytes");

    tenon_tensor *x = f32(1, 1, 1);
    ASSERT_OK(make_plan());
    tenon_graph *planned = rig.graph;
    ck_assert_ptr_null(binary(TENON_OP_ADD, x, x));
    ASSERT_FAILS(tenon_graph_status(planned, &test_error), TENON_INVALID, "after it was planned");
    new_graph();
    expect_fault(binary(TENON_OP_ADD, x, x), "another graph's");
}
END_TEST

START_TEST(objects_of_two_contexts_do_not_mix) {
    ASSERT_OK(OPEN(&cpu));
    tenon_context *other = NULL;
    ASSERT_OK(tenon_context_create(NULL, &other, &test_error));
    tenon_buffer_config config = {sizeof config, .bytes = 4};
    tenon_buffer *buffer = NULL;
    ASSERT_OK(tenon_buffer_create(other, &config, &buffer, &test_error));
    expect_fault(matrix_in(buffer, 1, 1, 0), "another context's");
    ASSERT_FAILS(tenon_buffer_copy(counting_buffer("own", 0, 1, 0), 0, buffer, 0, 4, &test_error),
                 TENON_INVALID, "two contexts");
    tenon_buffer_destroy(buffer);

    new_group("own");
    config.group = rig.group;
    ASSERT_FAILS(tenon_buffer_create(other, &config, &buffer, &test_error), TENON_INVALID,
                 "another context's");
    tenon_stream *stream = NULL;
    ASSERT_OK(tenon_stream_create(other, &stream, &test_error));
    ASSERT_FAILS(tenon_plan_create(stream, rig.graph, &rig.plan, &test_error), TENON_INVALID,
                 "two contexts");
    tenon_stream_destroy(stream);
    tenon_context_destroy(other);
}
END_TEST

/* Parameters as ABI 1.3 might have them. */
struct later_params {
    tenon_norm_params first;
    float since_1, since_3;
};

START_TEST(a_newer_parameter_passes_only_while_it_is_unset) {
    ASSERT_OK(OPEN(&cpu));
    struct later_params params = {.first.size = sizeof params};
    ck_assert_ptr_nonnull(node(TENON_OP_NORM, &params, f32(1, 1, 1), NULL, NULL));
    params.since_3 = 1;
    expect_fault(node(TENON_OP_NORM, &params, f32(1, 1, 1), NULL, NULL), "does not know");
}
END_TEST

START_TEST(a_node_needs_the_version_of_its_newest_set_parameter) {
    const struct params_growth growth[] = {{1, offsetof(struct later_params, since_1)},
                                           {3, offsetof(struct later_params, since_3)},
                                           {0, 0}};
    struct op_rule rule = {.params_size = sizeof(struct later_params), .growth = growth};
    struct later_params params = {{sizeof params, 1e-5f}, 0, 0};
    ck_assert_uint_eq(params_oldest_minor(&rule, &params), 0);
    params.since_1 = 1;
    ck_assert_uint_eq(params_oldest_minor(&rule, &params), 1);
    params = (struct later_params){.since_3 = 1};
    ck_assert_uint_eq(params_oldest_minor(&rule, &params), 3);
    rule = (struct op_rule){.since_minor = 2};
    ck_assert_uint_eq(node_oldest_minor(&rule, &(tenon_node){0}), 2);
}
END_TEST

START_TEST(a_graph_has_limits_on_nodes_and_tensors) {
    ASSERT_OK(OPEN(&cpu));
    tenon_tensor *x = variable("x", 1, 1);
    for (int nodes = 0; nodes < 262144; nodes++) {
        binary_into(TENON_OP_ADD, x, x, x);
    }
    ASSERT_OK(tenon_graph_status(rig.graph, &test_error));
    expect_fault(binary_into(TENON_OP_ADD, x, x, x), "limit of 262144 nodes");
    x = variable("x", 1, 1);
    for (int tensors = 1; tensors < 524288; tensors++) {
        tenon_graph_view(rig.graph, x, tenon_tensor_layout(x), 0);
    }
    ASSERT_OK(tenon_graph_status(rig.graph, &test_error));
    expect_fault(binary(TENON_OP_ADD, x, x), "limit of 524288 tensors");
}
END_TEST

TCase *validation_tests(void) {
    TCase *tests = rig_case("validation");
    tcase_add_test(tests, a_message_names_the_node_and_its_operands);
    tcase_add_test(tests, an_unnamed_node_is_called_by_its_number);
    tcase_add_loop_test(tests, tensors_and_views_have_sound_layouts, 0,
                        sizeof LAYOUTS / sizeof LAYOUTS[0]);
    tcase_add_test(tests, each_op_has_its_shape_rule);
    tcase_add_test(tests, nodes_are_complete_and_write_where_they_may);
    tcase_add_test(tests, a_graph_has_limits_on_nodes_and_tensors);
    tcase_add_test(tests, objects_of_two_contexts_do_not_mix);
    tcase_add_test(tests, a_newer_parameter_passes_only_while_it_is_unset);
    tcase_add_test(tests, a_node_needs_the_version_of_its_newest_set_parameter);
    return tests;
}
