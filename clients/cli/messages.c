/* Everything that goes to stderr: failures, notes, the library's log and the progress line. */
#include "cli.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static bool progress_shown; /* guarded by stderr's lock */

double cli_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void cli_progress_end(void) {
    flockfile(stderr);
    if (progress_shown) {
        fputs("\r\033[K", stderr);
        progress_shown = false;
    }
    funlockfile(stderr);
}

void cli_progress(const char *label, uint64_t done, uint64_t total) {
    static double drawn_at;
    flockfile(stderr);
    double now = cli_seconds();
    if ((!progress_shown || now - drawn_at >= 0.1) && isatty(STDERR_FILENO)) {
        fputc('\r', stderr);
        cli_print_escaped(stderr, label, strlen(label));
        if (total > 0) {
            fprintf(stderr, " %3.0f%%", 100.0 * (double)done / (double)total);
        }
        fputs("\033[K", stderr);
        progress_shown = true;
        drawn_at = now;
    }
    funlockfile(stderr);
}

__attribute__((format(printf, 1, 0))) static void print_line(const char *format,
                                                             va_list arguments) {
    char line[2048];
    vsnprintf(line, sizeof line, format, arguments);
    flockfile(stderr);
    cli_progress_end();
    fputs("tenon: ", stderr);
    cli_print_escaped(stderr, line, strlen(line));
    fputc('\n', stderr);
    funlockfile(stderr);
}

void cli_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

int cli_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    return CLI_FAILED;
}

int cli_usage(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    return CLI_USAGE;
}

int cli_report(tenon_status status, const tenon_error *error) {
    tenon_error lost = TENON_INIT(tenon_error);
    if (cli_check_input(&lost) != TENON_OK) { /* the library, if it has noticed, knows the shard */
        return cli_fail("%s", status == TENON_BAD_FILE ? error->message : lost.message);
    }
    if (status == TENON_OK) {
        return CLI_OK;
    }
    return cli_fail("%s", cli_interrupted(NULL) ? "interrupted" : error->message);
}

static void print_log(void *user, uint32_t level, const char *message) {
    (void)user;
    cli_note("%s%s", level == TENON_LOG_WARNING ? "warning: " : "", message);
}

tenon_status cli_context_create_with(int64_t threads, const char *option, tenon_context **context,
                                     tenon_error *error) {
    enum { MOST_THREADS = 4096 }; /* the host caps them at the CPUs */
    const char *given = getenv("TENON_OPTIONS");
    char *options = NULL;
    if (option && asprintf(&options, "%s,%s", given ? given : "", option) < 0) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
    }
    const tenon_context_config config = {sizeof config,
                                         threads < 0 ? MOST_THREADS : (uint32_t)threads,
                                         .options = options, .log = print_log};
    tenon_status status = tenon_context_create(&config, context, error);
    free(options);
    return status;
}

tenon_status cli_context_create(int64_t threads, tenon_context **context, tenon_error *error) {
    return cli_context_create_with(threads, NULL, context, error);
}
