/* Runs single ops on one backend, through the host, over tensors in the test's own memory. */
#ifndef TESTS_RIG_H
#define TESTS_RIG_H

#include "support/suite.h"

#include <math.h>
#include <stdbool.h>

enum {
    F32 = TENON_TYPE_F32,
    F16 = TENON_TYPE_F16,
    BF16 = TENON_TYPE_BF16,
    I32 = TENON_TYPE_I32,
    I64 = TENON_TYPE_I64
};

enum { NUMERIC_TYPES = 31 };
extern const uint32_t numeric_types[NUMERIC_TYPES];

/* A case whose tests may call the functions below. What they return is freed after each test. */
TCase *rig_case(const char *name);

/* The settings of later runs. A test starts with "reference", 2 threads and a length of 0. */
struct rig {
    const char *backend;
    const char *isa;
    const char *options; /* may be null */
    uint32_t threads;
    int64_t valid_length;
};
extern struct rig rig;

/* Dense tensors. Dimensions that are left out of SHAPE are 1. */
struct shape {
    int64_t n[2 * TENON_RANK];
};
#define SHAPE(...) ((struct shape){{__VA_ARGS__, 1, 1, 1}})
tenon_operand zeros(uint32_t type, struct shape shape);
tenon_operand constant(uint32_t type, struct shape shape, double value);
/* Values from -1 to 1; a type with a codebook gets random codes and scales. */
tenon_operand noise(uint32_t type, struct shape shape, uint64_t seed);
/* `values` in index order. An integer type is i32 or i64. */
tenon_operand listed(uint32_t type, struct shape shape, const double *values);
#define VALUES(...) ((const double[]){__VA_ARGS__})

/* The values of a numeric tensor with any strides, in index order. */
float *values_of(tenon_operand x);

/* One graph at a time, which running ends. A tensor with TENON_OPERAND_CONSTANT may be packed. */
tenon_graph *start_graph(void);
tenon_tensor *tensor_in(tenon_graph *graph, const tenon_operand *x);
tenon_status run_graph(tenon_graph *graph);

/* Writes `output`. INPUTS lists tensors, with ABSENT for an optional one. */
struct inputs {
    tenon_operand x[TENON_MAX_INPUTS];
};
#define INPUTS(...) (&(struct inputs){{__VA_ARGS__}})
#define ABSENT ((tenon_operand){0})
tenon_status run_op(uint32_t op, const void *params, const struct inputs *inputs,
                    tenon_operand output);
/* Runs an op that must succeed into a new f32 tensor full of NaN, and returns its values. */
float *compute(uint32_t op, const void *params, const struct inputs *inputs, struct shape shape);

/* Each of the listed values is matched to within the rounding of f32. */
#define ASSERT_VALUES(got, ...)                                                                    \
    assert_values((got), VALUES(__VA_ARGS__), sizeof(VALUES(__VA_ARGS__)) / sizeof(double),        \
                  __LINE__)
void assert_values(const float *got, const double *wanted, size_t count, int line);

#endif
