#include "prefetch.h"

static uint64_t streamed_bytes(const step *s) {
    uint64_t bytes = 0;
    for (int i = 0; i < MOST_PROJECTIONS; i++) {
        bytes += s->streamed[i].end - s->streamed[i].start;
    }
    return bytes;
}

/* The same stretch of each of the reader's weights, counted in the bytes of all. */
static void describe_stretch(byte_range *ranges, const launch_shape *launch, const step *reader,
                             uint64_t from, uint64_t to) {
    double all = (double)streamed_bytes(reader);
    for (int i = 0; i < MOST_PROJECTIONS; i++) {
        address_range weights = reader->streamed[i];
        double share = (double)(weights.end - weights.start) / all;
        uint64_t start = (uint64_t)(share * (double)from) / 16 * 16,
                 end = (uint64_t)(share * (double)to) / 16 * 16;
        ranges[i] = (byte_range){
            as_pointer(weights.start + start), (uint32_t)(end - start),
            (uint32_t)roundup(howmany(end - start, launch->blocks * launch->threads / WARP), 1024)};
    }
}

void plan_prefetches(program *p) {
    enum { FARTHEST_READER = 2 * WIDEST_PHASE };
    uint64_t most = (uint64_t)p->device->cache_bytes / 2, asked = 0;
    size_t reader = 0;
    for (size_t i = 0; i < p->count; i++) {
        step *s = &p->steps[i];
        size_t first = i + 1; /* those of its own phase run beside it */
        while (first < p->count && p->steps[first].place_in_phase > 0) {
            first++;
        }
        size_t end = MIN(p->count, first + FARTHEST_READER);
        for (; reader < end && (reader < first || asked == streamed_bytes(&p->steps[reader]));
             reader++) {
            asked = 0;
        }
        uint64_t waiting = asked;
        for (size_t between = first; between < reader; between++) {
            waiting += streamed_bytes(&p->steps[between]);
        }
        if (reader < end && waiting < most) {
            uint64_t bytes = MIN(MIN(s->prefetch_bytes, most - waiting),
                                 streamed_bytes(&p->steps[reader]) - asked);
            describe_stretch(s->parameters.any.step.ahead, &s->launch, &p->steps[reader], asked,
                             asked + bytes);
            asked += bytes;
        }
    }
}
