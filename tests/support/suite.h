/* What every test program shares: its main function's body, status checks and seeded numbers. */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <check.h>
#include <tenon/tenon.h>

enum { IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };

/* Runs the cases that a null-terminated list of functions returns; gives main's exit status. */
int run_suite(const char *name, TCase *(*const *cases)(void));

/* A loop test from 0 that takes long. With TENON_TEST_SHARD=K/N, only every Nth turn runs. */
void add_sweep(TCase *tests, const TTest *test, int count);

/* Pass this to calls inside the two assertions below. Check runs each test in its own process. */
extern tenon_error test_error;

#define ASSERT_OK(call) assert_status((call), TENON_OK, "", __FILE__, __LINE__)
/* The call gives `status`, with a message that contains `text`. */
#define ASSERT_FAILS(call, status, text) assert_status((call), (status), (text), __FILE__, __LINE__)
void assert_status(tenon_status got, tenon_status wanted, const char *text, const char *file,
                   int line);

/* The next of a repeatable sequence; `state` starts as any seed. */
uint32_t random_bits(uint64_t *state);
/* Uniform in [-1, 1). */
float random_float(uint64_t *state);

/* |got - wanted| / |wanted| in the Euclidean norm; NaN if either holds one. */
double relative_error(const float *got, const float *wanted, size_t count);

#endif
