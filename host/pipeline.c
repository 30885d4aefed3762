#include "pipeline.h"

/* A slower card would hold up each token more than it helps a prompt. */
static const double SLOWEST_PARTNER = 1.25;

static bool is_partner(const struct device *device, const struct device *best,
                       const double *costs) {
    return device == best ||
           (device->plugin == best->plugin && device->rank == best->rank && !device->is_closed &&
            !space_is_host(device->space) && device->traits.flags == best->traits.flags &&
            device->space->budget.parent != best->space->budget.parent &&
            costs[device->index] <= SLOWEST_PARTNER * costs[best->index]);
}

/* A burst of b runs through n stages takes as long as (b + n - 1) / n runs on one card. Each run
 * pays for the changes of card. */
static double gain_of(const struct survey *survey, const struct device *best, uint32_t stages) {
    double gain = 0;
    for (uint32_t n = 0; n < survey->node_count; n++) {
        const struct surveyed_node *it = survey->nodes[n];
        double burst = it->graph->usage.burst, runs = (double)it->graph->usage.runs;
        gain += runs * node_cost(survey, it, best->index) *
                (1 - (burst + stages - 1) / (stages * burst));
        if (it->index == 0) {
            gain -= runs * (stages - 1) * 2 * (double)best->traits.switch_nanoseconds;
        }
    }
    return gain;
}

void share_among_partners(const struct survey *survey, const struct households *all,
                          const struct device *best) {
    const tenon_context *context = survey->context;
    double costs[MAX_DEVICES] = {0};
    for (size_t i = 0; i < all->count; i++) {
        for (uint32_t d = 0; d < context->device_count; d++) {
            costs[d] += all->each[i].costs[d];
        }
    }
    const struct device *partners[MAX_DEVICES];
    uint32_t stages = 0;
    for (uint32_t d = 0; d < context->device_count && stages < all->count; d++) {
        if (is_partner(context->devices[d], best, costs)) {
            partners[stages++] = context->devices[d];
        }
    }
    if (stages < 2 || space_is_host(best->space) || gain_of(survey, best, stages) <= 0) {
        return;
    }
    double done = 0, share = costs[best->index] / stages;
    uint32_t stage = 0;
    for (size_t i = 0; i < all->count; i++) {
        double own = all->each[i].costs[best->index];
        stage += stage + 1 < stages && done + own / 2 > (stage + 1) * share;
        all->each[i].partner = partners[stage];
        done += own;
    }
}
