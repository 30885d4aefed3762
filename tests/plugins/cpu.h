/* The cases of the CPU plugin's test program, which holds every tier to the reference. */
#ifndef TESTS_CPU_H
#define TESTS_CPU_H

#include "rig.h"

/* Sets the rig to each of the plugin's settings in turn: `for (int i = 0; use_setting(i); i++)`.
 * Consecutive ones differ in their thread count first. */
bool use_setting(int index);

/* Runs `evaluate`, which returns `count` values, on the reference and with every setting. Each
 * tier must be within `bound` of the reference, and give the same bits on any number of threads. */
void assert_agrees(float *(*evaluate)(const void *call), const void *call, size_t count,
                   double bound);
/* The same for one op. */
void assert_op_agrees(uint32_t op, const void *params, const struct inputs *inputs,
                      struct shape shape, double bound);

/* f32 that 8-bit rounding leaves as it is, so that quantized products can be held to f32's error.
 */
tenon_operand exact_columns(struct shape shape, uint64_t seed);
tenon_operand as_weight(tenon_operand x);
tenon_operand transposed(tenon_operand x, int a, int b);

TCase *cpu_matmul_tests(void);
TCase *cpu_attention_tests(void);
TCase *cpu_row_tests(void);
TCase *cpu_window_tests(void);

#endif
