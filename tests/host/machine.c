/* The limits that the affinity mask and control groups set. */
#include "host/machine.h"
#include "rig.h"
#include "support/scratch.h"

#include <sched.h>

static void expect_limits(uint32_t cpus, uint64_t memory_bytes) {
    struct machine_limits limits = {.cpus = 16, .memory_bytes = 1000000};
    machine_apply_cgroups(&limits, "membership", "fs");
    ck_assert_uint_eq(limits.cpus, cpus);
    ck_assert_uint_eq(limits.memory_bytes, memory_bytes);
}

START_TEST(the_tightest_ancestor_counts_in_version_2) {
    expect_limits(16, 1000000);
    save_text("membership", "0::/slice/job:1\n");
    save_text("fs/slice/job:1/cpu.max", "max 100000\n");
    save_text("fs/slice/job:1/memory.max", "max\n");
    save_text("fs/slice/other/cpu.max", "100000 100000\n");
    expect_limits(16, 1000000);
    save_text("fs/slice/cpu.max", "250000 100000\n");
    save_text("fs/slice/memory.max", "8192\n");
    save_text("fs/slice/job:1/memory.max", "4096\n");
    expect_limits(3, 4096);
}
END_TEST

/* A container sees its own group as the root, whatever path is listed. */
START_TEST(a_container_is_limited_in_version_1) {
    save_text("membership", "junk\n4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n");
    save_text("fs/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    save_text("fs/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    save_text("fs/memory/memory.limit_in_bytes", "9223372036854771712\n");
    expect_limits(16, 1000000);
    save_text("fs/cpu,cpuacct/cpu.cfs_quota_us", "5000\n");
    save_text("fs/memory/memory.limit_in_bytes", "4096\n");
    expect_limits(1, 4096);
}
END_TEST

START_TEST(the_affinity_mask_limits_threads) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    rig.config.threads = 16;
    ASSERT_OK(OPEN(&cpu));
    ck_assert_uint_eq(tenon_context_threads(rig.context), 1);
}
END_TEST

static const struct {
    int capacities[8]; /* 0 for a CPU without the file */
    unsigned mask;
    uint32_t big_cpus;
} PROCESSORS[] = {
    {{414, 414, 414, 414, 1024, 1024, 1000, 1000}, 0xff, 4},
    {{1024, 250, 250, 250, 250, 760, 760, 760}, 0xff, 4},    /* mid-size cores count */
    {{160, 160, 160, 160, 498, 498, 1024, 1024}, 0xff, 4},   /* even under half of the largest */
    {{260, 260, 340, 340, 870, 870, 870, 1024}, 0xff, 4},    /* little cores of two speeds */
    {{414, 414, 414, 414, 1024, 1024, 1024, 1024}, 0x1e, 1}, /* only the mask counts */
    {{414, 414, 414, 414, 1024, 1024, 1024, 1024}, 0x0f, 0}, /* only little cores */
    {{512, 512, 512, 512, 1024, 1024, 1024, 1024}, 0xff, 0},
    {{414, 414, 414, 414, 1024, 1024, 1024, 0}, 0xff, 0},
    {{0}, 0xff, 0},
};

START_TEST(little_cores_are_left_out) {
    struct cpu_mask mask = {0};
    for (int i = 0; i < 8; i++) {
        char path[64], text[16];
        snprintf(path, sizeof path, "cpus/cpu%d/cpu_capacity", i);
        snprintf(text, sizeof text, "%d\n", PROCESSORS[_i].capacities[i]);
        if (PROCESSORS[_i].capacities[i]) {
            save_text(path, text);
        }
        if (PROCESSORS[_i].mask >> i & 1) {
            cpu_mask_add(&mask, i);
        }
    }
    ck_assert_uint_eq(machine_big_cpus(&mask, "cpus"), PROCESSORS[_i].big_cpus);
}
END_TEST

TCase *machine_tests(void) {
    TCase *tests = in_scratch_folders(rig_case("machine"));
    tcase_add_test(tests, the_tightest_ancestor_counts_in_version_2);
    tcase_add_test(tests, a_container_is_limited_in_version_1);
    tcase_add_test(tests, the_affinity_mask_limits_threads);
    tcase_add_loop_test(tests, little_cores_are_left_out, 0,
                        sizeof PROCESSORS / sizeof *PROCESSORS);
    return tests;
}
