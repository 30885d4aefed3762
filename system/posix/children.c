#include "system/program.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

bool system_child_start(system_child *child, system_child_function *function, const void *context,
                        const void *order, size_t order_bytes) {
    (void)order_bytes;
    int ends[2];
    if (pipe(ends) != 0) {
        return false;
    }
    fflush(NULL);
    signal(SIGCHLD, SIG_DFL); /* if it is inherited as ignored, there is no status to wait for */
    pid_t process = fork();
    int cause = errno;
    close(ends[process == 0 ? 0 : 1]);
    if (process == 0) {
#ifdef __linux__
        prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
        fcntl(ends[1], F_SETFD, FD_CLOEXEC);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        function(context, order, ends[1]);
        exit(EXIT_SUCCESS);
    }
    if (process < 0) {
        close(ends[0]);
        errno = cause;
        return false;
    }
    *child = (system_child){process, ends[0]};
    return true;
}

void system_child_resume(system_child_function *function, const void *context, void *order,
                         size_t order_bytes) {
    (void)function, (void)context, (void)order, (void)order_bytes;
}

/* Only a write of up to 512 bytes is sure to arrive whole. */
enum system_answer system_child_read(system_child *child, void *to, size_t bytes, int seconds) {
    for (size_t done = 0; done < bytes;) {
        if (poll(&(struct pollfd){.fd = child->pipe, .events = POLLIN}, 1, 1000 * seconds) == 0) {
            return SYSTEM_SILENT;
        }
        ssize_t got = read(child->pipe, (char *)to + done, bytes - done);
        if (got <= 0) {
            return SYSTEM_ENDED;
        }
        done += (size_t)got;
    }
    return SYSTEM_ANSWERED;
}

int system_child_end(system_child *child, bool kills, const char **crash) {
    int status = 0;
    if (kills) {
        kill((pid_t)child->process, SIGKILL);
    }
    waitpid((pid_t)child->process, &status, 0);
    close(child->pipe);
    child->process = 0;
    *crash = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : NULL;
    return *crash ? -1 : WEXITSTATUS(status);
}
