/* What the processor and its memory can do at best. */
#ifndef TENON_BENCH_CEILINGS_H
#define TENON_BENCH_CEILINGS_H

#include <tenon/context.h>

/* Bytes or operations a nanosecond, which is GB/s or GOP/s; 0 if unknown. A multiply-add is two
 * operations. */
typedef struct bench_ceilings {
    double read, f32, int8;
    double copy; /* of an accelerator: the bytes read and written */
} bench_ceilings;

/* A size far beyond the caches. */
uint64_t bench_uncached_bytes(void);
/* Reads `span` bytes, and multiplies with the instructions of a CPU device's `tier`, if it knows
 * that name. */
tenon_status bench_measure_ceilings(const char *tier, uint32_t threads, uint64_t span,
                                    bench_ceilings *ceilings, tenon_error *error);
/* For the device that the context prefers. It finds none if that has no memory of its own. */
tenon_status bench_measure_copy(tenon_context *context, const tenon_device_report *device,
                                bench_ceilings *ceilings, tenon_error *error);

/* Multiplies in registers for a millisecond or so, and returns the operations done. */
typedef double bench_arithmetic(void);

typedef struct bench_tier {
    const char *name;
    bench_arithmetic *f32, *int8;
} bench_tier;

/* Null for an unknown name. The processor must have the tier. */
const bench_tier *bench_find_tier(const char *name);

#endif
