#include "models.h"

#include "support/suite.h"

int main(void) {
    TCase *(*const cases[])(void) = {model_fault_tests, text_fault_tests, long_run_tests,
                                     fork_tests, NULL};
    return run_suite("models", cases);
}
