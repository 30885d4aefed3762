/* A repository's files, on the server and in the cache: blobs/HASH holds one, snapshots/COMMIT/NAME
 * links to that, and refs/main has the latest commit. */
#include "hub.h"
#include "support/failure.h"

#include <glob.h>
#include <openssl/evp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_LISTING = 16 << 20, SHA1_DIGITS = 40, SHA256_DIGITS = 64 };

tenon_status hub_path(char path[PATH_MAX], tenon_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    if (length >= PATH_MAX) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE, "a path in the cache is too long: %.200s",
                          path);
    }
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST) {
            return fail_system(error, "make the folder", path);
        }
    }
    return TENON_OK;
}

static bool is_hash(const char *text, size_t digits) {
    return text && strlen(text) == digits && strspn(text, "0123456789abcdef") == digits;
}

static tenon_status list_server(hub_repository *r, tenon_error *error) {
    char route[sizeof r->name + 32];
    snprintf(route, sizeof route, "api/models/%s/revision/main", r->name);
    FILE *file = tmpfile();
    if (!file) {
        return fail_system(error, "write a temporary file for", r->name);
    }
    tenon_status status = hub_transfer(route, file, LONGEST_LISTING, NULL, error);
    json_t *about = status || fseek(file, 0, SEEK_SET) ? NULL : json_loadf(file, 0, NULL);
    fclose(file);
    const char *commit = json_string_value(json_object_get(about, "sha"));
    r->files = json_incref(json_object_get(about, "siblings"));
    if (is_hash(commit, SHA1_DIGITS) && json_is_array(r->files)) {
        snprintf(r->commit, sizeof r->commit, "%s", commit);
    } else if (status == TENON_OK) {
        status =
            TENON_FAIL(error, TENON_IO_FAILED, "the server sent no list of %s's files", r->name);
    }
    json_decref(about);
    return status;
}

/* False if the cache has no snapshot. */
static bool list_cache(hub_repository *r) {
    char path[PATH_MAX + 128];
    snprintf(path, sizeof path, "%s/refs/main", r->folder);
    FILE *file = fopen(path, "re");
    bool has_commit = file && fscanf(file, "%40[0-9a-f]", r->commit) == 1;
    if (file) {
        fclose(file);
    }
    glob_t found = {0};
    int start = snprintf(path, sizeof path, "%s/snapshots/%s/", r->folder, r->commit);
    for (int depth = 0; has_commit && depth < 2; depth++) {
        snprintf(path + start, sizeof path - (size_t)start, "%s", depth ? "*/*" : "*");
        glob(path, GLOB_NOESCAPE | (depth ? GLOB_APPEND : 0), NULL, &found);
    }
    json_decref(r->files);
    r->files = json_array();
    for (size_t i = 0; i < found.gl_pathc; i++) {
        cli_json_append(&r->files, json_pack("{ss}", "rfilename", found.gl_pathv[i] + start));
    }
    globfree(&found);
    return r->is_offline = json_array_size(r->files) > 0;
}

tenon_status hub_open(hub_repository *r, tenon_error *error) {
    char cache[PATH_MAX];
    const char *own = getenv("HF_HUB_CACHE"), *offline = getenv("HF_HUB_OFFLINE");
    hub_home(cache, "hub");
    int owner = (int)strcspn(r->name, "/");
    TRY(hub_path(r->folder, error, "%s/models--%.*s--%s", own && *own ? own : cache, owner, r->name,
                 r->name + owner + 1));
    if (offline && *offline && strchr("1tTyY", *offline)) {
        return list_cache(r)
                   ? TENON_OK
                   : TENON_FAIL(error, TENON_NOT_FOUND,
                                "%s is not in the cache, and HF_HUB_OFFLINE is set", r->name);
    }
    tenon_status status = list_server(r, error);
    if (status == TENON_IO_FAILED && list_cache(r)) {
        cli_note("warning: %s; using the cache", error->message);
        return TENON_OK;
    }
    return status;
}

/* A large file is known by its SHA-256, and a small one by Git's SHA-1. */
static bool has_hash(FILE *file, uint64_t size, const char *hash) {
    static unsigned char piece[1 << 16];
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    bool is_git = strlen(hash) == SHA1_DIGITS;
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    size_t count = is_git ? (size_t)snprintf((char *)piece, sizeof piece, "blob %llu",
                                             (unsigned long long)size) +
                                1
                          : 0;
    bool is_read = state && EVP_DigestInit(state, is_git ? EVP_sha1() : EVP_sha256()) &&
                   fseek(file, 0, SEEK_SET) == 0;
    do {
        is_read = is_read && EVP_DigestUpdate(state, piece, count);
    } while (is_read && !feof(file) && !ferror(file) &&
             (count = fread(piece, 1, sizeof piece, file)));
    is_read = is_read && EVP_DigestFinal(state, sum, &length);
    EVP_MD_CTX_free(state);
    char digits[2 * EVP_MAX_MD_SIZE + 1] = "";
    for (size_t i = 0; i < length; i++) {
        snprintf(digits + 2 * i, 3, "%02x", sum[i]);
    }
    return is_read && strcmp(digits, hash) == 0;
}

