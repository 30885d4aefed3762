#include "gpu/backend.h"

#include <math.h>

address_range range_of(const tenon_operand *x) {
    return (address_range){start_of(x), start_of(x) + tenon_span(x)};
}

bool steps_conflict(const footprint *a, const footprint *b) {
    return writes_into(a->ranges, a->written, b->ranges, MOST_OPERANDS) ||
           writes_into(b->ranges, b->written, a->ranges, MOST_OPERANDS);
}

static double estimate(program *p, demand wanted) {
    double bytes = 0;
    for (int i = 0; i < MOST_OPERANDS; i++) {
        const tenon_operand *x = wanted.operands[i];
        if (x && (x->shape[0] > INT32_MAX || tenon_rows(x) > INT32_MAX)) {
            p->refusal = "a tensor has 2^31 rows, or values in a row";
        }
        bytes += x ? (double)tenon_row_bytes(x->type, x->shape[0]) * (double)tenon_rows(x) : 0;
    }
    manner device = manner_of(p->device);
    return device.launch_nanoseconds +
           fmax((wanted.bytes > 0 ? wanted.bytes : bytes) / device.bytes_per_nanosecond,
                wanted.operations / device.operations_per_nanosecond);
}

struct step *program_append(program *p, demand wanted, size_t step_bytes) {
    double nanoseconds = estimate(p, wanted);
    p->nanoseconds += nanoseconds;
    if (!p->queue || wanted.blocks == 0) {
        return NULL;
    }
    void *steps = grown(p->steps, p->count, &p->capacity, step_bytes);
    if (!steps) {
        p->lacks_memory = true;
        return NULL;
    }
    p->steps = steps;
    footprint *own = memset((char *)steps + p->count++ * step_bytes, 0, step_bytes);
    own->nanoseconds = nanoseconds;
    own->written = wanted.written ? wanted.written : 1;
    for (int i = 0; i < MOST_OPERANDS; i++) {
        own->ranges[i] = wanted.operands[i] ? range_of(wanted.operands[i]) : (address_range){0};
    }
    forget_copy_if_written(&p->columns, own->ranges, own->written);
    return (struct step *)own;
}

void program_name_step(const program *p, char name[NODE_NAME_BYTES]) {
    strncpy(name, p->node_name ? p->node_name : "a node", NODE_NAME_BYTES - 1);
}

tenon_operand program_workspace_at(program *p, uint64_t offset, tenon_operand x) {
    return program_workspace(p, &offset, x);
}

tenon_operand program_workspace(program *p, uint64_t *end, tenon_operand x) {
    x.memory = p->workspace;
    x.offset = roundup(*end, MEMORY_ALIGNMENT);
    *end = x.offset + MAX(tenon_span(&x), 1);
    p->workspace_bytes = MAX(p->workspace_bytes, *end);
    return x;
}
