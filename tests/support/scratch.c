#include "scratch.h"

#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX]; /* absolute, since a test may change directory */

static void enter(void) {
    char name[] = "scratch-XXXXXX";
    ck_assert(mkdtemp(name) && realpath(name, folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static void leave(void) {
    ck_assert(chdir(folder) == 0 && chdir("..") == 0);
    ck_assert_int_eq(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

TCase *in_scratch_folders(TCase *tests) {
    tcase_add_checked_fixture(tests, enter, leave);
    return tests;
}

TCase *scratch_case(const char *name) {
    return in_scratch_folders(tcase_create(name));
}

void save_bytes(const char *path, const void *bytes, size_t size) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char above[PATH_MAX];
        snprintf(above, sizeof above, "%.*s", (int)(slash - path), path);
        mkdir(above, 0700);
    }
    unlink(path); /* it may be mapped */
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
}

void save_text(const char *path, const char *text) {
    save_bytes(path, text, strlen(text));
}

uint8_t *load_bytes(const char *path, size_t *size) {
    struct stat about;
    ck_assert_int_eq(stat(path, &about), 0);
    uint8_t *bytes = malloc(about.st_size + 1);
    FILE *file = fopen(path, "rb");
    ck_assert(bytes && file);
    *size = fread(bytes, 1, about.st_size, file);
    ck_assert_int_eq(fclose(file), 0);
    return bytes;
}

size_t count_files(const char *pattern) {
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}
