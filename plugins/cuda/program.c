#include "program.h"

#include "gpu/blocks.h"

#include <math.h>
#include <stdlib.h>

address_range range_of(const tenon_operand *x) {
    uint64_t start = (uintptr_t)x->memory + x->offset;
    return (address_range){start, start + tenon_span(x)};
}

bool is_wide(const program *p, const tenon_operand *x) {
    if (p->queue) {
        return is_wide_at(x, range_of(x).start);
    }
    tenon_operand packed = *x;
    packed.flags |= TENON_OPERAND_PACKED;
    return p->assumes_wide && is_wide_at(&packed, 0);
}

static kernel_operand describe_operand(const program *p, const tenon_operand *x) {
    kernel_operand described = {.address = as_pointer(range_of(x).start),
                                .type = x->type,
                                .is_wide = is_wide(p, x),
                                .unit_rows = (uint16_t)packing_unit_rows(x)};
    for (int d = 0; d < TENON_RANK; d++) {
        described.shape[d] = (uint32_t)x->shape[d];
        described.strides[d] = x->strides[d];
    }
    return described;
}

static uint32_t place_in_phase(const program *p, const step *next) {
    uint32_t place = p->count ? p->steps[p->count - 1].place_in_phase + 1 : 0;
    for (const step *other = next - place; other < next; other++) {
        if (writes_into(other->ranges, other->written, next->ranges, MOST_OPERANDS) ||
            writes_into(next->ranges, next->written, other->ranges, MOST_OPERANDS)) {
            return 0;
        }
    }
    return place % WIDEST_PHASE;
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
                .written = wanted->written ? wanted->written : 1,
                .prefetch_bytes = wanted->prefetch_bytes, .parameters = wanted->parameters};
    step_header *header = &s->parameters.any.step;
    header->failure = p->queue->failure;
    header->state = as_pointer(p->queue->state);
    strncpy(header->node_name, p->node_name ? p->node_name : "a node", NODE_NAME_BYTES - 1);
    for (int i = 0; i < MOST_OPERANDS; i++) {
        if (wanted->operands[i]) {
            s->ranges[i] = range_of(wanted->operands[i]);
            s->parameters.any.operands[i] = describe_operand(p, wanted->operands[i]);
        }
    }
    for (int i = 0; i < MOST_PROJECTIONS && wanted->streamed[i]; i++) {
        s->streamed[i] = range_of(wanted->streamed[i]);
    }
    forget_copy_if_written(&p->columns, s->ranges, s->written);
    s->place_in_phase = place_in_phase(p, s);
    header->finished_parts = as_pointer(p->queue->state + offsetof(queue_state, finished_parts) +
                                        sizeof(uint32_t[MOST_COUNTED_TILES]) * s->place_in_phase);
    p->count++;
}

tenon_operand program_workspace(program *p, uint64_t *end, tenon_operand x) {
    x.memory = p->workspace;
    x.offset = roundup(*end, MEMORY_ALIGNMENT);
    *end = x.offset + MAX(tenon_span(&x), 1);
    p->workspace_bytes = MAX(p->workspace_bytes, *end);
    return x;
}
