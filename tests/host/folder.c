#include "folder.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX];

static void enter_folder(void) {
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/tenon-test-XXXXXX", parent && *parent ? parent : "/tmp");
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void) {
    ck_assert_int_eq(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

void use_temporary_folders(TCase *tests) {
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
}

void write_file(const char *path, const void *contents, size_t bytes) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char above[PATH_MAX];
        snprintf(above, sizeof above, "%.*s", (int)(slash - path), path);
        mkdir(above, 0700);
    }
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(contents, 1, bytes, file) == bytes && fclose(file) == 0);
}

void write_text(const char *path, const char *text) {
    write_file(path, text, strlen(text));
}
