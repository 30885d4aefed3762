/* A tensor's whole buffer in host memory: its values, the gaps of its view and its guard bytes. */
#ifndef CHECK_IMAGE_H
#define CHECK_IMAGE_H

#include "case.h"

typedef struct check_image {
    tenon_operand layout; /* its `memory` is malloc's, and its `offset` follows the first guard */
    uint64_t bytes;
} check_image;

/* Where a case's tensor lies, with no memory yet. */
check_image check_image_of(const check_case *c, int tensor);
/* Allocates, poisons and fills it. False without memory. */
bool check_image_fill(check_image *image, const check_tensor *tensor, uint64_t seed);

/* Rows are counted through dimensions 1 to 3. */
uint8_t *check_row(const tenon_operand *x, int64_t row);
/* One value of a float or an integer type. */
double check_load(uint32_t type, const void *from);

#endif
