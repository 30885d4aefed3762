/* The JSON that describes a model: its settings, its index and each safetensors header. */
#ifndef CONVERT_JSON_H
#define CONVERT_JSON_H

#include <jansson.h>
#include <limits.h>
#include <tenon/base.h>

/* Jansson can take 80 bytes of memory for each one parsed. */
#define JSON_MAX_BYTES (2u << 20)

/* Writes FOLDER/NAME. */
tenon_status join_path(char path[PATH_MAX], const char *folder, const char *name,
                       tenon_error *error);

/* Each gives an object that the caller releases. `flags` are Jansson's; messages name `path`. */
tenon_status parse_object(const uint8_t *text, uint64_t bytes, size_t flags, const char *path,
                          json_t **object, tenon_error *error);
/* Every number in it is a real, so that none is too large. */
tenon_status load_object(const char *path, json_t **object, tenon_error *error);

#endif
