#include "posix.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void add_posix_test(TCase *tests, const TTest *test, int count) {
    tcase_add_loop_test(tests, test, 0, count);
}

bool holds_in_child(bool (*function)(void)) {
    pid_t child = fork();
    if (child == 0) {
        _exit(!function());
    }
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

void make_pipe(const char *path) {
    ck_assert_int_eq(mkfifo(path, 0600), 0);
}

void limit_file_size(size_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes ? bytes : limit.rlim_max;
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
}

bool is_worker_thread(void) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    return sigismember(&blocked, SIGINT) && sigismember(&blocked, SIGTERM) &&
           !sigismember(&blocked, SIGBUS);
}

void measure_process(uint64_t *peak_bytes, double *cpu_seconds) {
    struct rusage used;
    ck_assert_int_eq(getrusage(RUSAGE_SELF, &used), 0);
    *peak_bytes = (uint64_t)used.ru_maxrss << 10;
    *cpu_seconds = (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                   (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1e-6;
}
