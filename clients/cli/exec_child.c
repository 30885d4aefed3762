/* Runs the program of `tenon exec` as a child that gets each signal once. */
#include "exec.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* All but those of job control, which stop both processes, and those of a fault. */
static sigset_t passed_signals(void) {
    static const int own[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t set;
    sigfillset(&set);
    for (size_t i = 0; i < COUNT(own); i++) {
        sigdelset(&set, own[i]);
    }
    return set;
}

/* A signal for the whole group or service reaches the program by itself, and a second one would
 * make llama.cpp quit at once. Nothing in a signal says whom it was for, so another child blocks
 * them all, and tells whether it got the same one. */
typedef struct witness {
    pid_t process;
    int channel;
} witness;

static void testify(int channel, char **command) {
    /* pkill then finds it by the program's arguments, and not as tenon. */
    prctl(PR_SET_NAME, "signal witness");
    memset(program_invocation_name, ' ', (size_t)(*command - program_invocation_name));
    for (int number; read(channel, &number, sizeof number) == sizeof number;) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, number);
        /* systemd signals one process after another. */
        bool got = sigtimedwait(&one, NULL, &(struct timespec){.tv_nsec = 50000000}) > 0;
        send(channel, &got, sizeof got, MSG_NOSIGNAL);
    }
    _exit(0);
}

static witness start_witness(char **command) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) {
        return (witness){-1, -1};
    }
    witness it = {fork(), ends[0]};
    close(ends[it.process != 0]);
    if (it.process == 0) {
        testify(ends[1], command);
    }
    return it;
}

static bool also_got(const witness *it, int number) {
    bool got = false;
    return send(it->channel, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
           read(it->channel, &got, sizeof got) > 0 && got;
}

static int wait_for(pid_t child, const sigset_t *passed, char **command) {
    witness other = start_witness(command);
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(passed, NULL);
        if (number > 0 && number != SIGCHLD &&
            !(also_got(&other, number) && getpgid(child) == getpgrp())) {
            kill(child, number);
        }
    }
    if (other.process > 0) {
        kill(other.process, SIGKILL);
        waitpid(other.process, NULL, 0);
    }
    close(other.channel);
    return status;
}

/* The other end of a pipe must see the program close it. */
static void let_go_of_input_and_output(void) {
    int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    close(nothing);
}

int exec_run(char **command, int *fault) {
    sigset_t passed = passed_signals(), before;
    int pipe_ends[2], status = 0;
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &passed, &before);
    pid_t child = pipe2(pipe_ends, O_CLOEXEC) ? -1 : fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on */
        signal(SIGCHLD, on_child);
        signal(SIGXFSZ, SIG_DFL);
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(*command, command);
        _exit(write(pipe_ends[1], &errno, sizeof errno) < 0 ? EXEC_CANNOT_RUN : EXEC_NOT_FOUND);
    }
    *fault = child < 0 ? errno : 0;
    if (child > 0) {
        close(pipe_ends[1]);
        *fault = read(pipe_ends[0], fault, sizeof *fault) > 0 ? *fault : 0;
        close(pipe_ends[0]);
        let_go_of_input_and_output();
        status = wait_for(child, &passed, command);
    }
    return *fault ? 0 : status;
}

/* The program has left its own core, if any. */
int exec_end_as(int status) {
    if (!WIFSIGNALED(status)) {
        return WEXITSTATUS(status);
    }
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, WTERMSIG(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
