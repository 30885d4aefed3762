/* What a sentence-transformers folder adds to its encoder. */
#ifndef CONVERT_POOLING_H
#define CONVERT_POOLING_H

#include "state/settings.h"

/* Sets the pooling, and `longest_text` or 0. A folder without modules.json keeps the mean. A module
 * that would change the vectors otherwise is TENON_UNSUPPORTED. */
tenon_status read_pooling(const char *folder, model_settings *s, uint32_t *longest_text,
                          tenon_error *error);

#endif
