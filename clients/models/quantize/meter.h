/* Progress through a job whose parts each take a known share of its time. */
#ifndef QUANTIZE_METER_H
#define QUANTIZE_METER_H

#include <tenon/models/convert.h>

typedef struct meter {
    const tenon_convert_config *config;
    tenon_error *error;
    double start, length, total; /* the first two are of the part in hand */
    double reached;
} meter;

static inline void meter_next(meter *m, double length) {
    m->start += m->length;
    m->length = length;
}

/* Repeats the last report. TENON_CANCELLED if the caller says so. */
static inline tenon_status meter_poll(const meter *m) {
    const tenon_convert_config *config = m->config;
    if (config->progress &&
        config->progress(config->user, (uint64_t)m->reached, (uint64_t)m->total)) {
        return TENON_FAIL(m->error, TENON_CANCELLED, "the conversion was cancelled");
    }
    return TENON_OK;
}

static inline tenon_status meter_report(meter *m, double done, double of) {
    m->reached = m->start + (done >= of ? m->length : done > 0 ? done * (m->length / of) : 0);
    m->reached = m->reached < m->total ? m->reached : m->total;
    return meter_poll(m);
}

#endif
