/* Makes one-layer Hugging Face models in the working directory, and converts them. */
#ifndef TESTS_HUB_FOLDER_H
#define TESTS_HUB_FOLDER_H

#include "support/scratch.h"

#include <tenon/models/convert.h>
#include <tenon/models/gguf.h>

enum { HUB_WIDTH = 32, HUB_HEAD = 8, HUB_KEYS = 16, HUB_HIDDEN = 64, HUB_VOCABULARY = 10 };

typedef struct hub_tensor {
    char name[64];
    const char *dtype; /* "F32" or "BF16"; anything else has 4 bytes a value */
    int64_t rows;      /* 0 for a vector */
    int64_t length;
    int seed;
    float first; /* unless 0, replaces its first value */
} hub_tensor;

/* Each starts the folder afresh; the llama is tied. */
void hub_llama(const char *dtype);
void hub_gpt2(void);
/* Replaces settings with those of a JSON object, written with ' for ". */
void hub_set(const char *settings);
hub_tensor *hub_add(const char *name, int64_t rows, int64_t length);
hub_tensor *hub_find(const char *name);
/* Its value at a row and a column: a multiple of 1/64 below 2, which every float type holds. */
float hub_value(const hub_tensor *tensor, int64_t row, int64_t column);
/* Writes the weights, with an index if there are several shards. Their data is misaligned. */
void hub_save(int shards);

/* Converts the folder, and opens the result as `hub_result`. A failure must leave no file. */
tenon_status hub_convert(uint32_t type);
extern tenon_gguf *hub_result;
extern char hub_notices[1024];
/* The conversion is cancelled at this call of its progress callback, unless it is 0. */
extern int hub_cancel_at;

#endif
