/* What some tests need and Windows lacks. There they are listed as skipped. */
#ifndef TESTS_POSIX_H
#define TESTS_POSIX_H

#include "support/suite.h"

#include <stdbool.h>

/* tcase_add_loop_test, for a test that needs fork, signals, modes, limits or affinity. */
void add_posix_test(TCase *tests, const TTest *test, int count);

/* Runs it in a child of fork. */
bool holds_in_child(bool (*function)(void));
void make_pipe(const char *path);
/* With 0, the usual limit comes back. No assertion fits under a small one. */
void limit_file_size(size_t bytes);

/* These two work everywhere. */

/* Whether this thread takes no signal but its faults. On Windows, whether it is not the first. */
bool is_worker_thread(void);
void measure_process(uint64_t *peak_bytes, double *cpu_seconds);

#endif
