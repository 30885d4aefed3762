#include "program.h"

int main(void) {
    TCase *(*const cases[])(void) = {loading_tests, buffer_tests, graph_tests, plan_tests,
                                     lacking_tests, memory_tests, queue_tests, NULL};
    return run_suite("ggml adapter", cases);
}
