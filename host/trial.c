#include "trial.h"

#include "common.h"
#include "hash.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_LINES = 2048, LINE_BYTES = 8192 };

struct trial {
    FILE *verdict;
    uint64_t patience, deadline;
    char stage[32]; /* empty until the probe has started */
    int signal;
    bool is_over, is_done;
    uint32_t line_count;
    uint64_t lines[MOST_LINES]; /* the hashes of those written */
    size_t held;
    char text[LINE_BYTES];
};

static pid_t start_probe(char *const *arguments, int pipe) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    pid_t child = 0;
    bool fails =
        posix_spawn_file_actions_adddup2(&actions, pipe, PROBE_DESCRIPTOR) ||
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0) ||
        posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO) ||
        posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDERR_FILENO) ||
        posix_spawnattr_setsigmask(&attributes, &none) ||
        posix_spawnattr_setsigdefault(&attributes, &all) ||
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF) ||
        posix_spawn(&child, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return fails ? 0 : child;
}

static void write_once(struct trial *trial, const char *kind, const char *text) {
    struct hash hash = {0};
    hash_add_text(&hash, text);
    for (uint32_t i = 0; i < trial->line_count; i++) {
        if (trial->lines[i] == hash.words[0]) {
            return;
        }
    }
    if (trial->line_count < MOST_LINES) {
        trial->lines[trial->line_count++] = hash.words[0];
        fprintf(trial->verdict, "%s%s\n", kind, text);
    }
}

static const char *after(const char *line, const char *prefix) {
    return strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

static void hear_line(struct trial *trial, const char *line) {
    const char *rest;
    if ((rest = after(line, PROBE_STAGE))) {
        snprintf(trial->stage, sizeof trial->stage, "%.31s", rest);
        trial->deadline = now_nanoseconds() + trial->patience;
    } else if ((rest = after(line, PROBE_VERDICT))) {
        write_once(trial, "", rest);
    } else if ((rest = after(line, PROBE_SIGNAL))) {
        trial->signal = (int)strtol(rest, NULL, 10);
        trial->is_over = true;
    } else if (after(line, PROBE_DONE)) {
        trial->is_over = trial->is_done = true;
    } else if (strstr(line, " r-xp ") && (rest = strchr(line, '/'))) {
        write_once(trial, "file ", rest);
    }
}

static void listen_to(struct trial *trial, int pipe) {
    for (uint64_t now; !trial->is_over && (now = now_nanoseconds()) < trial->deadline;) {
        if (poll(&(struct pollfd){pipe, POLLIN, 0}, 1,
                 (int)((trial->deadline - now) / 1000000 + 1)) <= 0) {
            continue;
        }
        ssize_t bytes = read(pipe, trial->text + trial->held, sizeof trial->text - trial->held);
        trial->is_over = bytes == 0 || (bytes < 0 && errno != EINTR);
        char *line = trial->text, *end = line + trial->held + (bytes > 0 ? bytes : 0);
        for (char *stop; (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1) {
            *stop = '\0';
            hear_line(trial, line);
        }
        trial->held = (size_t)(end - line) % sizeof trial->text; /* drops a line that is too long */
        memmove(trial->text, line, trial->held);
    }
}

/* Its wait status, or -1. A process that is stuck in a driver cannot be killed, and is left. */
static int reap(pid_t child, bool is_ending) {
    enum { PAUSE_NANOSECONDS = 200000, PAUSES = 5000 };
    int status = -1;
    for (int i = is_ending ? -PAUSES : 0; i < PAUSES && waitpid(child, &status, WNOHANG) == 0;
         i++) {
        if (i == 0) {
            kill(child, SIGKILL);
        }
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
    }
    return status;
}

static enum trial_outcome judge(const struct trial *trial, int status, uint32_t seconds) {
    if (!*trial->stage || trial->is_done) {
        return trial->is_done ? TRIAL_LASTING : TRIAL_NOT_RUN;
    }
    if (!trial->is_over) {
        fprintf(trial->verdict, "fault it hung in %s for %u s; host.probe sets that limit\n",
                trial->stage, seconds);
        return TRIAL_PASSING;
    }
    int signal = trial->signal                         ? trial->signal
                 : status != -1 && WIFSIGNALED(status) ? WTERMSIG(status)
                                                       : 0;
    if (signal) {
        fprintf(trial->verdict, "fault it crashed in %s: %s\n", trial->stage, strsignal(signal));
        return trial->signal || signal == SIGSEGV ? TRIAL_LASTING : TRIAL_PASSING;
    }
    fprintf(trial->verdict, "fault it ended the process in %s\n", trial->stage);
    return status == -1 ? TRIAL_PASSING : TRIAL_LASTING;
}

enum trial_outcome trial_run(char *const *arguments, uint32_t seconds, FILE *verdict) {
    struct trial *trial = calloc(1, sizeof *trial);
    int ends[2];
    if (!trial || pipe2(ends, O_CLOEXEC) != 0) {
        free(trial);
        return TRIAL_NOT_RUN;
    }
    trial->verdict = verdict;
    trial->patience = seconds * UINT64_C(1000000000);
    trial->deadline = now_nanoseconds() + trial->patience;
    pid_t child = start_probe(arguments, ends[1]);
    close(ends[1]);
    if (child) {
        listen_to(trial, ends[0]);
    }
    close(ends[0]);
    enum trial_outcome outcome =
        child ? judge(trial, reap(child, trial->is_over), seconds) : TRIAL_NOT_RUN;
    free(trial);
    return outcome;
}
