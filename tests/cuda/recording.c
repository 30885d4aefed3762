/* Graphs, their edges, and cancelling. */
#include "gpu/rig.h"
#include "stand_in/stand_in.h"

static void run_times(int count) {
    for (int i = 0; i < count; i++) {
        ASSERT_OK(run_rig(NULL));
    }
}

START_TEST(a_reused_segment_is_recorded_once) {
    ASSERT_OK(open_rig(_i ? GPU ".fusion=0" : GPU ".fusion=0," GPU ".graphs=0"));
    stored count = filled(64, 1, 0), one = filled(64, 1, 1);
    for (int i = 0; i < 3; i++) {
        tenon_binary_into(graph, TENON_OP_ADD, count.tensor, one.tensor, count.tensor);
    }
    run_times(5);
    ck_assert_int_eq(stand_in.launches, _i ? 3 : 15);
    ck_assert_int_eq(stand_in.graph_nodes, _i ? 3 : 0);
    ck_assert_int_eq(stand_in.graph_launches, _i ? 4 : 0);
    assert_filled(count, 15);
    close_rig();
}
END_TEST

/* The rows that two copies read and write, and whether the second must follow the first. */
START_TEST(edges_join_only_dependent_launches) {
    static const struct {
        int from[2], to[2], edges;
    } pairs[] = {{{0, 2}, {1, 3}, 0},
                 {{0, 0}, {1, 2}, 0},
                 {{0, 1}, {1, 2}, 1},
                 {{0, 2}, {1, 0}, 1},
                 {{0, 2}, {1, 1}, 1}};
    ASSERT_OK(open_rig(NULL));
    tenon_tensor *rows = filled(64, 4, 1).tensor;
    for (int i = 0; i < 2; i++) {
        tenon_copy(graph, tenon_slice(graph, rows, 1, pairs[_i].from[i], 1),
                   tenon_slice(graph, rows, 1, pairs[_i].to[i], 1));
    }
    run_times(2);
    ck_assert_int_eq(stand_in.graph_nodes, 2);
    ck_assert_int_eq(stand_in.graph_edges,
                     pairs[_i].edges || strcmp(GPU, "hip") == 0); /* which has no branches */
    close_rig();
}
END_TEST

START_TEST(many_independent_launches_come_before_their_reader) {
    enum { ROWS = 21 };
    ASSERT_OK(open_rig(NULL));
    stored rows = filled(64, ROWS, 0), one = filled(64, 1, 1), result = filled(64, ROWS, 0);
    for (int i = 0; i < ROWS; i++) {
        tenon_tensor *row = tenon_slice(graph, rows.tensor, 1, i, 1);
        tenon_binary_into(graph, TENON_OP_ADD, row, one.tensor, row);
    }
    tenon_copy(graph, rows.tensor, result.tensor);
    run_times(3);
    assert_filled(result, 3);
    close_rig();
}
END_TEST

/* One column is prepared by the product itself. */
START_TEST(columns_are_prepared_again_only_when_they_change) {
    int64_t columns = _i ? 2 : 1;
    ASSERT_OK(open_rig(NULL));
    stored x = filled(64, columns, 1), weight = filled(64, 8, 2), results[3];
    for (int i = 0; i < 3; i++) {
        results[i] = filled(8, columns, 0);
        tenon_binary_into(graph, TENON_OP_MATMUL, weight.tensor, x.tensor, results[i].tensor);
        if (i == 1) {
            tenon_binary_into(graph, TENON_OP_ADD, x.tensor, x.tensor, x.tensor);
        }
    }
    run_times(2);
    ck_assert_int_eq(stand_in_runs("prepare_columns"), _i ? 4 : 0);
    assert_filled(results[1], 256);
    assert_filled(results[2], 512);
    close_rig();
}
END_TEST

static int32_t after_a_launch(void *user) {
    return stand_in_runs("elementwise") > *(const int64_t *)user;
}

/* The estimates put some 5,000 launches in a batch. */
START_TEST(a_long_run_can_be_cancelled) {
    enum { NODES = 16000 };
    ASSERT_OK(open_rig(GPU ".fusion=0"));
    stored count = filled(1, 1, 0), one = filled(1, 1, 1);
    for (int i = 0; i < NODES; i++) {
        tenon_binary_into(graph, TENON_OP_ADD, count.tensor, one.tensor, count.tensor);
    }
    for (int run = 0; run < 2; run++) { /* launch by launch, and then as graphs */
        int64_t before = stand_in_runs("elementwise");
        ASSERT_FAILS(
            run_rig(&(tenon_run_config){sizeof(tenon_run_config), .should_abort = after_a_launch,
                                        .abort_user = &before}),
            TENON_CANCELLED, "cancelled");
        ck_assert_int_lt(stand_in_runs("elementwise") - before, NODES * 2 / 3);
        ck_assert_int_gt(stand_in_runs("elementwise") - before, NODES / 2); /* two whole batches */
    }
    ASSERT_OK(tenon_buffer_fill(count.buffer, 0, 0, sizeof(float), &test_error));
    run_times(1);
    assert_filled(count, NODES);
    close_rig();
}
END_TEST

TCase *recording_tests(void) {
    TCase *tests = tcase_create("recording");
    tcase_add_loop_test(tests, a_reused_segment_is_recorded_once, 0, 2);
    tcase_add_loop_test(tests, edges_join_only_dependent_launches, 0, 5);
    tcase_add_test(tests, many_independent_launches_come_before_their_reader);
    tcase_add_loop_test(tests, columns_are_prepared_again_only_when_they_change, 0, 2);
    tcase_add_test(tests, a_long_run_can_be_cancelled);
    return tests;
}
