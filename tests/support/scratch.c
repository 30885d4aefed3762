#include "scratch.h"

#include "system/system.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX]; /* absolute, since a test may change directory */

static void enter(void) {
    char name[32];
    int number = getpid();
    do {
        snprintf(name, sizeof name, "scratch-%d", number++);
    } while (mkdir(name, 0700) != 0 && errno == EEXIST);
    ck_assert(realpath(name, folder) && chdir(folder) == 0);
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* On Windows a mapped file keeps its name until it is closed, and there Check runs all tests in one
 * process. So a file is first moved out of the folder. */
static bool remove_file(const char *path) {
    static int count;
    char aside[PATH_MAX + 64];
    struct stat about;
    snprintf(aside, sizeof aside, "%s/../scratch-held-%d-%d", folder, getpid(), count++);
    return remove(stat(path, &about) == 0 && S_ISREG(about.st_mode) && rename(path, aside) == 0
                      ? aside
                      : path) == 0;
}

/* A link goes at the first try, and so is not followed. */
static void remove_all(const char *path) { /* NOLINT(misc-no-recursion) */
    if (remove_file(path)) {
        return;
    }
    struct dirent **entries = NULL;
    for (int i = 0, count = scandir(path, &entries, is_child, NULL); i < count; i++) {
        char child[2 * PATH_MAX];
        snprintf(child, sizeof child, "%s/%s", path, entries[i]->d_name);
        remove_all(child);
        free(entries[i]);
    }
    free(entries);
    ck_assert_msg(remove(path) == 0, "cannot remove %s: %s", path, strerror(errno));
}

static void leave(void) {
    ck_assert(chdir(folder) == 0 && chdir("..") == 0);
    remove_all(folder);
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
    remove_file(path); /* it may be mapped */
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
    const char *name = system_file_name(pattern);
    char above[PATH_MAX];
    snprintf(above, sizeof above, "%.*s.", (int)(name - pattern), pattern);
    struct dirent **entries = NULL;
    size_t matches = 0;
    for (int i = 0, count = scandir(above, &entries, is_child, NULL); i < count; i++) {
        matches += fnmatch(name, entries[i]->d_name, 0) == 0;
        free(entries[i]);
    }
    free(entries);
    return matches;
}
