/* The search for a block's scales and codes, which minimises what TENON_OP_ENCODE describes.
 *
 * It works on several rows at once, one in each lane of a vector. No sum crosses lanes or is fused,
 * so the result is the same for any number of lanes. Any thread may call these functions. */
#ifndef FORMATS_SEARCH_H
#define FORMATS_SEARCH_H

#include "formats/grid.h"

#include <tenon/node.h>

enum { MOST_SEARCH_LANES = 8, ORDER_RUN = 32 };

typedef struct search_task {
    const grid *grid;
    int64_t length, rows;
    const char *from; /* rows of f32 */
    char *to;
    int64_t from_stride, to_stride; /* in bytes */
    /* As the op's inputs. Each may be null. */
    const float *importance, *feedback;
    const int32_t *order;
    int64_t feedback_stride; /* in values */
    void *spare;             /* with feedback: search_spare_bytes, on a cache line */
} search_task;

/* TENON_NOT_FINITE or TENON_OUT_OF_RANGE, as the op. */
tenon_status search_rows(const search_task *task);

/* A format's `encode`. */
void search_blocks(const grid *shape, void *to, const float *from, int64_t count);

/* For the plugins' ENCODE nodes. */

/* Why the search cannot take the node, or null. */
const char *search_refusal(const tenon_node *node);
/* The node's rows from `first`, and at most `rows` of them. */
search_task search_task_of(const tenon_node *node, int64_t first, int64_t rows, void *spare);
uint64_t search_spare_bytes(const tenon_node *node);
/* For one row, roughly. */
double search_operations(const tenon_node *node);

#endif
