#include "invoke.h"

#include <stdlib.h>
#include <sys/wait.h>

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
