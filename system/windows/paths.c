/* Files and folders by name. */
#include "wide.h"

#include <ctype.h>
#include <dirent.h>
#include <wchar.h>

int stat(const char *path, struct stat *about) {
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0) {
        return -1;
    }
    int result = fstat(descriptor, about);
    close(descriptor);
    return result;
}

int access(const char *path, int mode) {
    wchar_t wide[PATH_MAX];
    return widen_path(wide, path) ? _waccess(wide, mode & ~X_OK) : -1;
}

int mkdir(const char *path, mode_t mode) {
    (void)mode;
    wchar_t wide[PATH_MAX];
    return !widen_path(wide, path) ? -1 : CreateDirectoryW(wide, NULL) ? 0 : fail_from_windows();
}

/* A file that is open or mapped cannot be replaced, but it can be moved aside. It goes when it is
 * closed. */
static bool replace_open_file(const wchar_t *source, const wchar_t *target) {
    wchar_t aside[PATH_MAX + 32];
    const DWORD traits = GetFileAttributesW(target);
    if (traits & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_READONLY)) {
        return false;
    }
    LARGE_INTEGER now;
    QueryPerformanceCounter(&now);
    swprintf(aside, ARRAYSIZE(aside), L"%ls.%lx.old", target, now.LowPart);
    if (!MoveFileW(target, aside)) {
        return false;
    }
    if (!MoveFileW(source, target)) {
        MoveFileW(aside, target);
        return false;
    }
    CloseHandle(CreateFileW(aside, DELETE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                            NULL, OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE, NULL));
    return true;
}

int rename(const char *from, const char *to) {
    wchar_t source[PATH_MAX], target[PATH_MAX];
    if (!widen_path(source, from) || !widen_path(target, to)) {
        return -1;
    }
    enum {
        TRIES = 20,
        PAUSE_MILLISECONDS = 100
    }; /* a virus scanner holds a new file for a while */
    for (int tries = 1; !MoveFileExW(source, target, MOVEFILE_REPLACE_EXISTING); tries++) {
        const DWORD error = GetLastError();
        if (replace_open_file(source, target)) {
            break;
        }
        if (error != ERROR_SHARING_VIOLATION || tries == TRIES) {
            SetLastError(error);
            return fail_from_windows();
        }
        Sleep(PAUSE_MILLISECONDS);
    }
    return 0;
}

int remove(const char *path) {
    wchar_t wide[PATH_MAX];
    if (!widen_path(wide, path)) {
        return -1;
    }
    DWORD traits = GetFileAttributesW(wide);
    bool is_folder = traits != INVALID_FILE_ATTRIBUTES && traits & FILE_ATTRIBUTE_DIRECTORY;
    return (is_folder ? RemoveDirectoryW : DeleteFileW)(wide) ? 0 : fail_from_windows();
}

char *realpath(const char *path, char *resolved) {
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0) {
        return NULL;
    }
    wchar_t wide[PATH_MAX];
    DWORD length = GetFinalPathNameByHandleW(handle_of(descriptor), wide, PATH_MAX, 0);
    close(descriptor);
    errno = length ? ENAMETOOLONG : EIO;
    return length && length < PATH_MAX && narrow_path(resolved, wide) ? resolved : NULL;
}

/* It gives the end of a chain of links, and so fails for one that leads nowhere. */
ssize_t readlink(const char *path, char *to, size_t room) {
    wchar_t wide[PATH_MAX];
    char resolved[PATH_MAX];
    WIN32_FIND_DATAW found = {0};
    HANDLE search = widen_path(wide, path) ? FindFirstFileW(wide, &found) : INVALID_HANDLE_VALUE;
    if (search != INVALID_HANDLE_VALUE) {
        FindClose(search);
    }
    errno = EINVAL;
    if (!(found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) ||
        found.dwReserved0 != IO_REPARSE_TAG_SYMLINK || !realpath(path, resolved)) {
        return -1;
    }
    size_t length = strnlen(resolved, room);
    memcpy(to, resolved, length);
    return (ssize_t)length;
}

static bool add_entry(struct dirent ***entries, int *count, const struct dirent *entry) {
    struct dirent **longer =
        system_resize_array((void *)*entries, *count + 1, sizeof(struct dirent *));
    *entries = longer ? longer : *entries;
    struct dirent *copy = longer ? malloc(sizeof *copy) : NULL;
    if (copy) {
        longer[(*count)++] = memcpy(copy, entry, sizeof *copy);
    }
    return copy;
}

int scandir(const char *folder, struct dirent ***entries, int (*is_wanted)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **)) {
    char pattern[PATH_MAX + 2];
    wchar_t wide[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    if (!widen_path(wide, pattern)) {
        return -1;
    }
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileW(wide, &found);
    if (search == INVALID_HANDLE_VALUE) {
        return fail_from_windows();
    }
    int count = 0;
    bool has_room = true;
    *entries = NULL;
    do {
        struct dirent entry;
        if (narrow(entry.d_name, sizeof entry.d_name, found.cFileName) &&
            (!is_wanted || is_wanted(&entry))) {
            has_room = add_entry(entries, &count, &entry);
        }
    } while (has_room && FindNextFileW(search, &found));
    FindClose(search);
    if (!has_room) {
        while (count > 0) {
            free((*entries)[--count]);
        }
        free((void *)*entries);
        errno = ENOMEM;
        return -1;
    }
    if (compare && count > 0) {
        qsort((void *)*entries, count, sizeof(struct dirent *),
              (int (*)(const void *, const void *))compare);
    }
    return count;
}

bool system_is_absolute(const char *path) {
    return *path == '/' || *path == '\\' || (isalpha((unsigned char)*path) && path[1] == ':');
}

bool system_may_write(const char *path) {
    return access(path, W_OK) == 0;
}

const char *system_cache_root(const char **ending) {
    const char *root = getenv("XDG_CACHE_HOME");
    root = root && system_is_absolute(root) ? root : getenv("LOCALAPPDATA");
    *ending = "";
    return root && system_is_absolute(root) ? root : NULL;
}
