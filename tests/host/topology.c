/* Where threads and weights go, on made-up machines. */
#include "host/topology.h"
#include "host/pages.h"
#include "rig.h"
#include "support/scratch.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static struct topology machine_of(uint64_t usable, uint32_t threads) {
    struct cpu_mask mask = {0};
    for (int number = 0; number < 64; number++) {
        if (usable >> number & 1) {
            cpu_mask_add(&mask, number);
        }
    }
    struct topology topology;
    ck_assert(topology_read(&topology, &mask, "nodes", threads));
    return topology;
}

/* Each core's second thread is numbered after all the first ones. Node 1 has only memory. */
static void save_two_sockets(void) {
    save_text("nodes/node0/cpulist", "0-3,8-11\n");
    save_text("nodes/node1/cpulist", "\n");
    save_text("nodes/node2/cpulist", "4-6,7,12-15\n");
    save_text("nodes/online", "0-2\n");
}

static uint64_t cpus_of(const struct topology *topology, uint32_t team, uint32_t thread) {
    struct cpu_mask mask = topology_cpus(topology, team, thread);
    uint64_t bits = 0;
    for (int number = 0; number < 64; number++) {
        bits |= (uint64_t)cpu_mask_has(&mask, number) << number;
    }
    return bits;
}

static const struct {
    uint64_t usable;
    uint32_t team, thread;
    uint64_t cpus;
} PINS[] = {
    {0xffff, 16, 4, 0x0100},  {0xffff, 16, 8, 0x0010},
    {0xffff, 16, 16, 0xffff}, {0xffff, 4, 1, 0x0f0f},
    {0xffff, 4, 2, 0xf0f0},   {0x00fe, 3, 2, 0x00f0},
    {0x0f0f, 4, 1, 0x0f0f},   {0xffff, 1, 0, 0xffff},
    {0xffff, 0, 1, 0xffff},   {0, 2, 1, 0},
};

START_TEST(a_thread_gets_a_cpu_or_a_node) {
    save_two_sockets();
    struct topology topology = machine_of(PINS[_i].usable, 16);
    ck_assert_uint_eq(cpus_of(&topology, PINS[_i].team, PINS[_i].thread), PINS[_i].cpus);
    topology_free(&topology);
}
END_TEST

START_TEST(a_system_without_nodes_has_one) {
    struct topology topology = machine_of(0x35, 4);
    ck_assert_uint_eq(cpus_of(&topology, 4, 2), 0x10);
    ck_assert_uint_eq(cpus_of(&topology, 3, 2), 0x35);
    topology_free(&topology);
}
END_TEST

START_TEST(a_node_gets_the_rows_of_its_threads) {
    save_two_sockets();
    struct topology topology = machine_of(0xf0f3, 10); /* two CPUs, and eight */
    struct node_share first = topology_share(&topology, 0, 101ULL * MIB);
    ck_assert(first.node == 0 && first.end_thread == 2);
    ck_assert_uint_eq(first.end, 20ULL * MIB);
    struct node_share second = topology_share(&topology, 2, 101ULL * MIB);
    ck_assert(second.node == 2 && second.end_thread == 10);
    ck_assert_uint_eq(second.end, 101ULL * MIB);
    ck_assert_uint_eq(topology_share(&topology, 0, 5ULL * MIB).end, MIB);
    topology_free(&topology);
}
END_TEST

/* -1 if the kernel has no policies, or they are forbidden, as in many containers. */
static int policy_at(const void *address) {
    enum { OF_ADDRESS = 2 };
    int policy = -1;
    syscall(SYS_get_mempolicy, &policy, NULL, 0UL, address, (unsigned long)OF_ADDRESS);
    return policy;
}

/* The second node is not there, so the kernel grants only the first share. */
START_TEST(the_kernel_is_asked_for_each_share) {
    enum { PREFERRED = 1, BYTES = 32 * MIB };
    save_text("nodes/node0/cpulist", "0\n");
    save_text("nodes/node1000/cpulist", "1-3\n");
    struct topology topology = machine_of(0xf, 4);
    char *memory = pages_allocate(BYTES);
    int before = policy_at(memory);
    topology_place(&topology, memory, BYTES);
    ck_assert_int_eq(policy_at(memory + BYTES / 4 - 1), PREFERRED);
    ck_assert_int_eq(policy_at(memory + BYTES / 4), before);
    pages_release(memory, BYTES);
    topology_free(&topology);
}
END_TEST

TCase *topology_tests(void) {
    TCase *tests = in_scratch_folders(rig_case("topology"));
    tcase_add_loop_test(tests, a_thread_gets_a_cpu_or_a_node, 0, sizeof PINS / sizeof *PINS);
    tcase_add_test(tests, a_system_without_nodes_has_one);
    tcase_add_test(tests, a_node_gets_the_rows_of_its_threads);
    if (policy_at(tests) >= 0) {
        tcase_add_test(tests, the_kernel_is_asked_for_each_share);
    } else {
        puts("skipped, since memory policies are not allowed: the_kernel_is_asked_for_each_share");
    }
    return tests;
}
