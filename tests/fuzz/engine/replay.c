/* The engine of `make check`: runs each seed once, whole and cut short. */
#include "fuzz/fuzz.h"
#include "support/suite.h"

static int seed_count;

tenon_context *fuzz_context(void) {
    static tenon_context *context;
    tenon_context_config config = {sizeof config, .threads = 1, .backend = "reference"};
    REQUIRE(context || succeeded(tenon_context_create(&config, &context, &fuzz_error)));
    return context;
}

void fuzz_add_seed(bytes input) {
    ck_assert_msg(fuzz_run(input), "seed %d is refused: %s", seed_count, last_message());
    fuzz_run((bytes){input.data, input.size * 2 / 3});
    seed_count++;
}

START_TEST(every_seed_reaches_the_last_stage) {
    fuzz_make_seeds();
    ck_assert_int_gt(seed_count, 0);
}
END_TEST

static TCase *seeds(void) {
    TCase *tests = tcase_create("seeds");
    tcase_add_test(tests, every_seed_reaches_the_last_stage);
    return tests;
}

int main(void) {
    return run_suite("fuzz target", (TCase * (*const[])(void)){seeds, NULL});
}
