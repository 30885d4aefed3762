/* The arithmetic of the fake plugins: f32 and i32 in two dimensions, on host addresses. Results are
 * taken modulo a prime, so that whole numbers stay exact through any graph. */
#ifndef TESTS_HOST_KERNELS_H
#define TESTS_HOST_KERNELS_H

#include <tenon/plugin.h>

/* Packing reverses the values of each unit. */
enum { FAKE_UNIT_ROWS = 2 };

/* Runs copy, add, mul, matmul, get_rows or set_rows. Attention fills its result with the valid
 * length, and a custom op with the float that is its data. */
tenon_status fake_compute(const tenon_node *node, int64_t valid_length, tenon_error *error);

#endif
