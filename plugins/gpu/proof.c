/* A verdict is a symbolic link, which is made in one step. It says "failed" while its path is being
 * tried, so a path that crashes or hangs the process is not tried again. */
#include "gpu/proof.h"

#include "gpu/common.h"
#include "gpu/options.h"
#include "gpu/specimen.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum verdict { UNTRIED, PASSED, FAILED } verdict;

typedef struct trial {
    const gpu_path *path;
    int wanted;
    verdict found;
    char file[PATH_MAX]; /* empty if there is no cache */
} trial;

/* Of the card, its driver and this very build of the plugin. */
static uint64_t key_of(const prover *it) {
    static const char in_plugin;
    Dl_info plugin;
    struct stat facts = {0};
    if (dladdr(&in_plugin, &plugin)) {
        stat(plugin.dli_fname, &facts);
    }
    uint64_t key = (uint64_t)facts.st_mtime << 24 ^ (uint64_t)facts.st_size;
    for (const char *at = it->identity; *at; at++) {
        key = (key ^ (uint8_t)*at) * UINT64_C(0x100000001b3);
    }
    return key;
}

static verdict recall(const char *file) {
    char first;
    return readlink(file, &first, 1) != 1 ? UNTRIED : first == 'p' ? PASSED : FAILED;
}

static void note(const prover *it, const char *file, verdict found) {
    unlink(file);
    if (*file && found != UNTRIED && symlink(found == PASSED ? "passed" : "failed", file) != 0) {
        it->host->log(it->host, TENON_LOG_INFO, "a path's verdict cannot be cached");
    }
}

/* With the paths before it as they have been found, and those after it off. */
static tenon_status try_path(const prover *it, specimen *sample, trial *own, tenon_error *error) {
    bool agrees = false;
    note(it, own->file, FAILED);
    tenon_status status = specimen_repeat(sample, &agrees, error);
    own->found = status == TENON_NO_MEMORY ? UNTRIED : agrees ? PASSED : FAILED;
    note(it, own->file, own->found);
    if (status != TENON_OK) {
        tenon_error_format(error, "while trying %s: %s", own->path->option, error->message);
    }
    return status;
}

static tenon_status try_paths(const prover *it, trial *trials, int count, tenon_error *error) {
    for (int i = 0; i < count; i++) {
        *trials[i].path->setting = 0;
    }
    specimen *sample;
    tenon_status status = specimen_create(it, &sample, error);
    status = status ? status : specimen_learn(sample, error);
    for (trial *own = trials; own < trials + count && status == TENON_OK; own++) {
        *own->path->setting = own->wanted;
        status = own->found == UNTRIED ? try_path(it, sample, own, error) : TENON_OK;
        *own->path->setting = own->found == PASSED ? own->wanted : 0;
    }
    specimen_destroy(sample);
    return status;
}

static void step_aside(const prover *it, const trial *own) {
    tenon_error text;
    tenon_error_format(
        &text,
        "%s is off, since it failed against the plain path on %s. The option %s=1 forces it%s%s",
        own->path->option, it->identity, own->path->option,
        *own->file ? "; to try again, delete " : "", own->file);
    it->host->log(it->host, TENON_LOG_WARNING, text.message);
    *own->path->setting = 0;
}

/* `folder` may be null. */
static tenon_status judge_paths(const prover *it, const char *folder, tenon_error *error) {
    const tenon_host *host = it->host;
    int count = 0;
    trial trials[MOST_PATHS];
    bool any_untried = false;
    for (const gpu_path *path = it->paths; path < it->paths + MOST_PATHS && path->option; path++) {
        if (!*path->setting || (host->option(host, path->option) && !host->option(host, "proof"))) {
            continue;
        }
        trial *own = &trials[count++];
        *own = (trial){path, *path->setting, .file = ""};
        if (folder && snprintf(own->file, PATH_MAX, "%s/%016" PRIx64 ".%s", folder, key_of(it),
                               path->option) >= PATH_MAX) {
            *own->file = '\0';
        }
        own->found = recall(own->file);
        any_untried |= own->found == UNTRIED;
    }
    TRY(any_untried ? try_paths(it, trials, count, error) : TENON_OK);
    for (int i = 0; i < count; i++) {
        if (trials[i].found == FAILED) {
            step_aside(it, &trials[i]);
        }
    }
    return TENON_OK;
}

/* The lock keeps another process from taking a trial that is under way for a failed one. */
tenon_status prove_paths(const prover *it, int by_default, tenon_error *error) {
    int proves = by_default;
    TRY(read_option(it->host, "proof", 0, 1, &proves, error));
    if (!proves) {
        return TENON_OK;
    }
    const char *folder = it->host->cache_folder(it->host);
    int lock = folder ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
    if (lock >= 0) {
        flock(lock, LOCK_EX);
    }
    tenon_status status = judge_paths(it, folder, error);
    if (lock >= 0) {
        close(lock);
    }
    return status;
}
