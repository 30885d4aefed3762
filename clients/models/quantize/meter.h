/* Progress through a job whose parts each take a known share of its time. */
#ifndef QUANTIZE_METER_H
#define QUANTIZE_METER_H

#include <tenon/models/convert.h>

typedef struct meter {
    const tenon_convert_config *config;
    tenon_error *error;
    double start, length, total; /* the first two are of the part in hand */
} meter;

static inline void meter_next(meter *m, double length) {
    m->start += m->length;
    m->length = length;
}

/* TENON_CANCELLED if the caller says so. */
static inline tenon_status meter_report(const meter *m, double done, double of) {
    const tenon_convert_config *config = m->config;
    double reached = m->start + (done < of ? done * (m->length / of) : m->length);
    if (config->progress && config->progress(config->user, (uint64_t)reached, (uint64_t)m->total)) {
        return TENON_FAIL(m->error, TENON_CANCELLED, "the conversion was cancelled");
    }
    return TENON_OK;
}

#endif
