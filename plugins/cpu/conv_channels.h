/* The short depthwise convolution of a delta net or a Mamba layer, with a lane for each channel. It
 * gives the bits that adding the taps directly would. */
#ifndef CPU_CONV_CHANNELS_H
#define CPU_CONV_CHANNELS_H

#include "job.h"

/* Whether a conv_2d is of that kind, and is short or has its results consecutive by channel. */
bool cpu_is_by_channels(const tenon_node *node);
int64_t cpu_by_channels_scratch_bytes(void);
void cpu_convolve_by_channels(cpu_job *job);

#endif
