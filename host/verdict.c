/* A verdict's file is named for the plugin and the settings that it was tried with. Each line is a
 * kind and a text. The last is a stamp: the hash of the others, and of the present state of each
 * `file`, `pattern` and `variable` that they name. */
#include "verdict.h"

#include "hash.h"
#include "services.h"
#include "text.h"
#include "trial.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { USUAL_SECONDS = 10, MOST_VERDICT_BYTES = 1 << 20, STAMP_BYTES = 33 };

static void stamp_file(struct hash *hash, const char *path, bool only_if_regular) {
    struct stat facts;
    if (stat(path, &facts) == 0 && (!only_if_regular || S_ISREG(facts.st_mode))) {
        const uint64_t state[] = {facts.st_ino,
                                  (uint64_t)facts.st_size,
                                  (uint64_t)facts.st_mtim.tv_sec,
                                  (uint64_t)facts.st_mtim.tv_nsec,
                                  (uint64_t)facts.st_ctim.tv_sec,
                                  (uint64_t)facts.st_ctim.tv_nsec};
        hash_add(hash, state, sizeof state);
    }
}

static void stamp_pattern(struct hash *hash, const char *pattern) {
    glob_t found = {0};
    bool any = glob(pattern, GLOB_TILDE, NULL, &found) == 0;
    for (size_t i = 0; any && i < found.gl_pathc; i++) {
        stamp_file(hash, found.gl_pathv[i], false);
    }
    globfree(&found);
}

/* With the files that it lists, as a driver's list is given. */
static void stamp_variable(struct hash *hash, const char *name) {
    const char *value = getenv(name);
    hash_add_text(hash, value);
    for (char path[PATH_MAX]; value && *value; value += strspn(value, ":")) {
        size_t length = strcspn(value, ":");
        snprintf(path, sizeof path, "%.*s", (int)min_u64(length, sizeof path - 1), value);
        if (strchr(path, '/')) {
            stamp_file(hash, path, true);
        }
        value += length;
    }
}

static void write_hash(char text[STAMP_BYTES], struct hash hash) {
    snprintf(text, STAMP_BYTES, "%016" PRIx64 "%016" PRIx64, hash.words[0], hash.words[1]);
}

/* Cuts the text up. Gives the stamp that it should have, and returns whether it has. */
static bool read_lines(char *text, struct verdict *verdict, char stamp[STAMP_BYTES]) {
    struct hash hash = {0};
    const char *given = "";
    *verdict = (struct verdict){0};
    for (char *rest; (rest = strsep(&text, "\n")) && *rest;) {
        const char *kind = strsep(&rest, " ");
        if (!rest || strcmp(kind, "stamp") == 0) {
            given = rest ? rest : "";
            break;
        }
        hash_add_text(&hash, kind);
        hash_add_text(&hash, rest);
        if (strcmp(kind, "file") == 0) {
            stamp_file(&hash, rest, false);
        } else if (strcmp(kind, "pattern") == 0) {
            stamp_pattern(&hash, rest);
        } else if (strcmp(kind, "variable") == 0) {
            stamp_variable(&hash, rest);
        } else if (strcmp(kind, "role") == 0) {
            text_number(rest, 0, UINT32_MAX, &verdict->role);
        } else {
            *(strcmp(kind, "fault") == 0  ? &verdict->fault
              : strcmp(kind, "idle") == 0 ? &verdict->idle
                                          : &verdict->description) = rest;
        }
    }
    write_hash(stamp, hash);
    return strcmp(stamp, given) == 0;
}

static bool is_for(const struct plugin *plugin, const struct option *option) {
    bool is_own = strcasecmp(option->owner, plugin->name) == 0;
    for (uint32_t role = 1; tenon_role_name(role); role++) {
        is_own |= strcasecmp(option->owner, tenon_role_name(role)) == 0;
    }
    return is_own;
}

/* The probe's arguments, each ended by a zero byte. They hold only what bears on this plugin. */
static void write_arguments(FILE *to, const struct plugin *plugin, const char *probe) {
    const struct settings *settings = &plugin->context->settings;
    fprintf(to, "%s%c%s%c%s%c", probe, 0, plugin->name, 0, plugin->path, 0);
    for (const struct selector *it = settings->listed; it; it = it->next) {
        fprintf(to, "%s,", it->text);
    }
    for (const struct selector *it = settings->excluded; it; it = it->next) {
        fprintf(to, "-%s,", it->text);
    }
    fputc(0, to);
    for (const struct selector *it = settings->pins; it; it = it->next) {
        fprintf(to, "add=%s,", it->text);
    }
    fprintf(to, "%chost.software=%u", 0, plugin->context->is_listing);
    for (const struct option *it = settings->options; it; it = it->next) {
        bool is_overridden = false;
        for (const struct option *later = settings->options; later != it; later = later->next) {
            is_overridden |=
                !strcasecmp(later->owner, it->owner) && !strcasecmp(later->key, it->key);
        }
        if (!is_overridden && is_for(plugin, it)) {
            fprintf(to, ",%s.%s=%s", it->owner, it->key, it->value);
        }
    }
    fputc(0, to);
}

