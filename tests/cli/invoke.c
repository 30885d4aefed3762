#include "invoke.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

char *tenon_stdout, *tenon_stderr;

static void collect(const char *path, char **text) {
    size_t size;
    free(*text);
    *text = (char *)load_bytes(path, &size);
    (*text)[size] = '\0';
    ck_assert_int_eq(remove(path), 0);
}

int invoke(const char *line) {
    char script[1024];
    snprintf(script, sizeof script, "PATH=\"${top_builddir:?}:$PATH\"; (%s) >stdout 2>stderr",
             line);
    int status = system(script);
    collect("stdout", &tenon_stdout);
    collect("stderr", &tenon_stderr);
    ck_assert(WIFEXITED(status));
    return WEXITSTATUS(status);
}

const char *invoke_on_terminal(const char *line) {
    static char text[4096];
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    ck_assert(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    char whole_line[512];
    snprintf(whole_line, sizeof whole_line, "%s%s", line, ptsname(terminal));
    ck_assert_int_eq(invoke(whole_line), 0);
    size_t used = 0;
    for (ssize_t got; (got = read(terminal, text + used, sizeof text - 1 - used)) > 0;) {
        used += got;
    }
    close(terminal);
    text[used] = '\0';
    ck_assert_uint_eq(strlen(text), used);
    return text;
}

void assert_contains(const char *text, const char *part) {
    ck_assert_msg(strstr(text, part), "no \"%s\" in: %.1000s", part, text);
}

void assert_refused(const char *line, int status, const char *text) {
    int got = invoke(line);
    ck_assert_msg(got == status, "%s exits with %d: %.1000s", line, got, tenon_stderr);
    ck_assert_str_eq(tenon_stdout, "");
    assert_contains(tenon_stderr, text);
    ck_assert_pstr_eq(strchr(tenon_stderr, '\n'), "\n");
}
