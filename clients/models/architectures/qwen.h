/* What the Qwen architectures share. */
#ifndef ARCHITECTURES_QWEN_H
#define ARCHITECTURES_QWEN_H

#include "usual.h"

/* Refuses a checkpoint some of whose layers have a window. */
void qwen_refuse_window(fields *config, model_settings *s);

#endif
