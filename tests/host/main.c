#include "rig.h"

int main(void) {
    TCase *(*const cases[])(void) = {placement_tests, random_graph_tests, NULL};
    return run_suite("host", cases);
}
