/* Chooses a repository's GGUF file, or converts its checkpoint. */
#include "hub.h"
#include "support/failure.h"

#include <ctype.h>
#include <fnmatch.h>
#include <tenon/models/convert.h>
#include <unistd.h>

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-."
#define SHARD "-[0-9][0-9][0-9][0-9][0-9]-of-[0-9][0-9][0-9][0-9][0-9].gguf"

enum { SHARD_LENGTH = sizeof "-00001-of-00002.gguf" - 1, LONGEST_TYPE = 32 };

static bool matches(const json_t *file, const char *pattern, int flags) {
    return hub_file_name(file) && fnmatch(pattern, hub_file_name(file), flags) == 0;
}

/* The bytes of a GGUF file's name that its shards have in common. */
static size_t stem_length(const json_t *file) {
    return strlen(hub_file_name(file)) -
           (matches(file, "*" SHARD, 0) ? SHARD_LENGTH : strlen(".gguf"));
}

/* A null type matches any. Of several, the shortest name is the plainest. */
static const json_t *find_gguf(const hub_repository *r, const char *type) {
    const json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(r->files); i++) {
        const json_t *file = json_array_get(r->files, i);
        if (!matches(file, "*.gguf", 0) || matches(file, "*mmproj*", 0) ||
            (!type && matches(file, "*imatrix*", 0) && !matches(file, "*[Qq][0-9]_*", 0))) {
            continue;
        }
        const char *name = hub_file_name(file), *at = type ? name : NULL;
        while (
            at && (at = strcasestr(at, type)) &&
            !((at == name || !isalnum((unsigned char)at[-1])) && strchr(".-", at[strlen(type)]))) {
            at++;
        }
        if ((at || !type) && (!best || stem_length(file) < stem_length(best))) {
            best = file;
        }
    }
    return best;
}

static tenon_status fetch_gguf(const hub_repository *r, const json_t *chosen, char path[PATH_MAX],
                               tenon_error *error) {
    size_t stem = stem_length(chosen);
    for (size_t i = 0; matches(chosen, "*" SHARD, 0) && i < json_array_size(r->files); i++) {
        const json_t *file = json_array_get(r->files, i);
        if (matches(file, "*" SHARD, 0) && stem_length(file) == stem &&
            strncmp(hub_file_name(file), hub_file_name(chosen), stem) == 0) {
            TRY(hub_fetch(r, file, path, error));
        }
    }
    return hub_fetch(r, chosen, path, error);
}

static const json_t *find_file(const hub_repository *r, const char *pattern) {
    for (size_t i = 0; i < json_array_size(r->files); i++) {
        if (matches(json_array_get(r->files, i), pattern, FNM_PATHNAME)) {
            return json_array_get(r->files, i);
        }
    }
    return NULL;
}

/* Another program may have cached only some files, and without the rest a conversion would lose its
 * pooling or its template. So an empty file marks a commit that is whole. */
static tenon_status fetch_checkpoint(const hub_repository *r, tenon_error *error) {
    static const char *const wanted[] = {"*config.json",
                                         "*_Pooling/config.json",
                                         "modules.json",
                                         "tokenizer.*",
                                         "vocab.json",
                                         "merges.txt",
                                         "*_tokens*.json",
                                         "*.jinja",
                                         "additional_chat_templates/*.jinja",
                                         "model*.safetensors*"};
    char mark[PATH_MAX];
    TRY(hub_path(mark, error, "%s/tenon-%s/%s.whole", r->folder, tenon_version(), r->commit));
    if (r->is_offline && access(mark, F_OK) != 0) {
        return TENON_FAIL(error, TENON_NOT_FOUND,
                          "the cache may hold only part of %s; if it is whole, use tenon convert "
                          "on %s/snapshots/%s",
                          r->name, r->folder, r->commit);
    }
    for (size_t k = 0; k < COUNT(wanted); k++) {
        for (size_t i = 0; i < json_array_size(r->files); i++) {
            const json_t *file = json_array_get(r->files, i);
            char path[PATH_MAX];
            TRY(matches(file, wanted[k], FNM_PATHNAME) ? hub_fetch(r, file, path, error)
                                                       : TENON_OK);
        }
    }
    FILE *file = fopen(mark, "we");
    return file && fclose(file) == 0 ? TENON_OK : fail_system(error, "write", mark);
}

/* The release is in the result's name, since a later one may convert better. */
static tenon_status convert(const hub_repository *r, const char *type, int64_t threads,
                            char path[PATH_MAX], tenon_error *error) {
    char folder[PATH_MAX], lower[LONGEST_TYPE + 1] = "";
    for (size_t i = 0; type[i]; i++) {
        lower[i] = (char)tolower((unsigned char)type[i]);
    }
    TRY(tenon_convert_check_type(type, error));
    TRY(hub_path(path, error, "%s/tenon-%s/%s-%s.gguf", r->folder, tenon_version(), r->commit,
                 lower));
    if (access(path, F_OK) == 0) {
        return TENON_OK;
    }
    TRY(fetch_checkpoint(r, error));
    TRY(hub_path(folder, error, "%s/snapshots/%s", r->folder, r->commit));
    return cli_convert_folder(folder, path, type, threads, error);
}

static tenon_status get(const hub_repository *r, const char *type, int64_t threads,
                        char path[PATH_MAX], tenon_error *error) {
    const json_t *file = find_gguf(r, type ? type : "Q4_K_M");
    file = file || type ? file : find_gguf(r, "Q8_0");
    file = file || type ? file : find_gguf(r, NULL);
    if (file) {
        return fetch_gguf(r, file, path, error);
    }
    if (find_file(r, "config.json") && (r->is_offline || find_file(r, "model*.safetensors"))) {
        return convert(r, type ? type : "f16", threads, path, error);
    }
    file = find_gguf(r, NULL);
    return TENON_FAIL(error, TENON_NOT_FOUND,
                      "%s has no %s%sGGUF file and no safetensors model%s%s%.200s", r->name,
                      type ? type : "", type ? " " : "", r->is_offline ? " in the cache" : "",
                      file ? "; it has " : "", file ? hub_file_name(file) : "");
}

tenon_status hub_get_model(const char *name, int64_t threads, char path[PATH_MAX],
                           tenon_error *error) {
    hub_repository r = {0};
    size_t owner = strspn(name, NAME_LETTERS);
    size_t length = name[owner] == '/' ? owner + 1 + strspn(name + owner + 1, NAME_LETTERS) : 0;
    const char *type = name[length] == ':' ? name + length + 1 : NULL;
    size_t type_length = type ? strspn(type, NAME_LETTERS) : 0;
    if (!owner || length <= owner + 1 || length >= sizeof r.name || strstr(name, "..") ||
        (type ? !type_length || type_length > LONGEST_TYPE || type[type_length] : name[length])) {
        return TENON_FAIL(error, TENON_INVALID,
                          "a model is named OWNER/NAME or OWNER/NAME:TYPE, not '%.200s'", name);
    }
    memcpy(r.name, name, length);
    tenon_status status = hub_open(&r, error);
    status = status ? status : get(&r, type, threads, path, error);
    status = status ? status : hub_remember(&r, error);
    json_decref(r.files);
    return status;
}
