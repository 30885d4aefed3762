#include "application.h"

int main(void) {
    TCase *(*const cases[])(void) = {mistake_tests, aliasing_tests, custom_tests, training_tests,
                                     NULL};
    return run_suite("graphs", cases);
}
