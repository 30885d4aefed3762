#ifndef TESTS_ENDURANCE_MODELS_H
#define TESTS_ENDURANCE_MODELS_H

#include <check.h>

TCase *fork_tests(void);
TCase *long_run_tests(void);
TCase *model_fault_tests(void);
TCase *text_fault_tests(void);

#endif
