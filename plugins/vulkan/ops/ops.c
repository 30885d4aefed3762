#include "ops.h"

uint64_t workgroups_over(program *p, const tenon_operand *x, int64_t width) {
    uint64_t threads = howmany(x->shape[0], width) * tenon_rows(x);
    if (threads > INT32_MAX) {
        p->refusal = "it needs 2^31 threads";
    }
    return howmany(threads, THREADS);
}

uint32_t threads_for_row(const program *p, int64_t length) {
    const VkPhysicalDeviceLimits *limits = &p->device->can.properties.limits;
    bool allows_more =
        MIN(limits->maxComputeWorkGroupInvocations, limits->maxComputeWorkGroupSize[0]) >= 512;
    return length <= 128 ? 32 : length >= 2048 && allows_more ? 512 : THREADS;
}

bool is_wide_f32(const tenon_operand *x) {
    return !x || (x->type == TENON_TYPE_F32 && is_wide(x));
}
