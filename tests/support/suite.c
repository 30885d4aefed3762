#include "suite.h"

#include "system/idioms.h"

#include <math.h>
#include <stdlib.h>

tenon_error test_error = {.size = sizeof(tenon_error)};

/* Without fork, one test's settings would reach the next. */
static void forget_settings(void) {
    static const char *const names[] = {"TENON_BACKEND", "TENON_OPS",        "TENON_STRICT",
                                        "TENON_THREADS", "TENON_CPU_ISA",    "TENON_OPTIONS",
                                        "TENON_LOG",     "TENON_PLUGIN_PATH"};
    for (size_t i = 0; i < COUNT(names); i++) {
        unsetenv(names[i]);
    }
}

int run_suite(const char *name, TCase *(*const *cases)(void)) {
    Suite *suite = suite_create(name);
    for (; *cases; cases++) {
        TCase *tests = (*cases)();
        tcase_add_checked_fixture(tests, NULL, forget_settings);
        suite_add_tcase(suite, tests);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

void add_sweep(TCase *tests, const TTest *test, int count) {
    const char *shard = getenv("TENON_TEST_SHARD");
    char *rest = NULL;
    long first = shard ? strtol(shard, &rest, 10) : 1,
         step = shard && *rest ? strtol(rest + 1, NULL, 10) : 1;
    if (first < 1 || first > step || first > count) {
        fprintf(stderr, "TENON_TEST_SHARD leaves nothing of %s\n", test->name);
        exit(EXIT_FAILURE);
    }
    for (int i = (int)first - 1; i < count; i += (int)step) {
        tcase_add_loop_test(tests, test, i, i + 1);
    }
}

void assert_status(tenon_status got, tenon_status wanted, const char *text, const char *file,
                   int line) {
    ck_assert_msg(got == wanted, "%s:%d: status %d, not %d: %s", file, line, got, wanted,
                  got == TENON_OK ? "" : test_error.message);
    ck_assert_msg(strstr(test_error.message, text), "%s:%d: \"%s\" lacks \"%s\"", file, line,
                  test_error.message, text);
    test_error.message[0] = '\0';
}

uint32_t random_bits(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((*state ^ *state >> 29) >> 24);
}

float random_float(uint64_t *state) {
    return (float)(random_bits(state) >> 8) / (1 << 23) - 1;
}

double relative_error(const float *got, const float *wanted, size_t count) {
    double difference = 0;
    double norm = 0;
    for (size_t i = 0; i < count; i++) {
        double delta = (double)got[i] - wanted[i];
        difference += delta * delta;
        norm += (double)wanted[i] * wanted[i];
    }
    return difference == 0 ? 0 : sqrt(difference / norm);
}
