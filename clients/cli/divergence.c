#include "divergence.h"

#include <math.h>
#include <stdlib.h>

double cli_log_total(const float *logits, uint32_t count, uint32_t *top) {
    uint32_t best = 0;
    float largest = logits[0];
    for (uint32_t i = 1; i < count; i++) {
        if (logits[i] > largest) {
            largest = logits[i];
            best = i;
        }
    }
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += expf(logits[i] - largest);
    }
    if (top) {
        *top = best;
    }
    return log(sum) + largest;
}

void cli_divergence_add(cli_divergence *d, const float *base, const float *logits, uint32_t count) {
    uint32_t base_top, top;
    double base_total = cli_log_total(base, count, &base_top);
    double shift = cli_log_total(logits, count, &top) - base_total, sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += expf((float)(base[i] - base_total)) * ((double)base[i] - logits[i] + shift);
    }
    d->each[d->count++] = fmax(sum, 0);
    d->agreements += top == base_top;
}

static int by_size(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double quantile(const cli_divergence *d, double share) {
    double place = fmin(share, 1) * (double)(d->count - 1);
    int64_t below = (int64_t)place, above = below + (below + 1 < d->count);
    return d->each[below] + (place - (double)below) * (d->each[above] - d->each[below]);
}

/* A quantile's error is half the gap between those that lie one standard error of rank away. */
cli_divergence_summary cli_divergence_summarize(cli_divergence *d) {
    double count = (double)d->count, mean = 0, spread = 0;
    qsort(d->each, (size_t)d->count, sizeof *d->each, by_size);
    for (int64_t i = 0; i < d->count; i++) {
        mean += d->each[i] / count;
    }
    for (int64_t i = 0; i < d->count; i++) {
        spread += (d->each[i] - mean) * (d->each[i] - mean) / (count - 1);
    }
    double rank_error = sqrt(0.99 * 0.01 / count), share = (double)d->agreements / count;
    return (cli_divergence_summary){
        .mean = {mean, sqrt(spread / count)},
        .percentile_99 = {quantile(d, 0.99),
                          (quantile(d, 0.99 + rank_error) - quantile(d, 0.99 - rank_error)) / 2},
        .same_top = {share, sqrt(share * (1 - share) / (count - 1))}};
}
