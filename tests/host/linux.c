/* The host's tests that need Linux: ELF files, control groups, affinity and NUMA nodes. */
#include "rig.h"

int main(void) {
    TCase *(*const cases[])(void) = {loader_tests, machine_tests, topology_tests, NULL};
    return run_suite("linux", cases);
}
