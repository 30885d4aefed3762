/* The rules of tenon/operand.h. */
#ifndef HOST_LAYOUT_H
#define HOST_LAYOUT_H

#include "common.h"

#include <tenon/operand.h>

/* Far beyond any memory, and small enough that sums and products by a block's size are safe. */
#define LARGEST_EXTENT (INT64_C(1) << 52)

uint32_t layout_alignment(uint32_t type);

/* These two return what is wrong, or null. The first copies the type, shape and strides of an
 * application's struct. */
const char *layout_read(tenon_operand *layout, const tenon_operand *given);
const char *layout_check_writable(const tenon_operand *layout);

/* As in "f32[64, 8]". */
struct layout_text {
    char text[112];
};
struct layout_text layout_text(const tenon_operand *layout);

#endif
