/* Model files in the private folder, and converting them. */
#ifndef FUZZ_CONVERSION_H
#define FUZZ_CONVERSION_H

#include "folder.h"

#include <tenon/models/gguf.h>

/* Saves each part that a null-terminated list names. A model file whose part starts with a brace is
 * saved as its image. */
void save_parts(bytes input, const char *const *names);

/* Converts the folder, or quantizes its file `name` unless that is null, to the type in the part
 * "type" or else to f32. Success must give a file that opens, which the caller closes. A failure
 * must leave no file, and gives null. */
tenon_gguf *convert_folder(bytes input, const char *name);

/* Seeds the parts config.json and `file` with a model of one layer and `vocabulary` tokens. `more`
 * holds further settings, each followed by a comma. */
void seed_hub_model(const char *file, const char *model_type, int width, int vocabulary,
                    const char *more);

#endif
