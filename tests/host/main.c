#include "rig.h"

int main(void) {
    TCase *(*const cases[])(void) = {claim_tests,   copy_tests,         selection_tests,
                                     buffer_tests,  validation_tests,   placement_tests,
                                     budget_tests,  packing_tests,      binding_tests,
                                     running_tests, random_graph_tests, NULL};
    return run_suite("host", cases);
}
