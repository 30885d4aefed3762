#include "cpu-x86/detect.h"
#include "support/suite.h"

#include <cpuid.h>
#include <stdbool.h>

/* A processor that has every feature, under a system that enables these. */
static bool has_osxsave;
static uint64_t enabled_state;

static x86_registers every_feature(uint32_t leaf, uint32_t subleaf) {
    (void)subleaf;
    return (x86_registers){~0u, ~0u, leaf == 1 && !has_osxsave ? ~(uint32_t)bit_OSXSAVE : ~0u, ~0u};
}

static uint64_t read_state(void) {
    ck_assert_msg(has_osxsave, "XGETBV would trap");
    return enabled_state;
}

static uint32_t tiers_under(bool osxsave, uint64_t state) {
    has_osxsave = osxsave;
    enabled_state = state;
    return x86_usable_tiers(&(x86_probe){every_feature, read_state});
}

START_TEST(a_tier_needs_the_system_to_save_its_registers) {
    ck_assert_uint_eq(tiers_under(false, 0xe7), 1 << X86_BASELINE);
    ck_assert_uint_eq(tiers_under(true, 0x03), 1 << X86_BASELINE);
    ck_assert_uint_eq(tiers_under(true, 0x07), (1 << X86_AVX512_BW) - 1);
    ck_assert_uint_eq(tiers_under(true, 0xe7), (1 << X86_TIER_COUNT) - 1);
}
END_TEST

static uint32_t lacking; /* of leaf 7's ECX */

static x86_registers most_features(uint32_t leaf, uint32_t subleaf) {
    return (x86_registers){subleaf ? 0 : ~0u, ~0u, leaf == 7 ? ~lacking : ~0u, ~0u};
}

static int best_tier_without(uint32_t features) {
    has_osxsave = true;
    enabled_state = 0xe7;
    lacking = features;
    return 31 - __builtin_clz(x86_usable_tiers(&(x86_probe){most_features, read_state}));
}

START_TEST(skylake_cascade_lake_and_ice_lake_get_their_own_tiers) {
    ck_assert_int_eq(best_tier_without(bit_AVX512VNNI | bit_AVX512VBMI | bit_GFNI), X86_AVX512_BW);
    ck_assert_int_eq(best_tier_without(bit_AVX512VBMI | bit_GFNI), X86_AVX512);
    ck_assert_int_eq(best_tier_without(bit_GFNI), X86_AVX512);
    ck_assert_int_eq(best_tier_without(0), X86_AVX512_VBMI);
}
END_TEST

START_TEST(the_tier_that_rounds_to_bf16_is_not_the_default) {
    tenon_context_config config = {sizeof config, .backend = "cpu"};
    tenon_context *context;
    tenon_device_report device = TENON_INIT(tenon_device_report);
    ASSERT_OK(tenon_context_create(&config, &context, &test_error));
    ck_assert_int_eq(tenon_context_device(context, 0, &device), TENON_OK);
    ck_assert_str_eq(device.name, "cpu-x86");
    ck_assert_str_ne(device.tier, "avx512-bf16");
    tenon_context_destroy(context);
}
END_TEST

START_TEST(an_unknown_tier_is_an_error) {
    tenon_context_config config = {sizeof config, .cpu_isa = "avx3"};
    tenon_context *context;
    ASSERT_FAILS(tenon_context_create(&config, &context, &test_error), TENON_INVALID,
                 "'avx3' is none of baseline, avx2");
}
END_TEST

static TCase *detection(void) {
    TCase *tests = tcase_create("detection");
    tcase_add_test(tests, a_tier_needs_the_system_to_save_its_registers);
    tcase_add_test(tests, skylake_cascade_lake_and_ice_lake_get_their_own_tiers);
    tcase_add_test(tests, the_tier_that_rounds_to_bf16_is_not_the_default);
    tcase_add_test(tests, an_unknown_tier_is_an_error);
    return tests;
}

int main(void) {
    return run_suite("x86", (TCase * (*const[])(void)){detection, NULL});
}
