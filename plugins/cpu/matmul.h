/* Matmuls that read the same columns, run as one, with the nodes before and after them. */
#ifndef CPU_MATMUL_H
#define CPU_MATMUL_H

#include "job.h"

enum { CPU_MOST_PRODUCTS = 3, CPU_MOST_LINKS = 3 };

/* Elementwise nodes, each of which takes the result before it as its input 0. */
typedef struct cpu_chain {
    const tenon_node *links[CPU_MOST_LINKS];
    uint32_t count;
} cpu_chain;

typedef struct cpu_product {
    const tenon_node *matmul;
    cpu_chain after;
} cpu_product;

/* Only the last result of each product is written, or only that of `join`. The products have one
 * op, and their weights the same batches. All inputs of `norm` and `before`, the columns and any
 * expert ids are read before anything is written. */
typedef struct cpu_matmul_group {
    const tenon_node *norm; /* makes the columns, followed by `before`; may be null */
    cpu_chain before;
    cpu_product products[CPU_MOST_PRODUCTS];
    uint32_t count;
    const tenon_node *join; /* a binary op of the only two products; may be null */
} cpu_matmul_group;

static inline const tenon_operand *cpu_product_result(const cpu_product *product) {
    const cpu_chain *after = &product->after;
    return (after->count ? after->links[after->count - 1] : product->matmul)->output;
}

/* Raises the bid's workspaces to what the group needs. */
void cpu_matmul_reserve(const cpu_device *device, const cpu_matmul_group *group, tenon_bid *bid);
/* TENON_OUT_OF_RANGE for a wrong expert id; then nothing is written. */
tenon_status cpu_matmul_run(const cpu_device *device, const cpu_matmul_group *group,
                            const tenon_launch *launch);

#endif
