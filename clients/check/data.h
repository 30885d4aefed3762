/* A case's inputs, the results that they should give, and the judging of a run by them. */
#ifndef CHECK_DATA_H
#define CHECK_DATA_H

#include "execution.h"

typedef enum check_verdict {
    PASSED,
    SKIPPED,
    WRONG, /* a value is */
    BROKEN /* any other failure, after which the process is not to be trusted */
} check_verdict;

typedef struct check_data {
    const check_device *reference;
    const check_case *c;
    uint64_t seed, variant; /* another variant has the same weights, and other inputs */
    check_image before[TENSOR_LIMIT];
    check_image wanted[TENSOR_LIMIT]; /* of the tensors that are written */
    tenon_error *why;
} check_data;

/* Fills the images. Free them even after a failure. */
tenon_status check_data_make(check_data *it);
void check_data_free(check_data *it);

/* Whether the tensor has a buffer, and a node writes it. */
bool check_is_result(const check_case *c, int tensor);
/* Of every result, and with `inputs` that the other buffers are unchanged. */
check_verdict check_judge(const check_data *it, const check_execution *run, bool inputs);

#endif
