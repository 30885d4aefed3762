/* Rows of any type and stride, as doubles. */
#ifndef REFERENCE_ROWS_H
#define REFERENCE_ROWS_H

#include <stdbool.h>
#include <tenon/operand.h>

/* Indices along dimensions 1 to 3. An operand that is smaller in one of them repeats. */
typedef struct row {
    int64_t i1, i2, i3;
} row;

/* The address of the block that starts at value `start` of a row. */
void *row_address(const tenon_operand *x, row at, int64_t start);

/* Row `i1` of the batch of `part` that serves the batch `at` of `whole`, where each of the first
 * serves a run of consecutive ones of the second. */
row row_in_group(const tenon_operand *part, const tenon_operand *whole, row at, int64_t i1);

/* Values `start` to `start + count` of a row, in whole blocks. A store returns false if a quantized
 * type meets a NaN or an infinity; other types take any value. */
void row_load_part(double *to, const tenon_operand *x, row at, int64_t start, int64_t count);
bool row_store_part(const tenon_operand *x, row at, int64_t start, int64_t count,
                    const double *from);

/* The same for a whole row. A load returns `to`. */
double *row_load(double *to, const tenon_operand *x, row at);
bool row_store(const tenon_operand *x, row at, const double *from);

/* One value of an integer operand, exactly. */
int64_t row_integer(const tenon_operand *x, row at, int64_t index);

/* The sum of products, in an order that depends on `count` alone. */
double row_dot(const double *a, const double *b, int64_t count);

/* The largest of `least` and the values, or NaN if one is. */
double row_max(const double *x, int64_t count, double least);

#endif
