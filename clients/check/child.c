#include "child.h"

#include "escaping.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RETURNED = -1 }; /* the kind of a child's last message */

bool check_child_start(check_child *child, check_child_function *function, const void *argument,
                       check_message *message) {
    int ends[2] = {-1, -1};
    fflush(NULL);
    signal(SIGCHLD, SIG_DFL); /* if it is inherited as ignored, there is no status to wait for */
    pid_t process = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (process < 0) {
        tenon_error_format(&message->text, "cannot start a process: %s", strerror(errno));
        close(ends[0]);
        close(ends[1]);
        return false;
    }
    if (process == 0) {
        close(ends[0]);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(STDERR_FILENO, STDOUT_FILENO); /* what a driver prints is no part of the report */
        function(argument, ends[1]);
        check_child_send(ends[1], RETURNED, "");
        exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    *child = (check_child){process, ends[0]};
    return true;
}

/* A message is smaller than PIPE_BUF, and so arrives whole. */
void check_child_send(int pipe, int kind, const char *text) {
    check_message message = {.kind = kind};
    FILE *escaped = fmemopen(message.text.message, sizeof message.text.message - 1, "w");
    if (escaped) {
        print_escaped(escaped, text, strlen(text), ONE_LINE);
        fclose(escaped);
    }
    if (!escaped || write(pipe, &message, sizeof message) != sizeof message) {
        _exit(EXIT_FAILURE);
    }
}

static int reap(check_child *child) {
    int status = 0;
    waitpid(child->process, &status, 0);
    close(child->pipe);
    child->process = 0;
    return status;
}

void check_child_stop(check_child *child) {
    if (child->process) {
        kill(child->process, SIGKILL);
        reap(child);
    }
}

bool check_child_receive(check_child *child, int seconds, check_message *message) {
    bool has_returned = false;
    for (;;) {
        if (poll(&(struct pollfd){.fd = child->pipe, .events = POLLIN}, 1, 1000 * seconds) == 0) {
            check_child_stop(child);
            return TENON_FAIL(&message->text, false, "it hung: no answer in %d s", seconds);
        }
        if (read(child->pipe, message, sizeof *message) != sizeof *message) {
            break;
        }
        if (message->kind != RETURNED) {
            return true;
        }
        has_returned = true;
    }
    int status = reap(child);
    if (WIFSIGNALED(status)) {
        tenon_error_format(&message->text, "it crashed: %s", strsignal(WTERMSIG(status)));
    } else if (status != 0 || !has_returned) {
        tenon_error_format(&message->text, "it exited with status %d", WEXITSTATUS(status));
    }
    return false;
}
