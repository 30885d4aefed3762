#include "program.h"

#include "gpu/blocks.h"

enum { LAUNCH_NANOSECONDS = 2000 };

manner manner_of(const cuda_device *device) {
    return (manner){
        LAUNCH_NANOSECONDS,   device->bytes_per_nanosecond, device->operations_per_nanosecond,
        device->tuned.fusion, device->tuned.graphs,         .launches_early = true};
}

uint64_t start_of(const tenon_operand *x) {
    return (uintptr_t)x->memory + x->offset;
}

bool is_wide(const program *p, const tenon_operand *x) {
    if (p->queue) {
        return is_wide_at(x, start_of(x));
    }
    tenon_operand packed = *x;
    packed.flags |= TENON_OPERAND_PACKED;
    return p->assumes_wide && is_wide_at(&packed, 0);
}

static kernel_operand describe_operand(const program *p, const tenon_operand *x) {
    kernel_operand described = {.address = as_pointer(on_card(x->memory, x->offset)),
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
    uint32_t place = next > p->steps ? next[-1].place_in_phase + 1 : 0;
    for (const step *other = next - place; other < next; other++) {
        if (steps_conflict(&other->core, &next->core)) {
            return 0;
        }
    }
    return place % p->device->widest_phase;
}

void program_add(program *p, const work *wanted) {
    step *s = program_append(p,
                             (demand){wanted->operands, wanted->written, wanted->operations,
                                      wanted->bytes, wanted->launch.blocks},
                             sizeof *s);
    if (wanted->launch.blocks > INT32_MAX) {
        p->refusal = "it needs 2^31 blocks of threads";
    } else if (wanted->launch.blocks * wanted->launch.threads > p->device->most_threads) {
        p->refusal = "it needs 2^32 threads";
    }
    if (wanted->launch.shared_bytes > (uint32_t)p->device->shared_bytes) {
        p->refusal = "a row is larger than shared memory";
    }
    if (!s) {
        return;
    }
    s->launch = wanted->launch;
    s->parameters = wanted->parameters;
    for (int i = 0; i < MOST_OPERANDS; i++) {
        if (wanted->operands[i]) {
            s->parameters.any.operands[i] = describe_operand(p, wanted->operands[i]);
        }
    }
    s->place_in_phase = place_in_phase(p, s);
    step_header *header = &s->parameters.any.step;
    header->failure = p->queue->failure;
    header->state = as_pointer(p->queue->state);
    header->finished_parts = as_pointer(p->queue->state + offsetof(queue_state, finished_parts) +
                                        sizeof(uint32_t[MOST_COUNTED_TILES]) * s->place_in_phase);
    program_name_step(p, header->node_name);
}
