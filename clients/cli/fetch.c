/* -hf: asks tenon-fetch, which is installed beside this program. */
#include "cli.h"
#include "support/failure.h"

#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FETCHER "tenon-fetch"

static tenon_status run_fetcher(const char *name, int64_t threads, int output, tenon_error *error) {
    char program[PATH_MAX + sizeof FETCHER], count[32];
    if (!realpath("/proc/self/exe", program)) {
        return fail_system(error, "find", FETCHER);
    }
    memcpy(strrchr(program, '/') + 1, FETCHER, sizeof FETCHER);
    snprintf(count, sizeof count, "--threads=%" PRId64, threads);
    char *all[] = {program, count, "--", (char *)name, NULL};
    char **arguments = threads ? all : all + 1; /* 0 would mean every CPU, and not the default */
    arguments[0] = program;
    posix_spawn_file_actions_t actions;
    pid_t child;
    int ending;
    posix_spawn_file_actions_init(&actions);
    int fault = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    fault = fault ? fault : posix_spawn(&child, program, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = fault;
    if (fault || waitpid(child, &ending, 0) < 0) {
        return fail_system(error, "run", program);
    }
    if (WIFEXITED(ending) && WEXITSTATUS(ending) != CLI_OK) { /* it has said why */
        exit(WEXITSTATUS(ending));
    }
    return WIFEXITED(ending) ? TENON_OK
                             : TENON_FAIL(error, TENON_IO_FAILED, FETCHER " was ended by signal %d",
                                          WTERMSIG(ending));
}

tenon_status cli_fetch(const char *name, int64_t threads, char **path, tenon_error *error) {
    char printed[PATH_MAX + 1] = "";
    int output = memfd_create(FETCHER, MFD_CLOEXEC);
    if (output < 0) {
        return fail_system(error, "run", FETCHER);
    }
    tenon_status status = run_fetcher(name, threads, output, error);
    ssize_t length = pread(output, printed, PATH_MAX, 0);
    close(output);
    TRY(status);
    *path = strndup(printed, length > 0 ? (size_t)length - 1 : 0);
    return *path ? TENON_OK : fail_memory(error, name);
}
