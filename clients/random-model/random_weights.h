/* Random numbers in any weight type. */
#ifndef RANDOM_WEIGHTS_H
#define RANDOM_WEIGHTS_H

#include <tenon/models/gguf.h>
#include <tenon/tenon.h>

typedef struct random_weights {
    uint32_t type;
    int64_t count; /* a multiple of 256, unless it is small */
    float mean;    /* 0 for a quantized type */
    float deviation;
} random_weights;

/* Encodes `count` fresh values, whatever the count in `w`. `state` is that of nrand48. */
tenon_status draw_random_weights(tenon_context *context, unsigned short state[3],
                                 const random_weights *w, int64_t count, uint8_t *pool,
                                 tenon_error *error);
/* Appends one tensor's data. */
tenon_status write_random_weights(tenon_context *context, unsigned short state[3],
                                  const random_weights *weights, tenon_gguf_writer *writer,
                                  tenon_error *error);

#endif