/* With what else may decide whether a driver starts. */
static struct hash key_of(const struct plugin *plugin, const char *arguments, size_t bytes) {
    struct hash hash = {0};
    hash_add(&hash, arguments, bytes);
    char path[PATH_MAX];
    hash_add_text(&hash, realpath(plugin->path, path));
    hash_add_text(&hash, getenv("LD_LIBRARY_PATH"));
    hash_add_text(&hash, getenv("LD_PRELOAD"));
    struct {
        struct rlimit address_space, data;
        gid_t groups[64];
    } process;
    memset(&process, 0, sizeof process);
    getrlimit(RLIMIT_AS, &process.address_space);
    getrlimit(RLIMIT_DATA, &process.data);
    if (getgroups(COUNT(process.groups), process.groups) >= 0) {
        hash_add(&hash, process.groups, sizeof process.groups);
    }
    hash_add(&hash, &process, offsetof(__typeof__(process), groups));
    return hash;
}

static void write_watched(FILE *to, const struct plugin *plugin, const struct manifest *manifest) {
    char path[PATH_MAX];
    fputs("file /etc/ld.so.cache\n", to);
    if (realpath(plugin->path, path) && !strchr(path, '\n')) {
        fprintf(to, "file %s\n", path);
    }
    for (const char *at = manifest->watched; at && *at; at += strspn(at, " \t")) {
        int length = (int)strcspn(at, " \t");
        fprintf(to, "pattern %.*s\n", length, at);
        at += length;
    }
}

/* Whole or not at all, since another process may be reading it. */
static void remember(const char *path, const char *text, const char *stamp) {
    char draft[PATH_MAX + 8];
    snprintf(draft, sizeof draft, "%.*s", (int)(strrchr(path, '/') - path), path);
    make_folders(draft);
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file >= 0) {
        bool is_written = dprintf(file, "%sstamp %s\n", text, stamp) > 0;
        if (close(file) != 0 || !is_written || rename(draft, path) != 0) {
            unlink(draft);
        }
    }
}

/* `path` is where to keep the verdict, or empty. */
static void try_plugin(const struct plugin *plugin, const struct manifest *manifest, char *packed,
                       const char *path, struct verdict *verdict) {
    tenon_context *context = plugin->context;
    char *arguments[PROBE_ARGUMENT_COUNT + 1] = {0}, *text = NULL;
    for (int i = 0; i < PROBE_ARGUMENT_COUNT; i++, packed = strchr(packed, '\0') + 1) {
        arguments[i] = packed;
    }
    uint32_t seconds = context->probe_seconds != UINT32_MAX ? context->probe_seconds
                       : manifest->seconds                  ? manifest->seconds
                                                            : USUAL_SECONDS;
    size_t bytes;
    FILE *lines = open_memstream(&text, &bytes);
    enum trial_outcome outcome = TRIAL_NOT_RUN;
    if (lines) {
        context_log(context, TENON_LOG_DEBUG, "trying %s in another process", plugin->name);
        write_watched(lines, plugin, manifest);
        outcome = trial_run(arguments, seconds, lines);
        outcome = fclose(lines) == 0 && text ? outcome : TRIAL_NOT_RUN;
    }
    char *kept = outcome == TRIAL_NOT_RUN ? NULL : arena_string(&context->arena, text),
         stamp[STAMP_BYTES];
    *verdict = (struct verdict){0};
    if (kept) {
        read_lines(kept, verdict, stamp);
    } else {
        context_log(context, TENON_LOG_INFO, "%s did not start, so %s is loaded untried",
                    arguments[0], plugin->name);
    }
    if (kept && outcome == TRIAL_LASTING && *path) {
        remember(path, text, stamp);
    }
    free(text);
}

void find_verdict(const struct plugin *plugin, const struct manifest *manifest, const char *probe,
                  struct verdict *verdict) {
    *verdict = (struct verdict){0};
    char *arguments = NULL, path[PATH_MAX] = "", stamp[STAMP_BYTES];
    size_t bytes;
    FILE *packed = open_memstream(&arguments, &bytes);
    if (!packed) {
        return;
    }
    write_arguments(packed, plugin, probe);
    bool is_whole = !ferror(packed);
    if (fclose(packed) == 0 && is_whole && arguments) {
        write_hash(stamp, key_of(plugin, arguments, bytes));
        const char *folder = plugin->context->cache_folder;
        if (folder && snprintf(path, sizeof path, "%s/verdicts/%s", folder, stamp) >= PATH_MAX) {
            *path = '\0';
        }
        char *text = *path ? text_read(path, MOST_VERDICT_BYTES, &plugin->context->arena) : NULL;
        if (!text || !read_lines(text, verdict, stamp)) {
            try_plugin(plugin, manifest, arguments, path, verdict);
        }
    }
    free(arguments);
}
