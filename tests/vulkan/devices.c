/* Finding devices, losing them, and the pipeline cache. */
#include "gpu/rig.h"
#include "spy.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static stored add_sum(void) {
    stored sum = filled(64, 1, 0);
    tenon_binary_into(graph, TENON_OP_ADD, filled(64, 1, 1).tensor, filled(64, 1, 2).tensor,
                      sum.tensor);
    return sum;
}

START_TEST(no_driver_is_an_error_only_if_vulkan_is_named) {
    setenv("VK_ICD_FILENAMES", "/nonexistent.json", 1);
    setenv("VK_DRIVER_FILES", "/nonexistent.json", 1);
    assert_skipped("no Vulkan driver");
}
END_TEST

START_TEST(defaults_open_no_software_device_and_a_child_can_destroy_them) {
    tenon_context *plain;
    ASSERT_OK(tenon_context_create(NULL, &plain, &test_error));
    tenon_device_report device = TENON_INIT(tenon_device_report);
    for (uint32_t i = 0; tenon_context_device(plain, i, &device) == TENON_OK; i++) {
        ck_assert(!(device.flags & TENON_DEVICE_SOFTWARE));
    }
    ASSERT_OK(open_rig(NULL));
    add_sum();
    ASSERT_OK(run_rig(NULL));
    pid_t child = fork();
    if (child == 0) {
        spy.live_allocations = 0; /* they are the parent's, and freeing one would show */
        close_rig();
        tenon_context_destroy(plain);
        _exit(EXIT_SUCCESS);
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    close_rig();
    tenon_context_destroy(plain);
}
END_TEST

START_TEST(a_wrong_option_is_named) {
    ASSERT_FAILS(open_rig("vulkan.integer_dot=yes"), TENON_INVALID,
                 "integer_dot takes 0 to 1, not 'yes'");
}
END_TEST

/* Before the first run, before the one that records, and before a replay. */
START_TEST(a_lost_device_is_a_status) {
    ASSERT_OK(open_rig(NULL));
    stored sum = add_sum();
    ASSERT_OK(tenon_plan_create(stream, graph, &plan, &test_error));
    for (int run = 0; run < _i; run++) {
        ASSERT_OK(run_rig(NULL));
    }
    spy.is_lost = true;
    ASSERT_FAILS(run_rig(NULL), TENON_DEVICE_FAILED, "the device was lost");
    float value;
    ASSERT_FAILS(tenon_buffer_read(sum.buffer, 0, &value, sizeof value, &test_error),
                 TENON_DEVICE_FAILED, "the device was lost");
    close_rig();
}
END_TEST

static void run_with_cache(const char *loaded, const char *saved) {
    spy = (spy_record){.cache_data = saved};
    ASSERT_OK(open_rig(NULL));
    stored sum = add_sum();
    ASSERT_OK(tenon_plan_create(stream, graph, &plan, &test_error));
    ck_assert_uint_eq(spy.pipelines, 0);
    ASSERT_OK(run_rig(NULL));
    ck_assert_uint_eq(spy.pipelines, 1);
    assert_filled(sum, 3);
    close_rig();
    ck_assert_str_eq(spy.loaded_cache, loaded);
}

START_TEST(pipelines_are_cached_and_a_damaged_file_is_ignored) {
    char folder[] = "/tmp/tenon-vulkan-XXXXXX", path[128];
    ck_assert_ptr_nonnull(mkdtemp(folder));
    setenv("XDG_CACHE_HOME", folder, 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    run_with_cache("", "compiled");
    run_with_cache("compiled", "compiled more");
    glob_t files;
    snprintf(path, sizeof path, "%s/tenon/vulkan/*", folder);
    ck_assert_int_eq(glob(path, 0, NULL, &files), 0);
    ck_assert_uint_eq(files.gl_pathc, 1);
    ck_assert_int_eq(truncate(files.gl_pathv[0], 12), 0);
    run_with_cache("", "again");
    run_with_cache("again", "again");

    snprintf(path, sizeof path, "%s", files.gl_pathv[0]);
    globfree(&files);
    for (; strlen(path) >= strlen(folder); *strrchr(path, '/') = '\0') {
        remove(path);
    }
}
END_TEST

TCase *device_tests(void) {
    TCase *tests = tcase_create("devices");
    tcase_add_test(tests, no_driver_is_an_error_only_if_vulkan_is_named);
    tcase_add_test(tests, defaults_open_no_software_device_and_a_child_can_destroy_them);
    tcase_add_test(tests, a_wrong_option_is_named);
    tcase_add_loop_test(tests, a_lost_device_is_a_status, 0, 3);
    tcase_add_test(tests, pipelines_are_cached_and_a_damaged_file_is_ignored);
    return tests;
}
