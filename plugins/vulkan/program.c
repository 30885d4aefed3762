#include "program.h"

#include "formats.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

_Static_assert(sizeof(step_parameters) == 1024, "a multiple of any uniform buffer's alignment");

enum { LONGEST_RUN = 32 };

uint64_t address_of(const tenon_operand *x) {
    const allocation *piece = x->memory;
    return (piece ? piece->address : 0) + x->offset;
}

address_range range_of(const tenon_operand *x) {
    return (address_range){address_of(x), address_of(x) + tenon_span(x)};
}

/* The search is bounded, so that a program takes time in proportion to its length. */
static bool needs_barrier(const program *p, const step *next) {
    for (size_t i = p->count; i-- > 0;) {
        const step *other = &p->steps[i];
        if (p->count - i > LONGEST_RUN ||
            writes_into(other->ranges, other->written, next->ranges, STEP_OPERANDS) ||
            writes_into(next->ranges, next->written, other->ranges, STEP_OPERANDS)) {
            return true;
        }
        if (other->needs_barrier) {
            break;
        }
    }
    return false;
}

static void describe_operands(step *s, const work *wanted) {
    for (int i = 0; i < STEP_OPERANDS; i++) {
        const tenon_operand *x = wanted->operands[i];
        if (!x) {
            continue;
        }
        s->ranges[i] = range_of(x);
        s->parameters.operands[i].address = address_of(x);
        s->parameters.operands[i].type = x->type;
        s->parameters.operands[i].unit_rows = packing_unit_rows(x);
        for (int d = 0; d < TENON_RANK; d++) {
            s->parameters.operands[i].shape[d] = (uint32_t)x->shape[d];
            s->parameters.operands[i].strides[d] = (uint32_t)x->strides[d];
        }
    }
}

/* Returns the operands' bytes, and refuses what the shaders' 32-bit arithmetic cannot reach. */
static double measure_operands(program *p, const work *wanted) {
    double bytes = 0;
    for (int i = 0; i < STEP_OPERANDS; i++) {
        const tenon_operand *x = wanted->operands[i];
        if (!x) {
            continue;
        }
        if (tenon_span(x) > p->device->can.largest_buffer) {
            p->refusal = "a tensor is larger than the device's largest buffer";
        } else if (x->shape[0] > INT32_MAX || tenon_rows(x) > INT32_MAX) {
            p->refusal = "a tensor has 2^31 rows, or values in a row";
        }
        bytes += (double)tenon_row_bytes(x->type, x->shape[0]) * (double)tenon_rows(x);
    }
    if (wanted->workgroups > UINT32_MAX) {
        p->refusal = "it needs 2^32 workgroups";
    }
    return bytes;
}

void program_add(program *p, const work *wanted) {
    double bytes = measure_operands(p, wanted);
    nominal_rates rates = p->device->rates;
    double time = fmax((wanted->bytes > 0 ? wanted->bytes : bytes) / rates.bytes,
                       wanted->operations / rates.operations) +
                  DISPATCH_NANOSECONDS;
    p->nanoseconds += time;
    if (p->is_estimate || wanted->workgroups == 0) {
        return;
    }
    step *steps = grown(p->steps, p->count, &p->capacity, sizeof *steps);
    if (!steps) {
        p->lacks_memory = true;
        return;
    }
    p->steps = steps;
    step *s = &p->steps[p->count];
    *s = (step){.kernel = wanted->kernel,
                .workgroups = (uint32_t)wanted->workgroups,
                .nanoseconds = time,
                .written = wanted->written ? wanted->written : 1};
    describe_operands(s, wanted);
    memcpy(s->parameters.scalars, wanted->scalars, sizeof wanted->scalars);
    strncpy(s->parameters.node_name, p->node_name ? p->node_name : "a node", NODE_NAME_BYTES - 1);
    s->needs_barrier = needs_barrier(p, s);
    forget_copy_if_written(&p->columns, s->ranges, s->written);
    p->count++;
}

tenon_operand program_workspace(program *p, uint64_t offset, tenon_operand x) {
    x.memory = p->workspace;
    x.offset = roundup(offset, MEMORY_ALIGNMENT);
    p->workspace_bytes = MAX(p->workspace_bytes, x.offset + MAX(tenon_span(&x), 1));
    return x;
}