/* What an earlier try left may be what is wrong, so a resumed file gets a second one. */
static tenon_status download(const char *route, const char *name, FILE *file, uint64_t size,
                             const char *hash, tenon_error *error) {
    bool was_begun = fseeko(file, 0, SEEK_END) == 0 && ftello(file) > 0;
    TRY(hub_transfer(route, file, size, name, error));
    if (has_hash(file, size, hash)) {
        return fsync(fileno(file)) ? fail_system(error, "save", route) : TENON_OK;
    }
    if (ftruncate(fileno(file), 0) == 0 && was_begun) {
        return download(route, name, file, size, hash, error);
    }
    return TENON_FAIL(error, TENON_BAD_FILE, "%s arrived with the wrong checksum", route);
}

/* Another process may be at it: the lock is the one that huggingface_hub takes. */
static tenon_status fetch_blob(const hub_repository *r, const char *route, const char *name,
                               uint64_t size, const char *hash, tenon_error *error) {
    char blob[PATH_MAX], partial[PATH_MAX], lock_path[PATH_MAX];
    const char *last = strrchr(r->folder, '/');
    TRY(hub_path(blob, error, "%s/blobs/%s", r->folder, hash));
    if (access(blob, F_OK) == 0) {
        return TENON_OK;
    }
    TRY(hub_path(partial, error, "%s.incomplete", blob));
    TRY(hub_path(lock_path, error, "%.*s/.locks%s/%s.lock", (int)(last - r->folder), r->folder,
                 last, hash));
    FILE *lock = fopen(lock_path, "ae");
    tenon_status status = lock && flock(fileno(lock), LOCK_EX) == 0
                              ? TENON_OK
                              : fail_system(error, "lock", lock_path);
    if (status == TENON_OK && access(blob, F_OK) != 0) {
        FILE *file = fopen(partial, "a+e");
        status = file ? download(route, name, file, size, hash, error)
                      : fail_system(error, "write", partial);
        if (file && (fclose(file) != 0 || (!status && rename(partial, blob) != 0)) && !status) {
            status = fail_system(error, "write", blob);
        }
    }
    if (lock) {
        fclose(lock);
    }
    return status;
}

tenon_status hub_fetch(const hub_repository *r, const json_t *file, char path[PATH_MAX],
                       tenon_error *error) {
    const char *name = hub_file_name(file);
    if (*name == '/' || *name == '.' || strstr(name, "/.") || strstr(name, "//")) {
        return TENON_FAIL(error, TENON_BAD_FILE,
                          "%s lists the file '%.200s', which leaves its folder", r->name, name);
    }
    TRY(hub_path(path, error, "%s/snapshots/%s/%s", r->folder, r->commit, name));
    if (access(path, F_OK) == 0) {
        return TENON_OK;
    }
    char route[PATH_MAX];
    hub_file_facts facts;
    snprintf(route, sizeof route, "%s/resolve/%s/%.2000s", r->name, r->commit, name);
    TRY(r->is_offline ? fail_system(error, "open", path) : hub_ask_about(route, &facts, error));
    const char *hash = facts.hash;
    if (!(is_hash(hash, SHA256_DIGITS) || is_hash(hash, SHA1_DIGITS)) || facts.size < 0) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s gives no size or checksum for %.200s", r->name,
                          name);
    }
    TRY(fetch_blob(r, route, name, (uint64_t)facts.size, hash, error));
    char target[4 * PATH_MAX], *end = target;
    for (const char *slash = name; slash; slash = strchr(slash + 1, '/')) {
        end = stpcpy(end, "../");
    }
    snprintf(end, sizeof facts.hash + 16, "../blobs/%s", hash);
    unlink(path); /* a link whose blob was deleted */
    return symlink(target, path) == 0 || errno == EEXIST ? TENON_OK
                                                         : fail_system(error, "link", path);
}

static bool is_commit(const char *start) {
    return strspn(start, "0123456789abcdef") > 0;
}

tenon_status hub_remember(const hub_repository *r, tenon_error *error) {
    static const staged_rules rules = {"a commit's name", .is_of_kind = is_commit};
    char path[PATH_MAX];
    hub_repository known = *r;
    known.files = NULL;
    bool is_known = list_cache(&known) && strcmp(known.commit, r->commit) == 0;
    json_decref(known.files);
    if (is_known) { /* the cache may be read-only */
        return TENON_OK;
    }
    TRY(hub_path(path, error, "%s/refs/main", r->folder));
    staged_file file = {0};
    tenon_status status = staged_open(&file, path, &rules, error);
    return cli_output_close(
        &file, status ? status : staged_write(&file, r->commit, strlen(r->commit), error), error);
}
