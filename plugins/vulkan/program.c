#include "program.h"

#include "formats.h"

_Static_assert(sizeof(step_parameters) == 1024, "a multiple of any uniform buffer's alignment");

enum { DISPATCH_NANOSECONDS = 3000, LONGEST_RUN = 32 };

manner manner_of(const vulkan_device *device) {
    return (manner){DISPATCH_NANOSECONDS, device->rates.bytes, device->rates.operations,
                    device->can.tuned.fusion, .records = true};
}

uint64_t start_of(const tenon_operand *x) {
    const allocation *piece = x->memory;
    return (piece ? piece->address : 0) + x->offset;
}

/* The search is bounded, so that a program takes time in proportion to its length. */
static bool needs_barrier(const program *p, const step *next) {
    for (const step *other = next; other > p->steps;) {
        other--;
        if (next - other > LONGEST_RUN || steps_conflict(&other->core, &next->core)) {
            return true;
        }
        if (other->needs_barrier) {
            break;
        }
    }
    return false;
}

static void describe_operands(step_parameters *to, const work *wanted) {
    for (int i = 0; i < MOST_OPERANDS; i++) {
        const tenon_operand *x = wanted->operands[i];
        if (!x) {
            continue;
        }
        to->operands[i].address = start_of(x);
        to->operands[i].type = x->type;
        to->operands[i].unit_rows = packing_unit_rows(x);
        for (int d = 0; d < TENON_RANK; d++) {
            to->operands[i].shape[d] = (uint32_t)x->shape[d];
            to->operands[i].strides[d] = (uint32_t)x->strides[d];
        }
    }
}

/* What the shaders' 32-bit arithmetic cannot reach. */
static void refuse_if_large(program *p, const work *wanted) {
    for (int i = 0; i < MOST_OPERANDS; i++) {
        if (wanted->operands[i] &&
            tenon_span(wanted->operands[i]) > p->device->can.largest_buffer) {
            p->refusal = "a tensor is larger than the device's largest buffer";
        }
    }
    if (wanted->workgroups > UINT32_MAX) {
        p->refusal = "it needs 2^32 workgroups";
    }
}

void program_add(program *p, const work *wanted) {
    step *s = program_append(p,
                             (demand){wanted->operands, wanted->written, wanted->operations,
                                      wanted->bytes, wanted->workgroups},
                             sizeof *s);
    refuse_if_large(p, wanted);
    if (!s) {
        return;
    }
    s->kernel = wanted->kernel;
    s->workgroups = (uint32_t)wanted->workgroups;
    s->needs_barrier = needs_barrier(p, s);
    describe_operands(&s->parameters, wanted);
    if (wanted->words) {
        size_t bytes = wanted->word_count * sizeof *wanted->words;
        memcpy((char *)&s->parameters + sizeof s->parameters.operands - bytes, wanted->words,
               bytes);
    }
    memcpy(s->parameters.scalars, wanted->scalars, sizeof wanted->scalars);
    program_name_step(p, s->parameters.node_name);
}
