#include "program.h"

#include "gpu/blocks.h"

#include <math.h>
#include <stdlib.h>

enum { LAUNCH_NANOSECONDS = 2000 };

address_range range_of(const tenon_operand *x) {
    uint64_t start = (uintptr_t)x->memory + x->offset;
    return (address_range){start, start + tenon_span(x)};
}

bool is_wide(const tenon_operand *x) {
    return is_wide_at(x, range_of(x).start);
}

static kernel_operand describe_operand(const tenon_operand *x) {
    kernel_operand described = {.address = as_pointer(range_of(x).start),
                                .type = x->type,
                                .is_wide = is_wide(x),
                                .unit_rows = (uint16_t)packing_unit_rows(x)};
    for (int d = 0; d < TENON_RANK; d++) {
        described.shape[d] = (uint32_t)x->shape[d];
        described.strides[d] = x->strides[d];
    }
    return described;
}

static bool starts_phase(const program *p, const step *next) {
    for (size_t i = p->count; i-- > 0;) {
        if (p->count - i == WIDEST_PHASE ||
            steps_depend(p->steps[i].ranges, next->ranges, MOST_OPERANDS)) {
            return true;
        }
        if (p->steps[i].starts_phase) {
            return false;
        }
    }
    return true;
}

static void estimate(program *p, const work *wanted) {
    double bytes = 0;
    for (int i = 0; i < MOST_OPERANDS; i++) {
        const tenon_operand *x = wanted->operands[i];
        if (x && (x->shape[0] > INT32_MAX || tenon_rows(x) > INT32_MAX)) {
            p->refusal = "a tensor has 2^31 rows, or values in a row";
        }
        bytes += x ? (double)tenon_row_bytes(x->type, x->shape[0]) * (double)tenon_rows(x) : 0;
    }
    if (wanted->launch.blocks > INT32_MAX) {
        p->refusal = "it needs 2^31 blocks of threads";
    }
    if (wanted->launch.shared_bytes > (uint32_t)p->device->shared_bytes) {
        p->refusal = "a row is larger than shared memory";
    }
    p->nanoseconds +=
        LAUNCH_NANOSECONDS +
        fmax((wanted->bytes > 0 ? wanted->bytes : bytes) / p->device->bytes_per_nanosecond,
             wanted->operations / p->device->operations_per_nanosecond);
}

void program_add(program *p, const work *wanted) {
    double before = p->nanoseconds;
    estimate(p, wanted);
    if (!p->queue || wanted->launch.blocks == 0) {
        return;
    }
    step *steps = grown(p->steps, p->count, &p->capacity, sizeof *steps);
    if (!steps) {
        p->lacks_memory = true;
        return;
    }
    p->steps = steps;
    step *s = &steps[p->count];
    *s = (step){wanted->launch, .nanoseconds = p->nanoseconds - before,
                .parameters = wanted->parameters};
    step_header *header = &s->parameters.any.step;
    header->failure = p->queue->failure;
    header->state = as_pointer(p->queue->state);
    strncpy(header->node_name, p->node_name ? p->node_name : "a node", NODE_NAME_BYTES - 1);
    for (int i = 0; i < MOST_OPERANDS; i++) {
        if (wanted->operands[i]) {
            s->ranges[i] = range_of(wanted->operands[i]);
            s->parameters.any.operands[i] = describe_operand(wanted->operands[i]);
        }
    }
    s->starts_phase = starts_phase(p, s);
    forget_copy_if_written(&p->columns, s->ranges[0]);
    p->count++;
}

tenon_operand program_workspace(program *p, uint64_t *end, tenon_operand x) {
    x.memory = p->workspace;
    x.offset = roundup(*end, MEMORY_ALIGNMENT);
    *end = x.offset + MAX(tenon_span(&x), 1);
    p->workspace_bytes = MAX(p->workspace_bytes, *end);
    return x;
}
