/* The host side of the CUDA or the HIP plugin. This program links the stand-in, so that is the
 * driver that the plugin finds. */
#include "gpu/rig.h"
#include "stand_in/stand_in.h"

#include <stdlib.h>

void assert_nothing_is_held(void) {
    ck_assert_int_eq(stand_in.live_objects, 0);
    ck_assert_int_eq(stand_in_context_depth(), 0);
}

void show_two_devices(void) {
    stand_in.cards = 2;
}

uint64_t mapped_host_bytes(void) {
    return (uint64_t)stand_in.pinned_bytes;
}

int main(void) {
    setenv("TENON_OPTIONS", GPU ".proof=0", 1); /* it would spoil the counts; see proof.sh */
    return run_suite(GPU, (TCase * (*const[])(void)){common_tests, device_tests, memory_tests,
                                                     recording_tests, NULL});
}
