/* Open files. */
#include "wide.h"

#include <sys/file.h>

/* As on POSIX, a file that is open can be renamed or removed, and a folder can be opened. */
int open(const char *path, int flags, ...) {
    wchar_t wide[PATH_MAX];
    if (!widen_path(wide, path)) {
        return -1;
    }
    const int direction = flags & O_ACCMODE;
    DWORD rights =
        (direction != O_WRONLY ? GENERIC_READ : 0) | (direction != O_RDONLY ? GENERIC_WRITE : 0);
    DWORD creation = flags & O_EXCL    ? CREATE_NEW
                     : flags & O_CREAT ? (flags & O_TRUNC ? CREATE_ALWAYS : OPEN_ALWAYS)
                                       : OPEN_EXISTING;
    DWORD traits = (direction == O_RDONLY ? FILE_FLAG_BACKUP_SEMANTICS : 0) |
                   (flags & O_NOFOLLOW ? FILE_FLAG_OPEN_REPARSE_POINT : 0) |
                   (flags & O_TEMPORARY ? FILE_FLAG_DELETE_ON_CLOSE : 0);
    HANDLE file = CreateFileW(wide, rights, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                              NULL, creation, traits, NULL);
    if (file == INVALID_HANDLE_VALUE) {
        return fail_from_windows();
    }
    int descriptor = _open_osfhandle((intptr_t)file, (flags & O_APPEND) | O_NOINHERIT);
    if (descriptor < 0) {
        CloseHandle(file);
    }
    return descriptor;
}

static FILE *stream_of(int descriptor, const char *mode) {
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, mode);
    if (!file && descriptor >= 0) {
        close(descriptor);
    }
    return file;
}

FILE *fopen(const char *path, const char *mode) {
    const bool is_both = strchr(mode, '+');
    int flags = (is_both        ? O_RDWR
                 : *mode == 'r' ? O_RDONLY
                                : O_WRONLY) |
                (*mode == 'w'   ? O_CREAT | O_TRUNC
                 : *mode == 'a' ? O_CREAT | O_APPEND
                                : 0);
    return stream_of(open(path, flags), (char[]){*mode, 'b', is_both ? '+' : '\0', '\0'});
}

/* The C library's is in the root folder, where a user cannot write. */
FILE *tmpfile(void) {
    wchar_t folder[MAX_PATH + 1], wide[MAX_PATH];
    char path[PATH_MAX];
    if (!GetTempPathW(ARRAYSIZE(folder), folder) || !GetTempFileNameW(folder, L"ten", 0, wide)) {
        fail_from_windows();
        return NULL;
    }
    return narrow_path(path, wide) ? stream_of(open(path, O_RDWR | O_TEMPORARY), "w+b") : NULL;
}

int fstat(int descriptor, struct stat *about) {
    const int64_t ticks_a_second = 10000000, seconds_before_1970 = 11644473600;
    HANDLE file = handle_of(descriptor);
    const DWORD kind = GetFileType(file);
    if (kind == FILE_TYPE_PIPE || kind == FILE_TYPE_CHAR) {
        *about = (struct stat){.st_mode = 0666 | (kind == FILE_TYPE_PIPE ? S_IFIFO : S_IFCHR)};
        return 0;
    }
    BY_HANDLE_FILE_INFORMATION facts;
    if (!GetFileInformationByHandle(file, &facts)) {
        return fail_from_windows();
    }
    const int64_t ticks =
        (int64_t)facts.ftLastWriteTime.dwHighDateTime << 32 | facts.ftLastWriteTime.dwLowDateTime;
    *about = (struct stat){
        .st_dev = facts.dwVolumeSerialNumber,
        .st_ino = (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow,
        .st_mode = (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? S_IFDIR : S_IFREG) |
                   (facts.dwFileAttributes & FILE_ATTRIBUTE_READONLY ? 0444 : 0666),
        .st_size = (int64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow,
        .st_mtim = {ticks / ticks_a_second - seconds_before_1970,
                    (long)(ticks % ticks_a_second * 100)},
    };
    return 0;
}

/* Windows' locks bar reads too, so the locked byte is far past the file's end. */
int flock(int descriptor, int operation) {
    DWORD flags = LOCKFILE_EXCLUSIVE_LOCK | (operation & LOCK_NB ? LOCKFILE_FAIL_IMMEDIATELY : 0);
    return LockFileEx(handle_of(descriptor), flags, 0, 1, 0, &(OVERLAPPED){.OffsetHigh = 1 << 30})
               ? 0
               : fail_from_windows();
}

int system_descriptor_named(const char *path) {
    static const char *const names[] = {"/dev/fd/0", "/dev/fd/1", "/dev/fd/2"};
    for (int i = 0; i < (int)ARRAYSIZE(names); i++) {
        if (strcmp(path, names[i]) == 0) {
            return i;
        }
    }
    return -1;
}

int system_duplicate(int descriptor) {
    return dup(descriptor);
}

/* A new file has its folder's rights. */
void system_inherit_rights(int descriptor, const struct stat *other, mode_t withheld) {
    (void)descriptor, (void)other, (void)withheld;
}

void system_start_writing(int descriptor, uint64_t offset, uint64_t bytes) {
    (void)descriptor, (void)offset, (void)bytes;
}

const void *system_map_file(int descriptor, size_t bytes) {
    HANDLE mapping = CreateFileMappingW(handle_of(descriptor), NULL, PAGE_READONLY, 0, 0, NULL);
    const void *memory = mapping ? MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, bytes) : NULL;
    if (!memory) {
        fail_from_windows();
    }
    if (mapping) {
        CloseHandle(mapping);
    }
    return memory;
}

/* Unlocking pages that are not locked takes them out of the working set. */
void system_drop_file_pages(const void *memory, size_t bytes) {
    VirtualUnlock((void *)memory, bytes);
}

void system_unmap_file(const void *memory, size_t bytes) {
    (void)bytes;
    UnmapViewOfFile(memory);
}
