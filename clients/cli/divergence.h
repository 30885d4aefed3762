/* How far one model's predictions are from another's. */
#ifndef TENON_CLI_DIVERGENCE_H
#define TENON_CLI_DIVERGENCE_H

#include "cli.h"

/* The caller allocates `each`, with room for every prediction, and frees it. */
typedef struct cli_divergence {
    double *each;
    int64_t count, agreements;
} cli_divergence;

/* The logarithm of the sum of the logits' exponentials. `top` may be null. */
double cli_log_total(const float *logits, uint32_t count, uint32_t *top);

void cli_divergence_add(cli_divergence *d, const float *base, const float *logits, uint32_t count);

typedef struct cli_estimate {
    double value, error; /* the standard error, as if predictions were independent */
} cli_estimate;

typedef struct cli_divergence_summary {
    cli_estimate mean, percentile_99, same_top;
} cli_divergence_summary;

/* Of two or more predictions, which it sorts. */
cli_divergence_summary cli_divergence_summarize(cli_divergence *d);

#endif
