/* Models from Hugging Face, kept in the cache that its own programs use. */
#ifndef TENON_CLI_HUB_H
#define TENON_CLI_HUB_H

#include "../cli.h"

#include <limits.h>

/* model.c: gives the path of the GGUF file for OWNER/NAME[:TYPE], fetched and converted if need be.
 */
tenon_status hub_get_model(const char *name, int64_t threads, char path[PATH_MAX],
                           tenon_error *error);

/* repository.c */

typedef struct hub_repository {
    char name[200];        /* OWNER/NAME */
    char folder[PATH_MAX]; /* in the cache */
    char commit[65];
    /* An object for each file, with its "rfilename". Without the server, those in the cache. */
    json_t *files;
    bool is_offline;
} hub_repository;

/* Fills one whose name is set. The caller releases `files`. */
tenon_status hub_open(hub_repository *repository, tenon_error *error);
/* Makes the file's place in the snapshot, which `path` receives, lead to its checked contents. */
tenon_status hub_fetch(const hub_repository *repository, const json_t *file, char path[PATH_MAX],
                       tenon_error *error);
/* Records the commit as the one to use without the server. */
tenon_status hub_remember(const hub_repository *repository, tenon_error *error);
/* Formats a path, and makes the folders that lead to it. */
__attribute__((format(printf, 3, 4))) tenon_status hub_path(char path[PATH_MAX], tenon_error *error,
                                                            const char *format, ...);

static inline const char *hub_file_name(const json_t *file) {
    return json_string_value(json_object_get(file, "rfilename"));
}

/* transfer.c: a `route` follows the endpoint, and is not yet escaped. */

typedef struct hub_file_facts {
    char hash[80]; /* its ETag, without quotes */
    int64_t size;  /* or -1 */
} hub_file_facts;

tenon_status hub_ask_about(const char *route, hub_file_facts *facts, tenon_error *error);
/* Appends what the route holds to `file`, from the file's end on, trying again while that gains
 * bytes. More than `most` in all is refused. With a `label`, `most` is the size, and progress is
 * shown. TENON_IO_FAILED means that the server could not be reached or broke off. */
tenon_status hub_transfer(const char *route, FILE *file, uint64_t most, const char *label,
                          tenon_error *error);
/* Writes $HF_HOME, or its default, and then `name`. */
void hub_home(char path[PATH_MAX], const char *name);

#endif
