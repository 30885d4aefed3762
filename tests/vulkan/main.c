/* The Vulkan plugin's host side, on whichever driver is installed. `tenon check` tests its shaders.
 */
#include "gpu/rig.h"
#include "spy.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SKIPPED = 77 };

void assert_nothing_is_held(void) {
    ck_assert_uint_eq(spy.live_allocations, 0);
}

void show_two_devices(void) {
    spy.has_two_devices = true;
}

uint64_t mapped_host_bytes(void) {
    return spy.mapped_bytes;
}

/* In a child, since a driver's threads do not survive the forks that Check makes. */
static bool has_device(void) {
    if (fork() == 0) {
        if (open_rig(NULL) != TENON_OK) {
            fprintf(stderr, "%s\n", test_error.message);
            _exit(EXIT_FAILURE);
        }
        _exit(EXIT_SUCCESS);
    }
    int status;
    return wait(&status) > 0 && !(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE);
}

int main(void) {
    unsetenv("VK_LOADER_DRIVERS_DISABLE");
    if (!has_device()) {
        return SKIPPED;
    }
    return run_suite("vulkan", (TCase * (*const[])(void)){common_tests, device_tests, memory_tests,
                                                          recording_tests, NULL});
}
