#include "folder.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <unistd.h>

static char *folder;

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *folder_path(const char *name) {
    static char paths[2][PATH_MAX];
    static int last;
    if (!folder) {
        const char *parent = getenv("TMPDIR");
        REQUIRE(asprintf(&folder, "%s/fuzz-XXXXXX", parent && *parent ? parent : ".") > 0);
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    }
    last = !last;
    snprintf(paths[last], PATH_MAX, "%s/%s", folder, name);
    return paths[last];
}

void folder_save(const char *name, bytes contents) {
    if (!contents.data) {
        unlink(folder_path(name));
        return;
    }
    int file = open(folder_path(name), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    REQUIRE(file >= 0 && write(file, contents.data, contents.size) == (ssize_t)contents.size);
    close(file);
}
