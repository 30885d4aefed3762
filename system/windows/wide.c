#include "wide.h"

#include <wchar.h>

int fail_from_windows(void) {
    static const struct {
        DWORD error;
        int number;
    } causes[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT},
        {ERROR_PATH_NOT_FOUND, ENOENT},
        {ERROR_INVALID_NAME, ENOENT},
        {ERROR_BAD_NETPATH, ENOENT},
        {ERROR_ACCESS_DENIED, EACCES},
        {ERROR_SHARING_VIOLATION, EBUSY},
        {ERROR_USER_MAPPED_FILE, EBUSY},
        {ERROR_LOCK_VIOLATION, EWOULDBLOCK},
        {ERROR_FILE_EXISTS, EEXIST},
        {ERROR_ALREADY_EXISTS, EEXIST},
        {ERROR_DIRECTORY, ENOTDIR},
        {ERROR_DIR_NOT_EMPTY, ENOTEMPTY},
        {ERROR_DISK_FULL, ENOSPC},
        {ERROR_WRITE_PROTECT, EROFS},
        {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
        {ERROR_COMMITMENT_LIMIT, ENOMEM},
        {ERROR_INVALID_HANDLE, EBADF},
        {ERROR_NO_UNICODE_TRANSLATION, EILSEQ},
        {ERROR_INSUFFICIENT_BUFFER, ENAMETOOLONG},
        {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
    };
    const DWORD error = GetLastError();
    errno = EIO;
    for (size_t i = 0; i < ARRAYSIZE(causes); i++) {
        errno = causes[i].error == error ? causes[i].number : errno;
    }
    return -1;
}

bool widen(wchar_t to[PATH_MAX], const char *text) {
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, to, PATH_MAX) ||
           fail_from_windows() == 0;
}

bool narrow(char *to, size_t room, const wchar_t *text) {
    return WideCharToMultiByte(CP_UTF8, 0, text, -1, to, (int)room, NULL, NULL) ||
           fail_from_windows() == 0;
}

char *narrow_copy(const wchar_t *text) {
    size_t room = 3 * wcslen(text) + 1;
    char *copy = malloc(room);
    if (copy) {
        narrow(copy, room, text);
    }
    return copy;
}

#define LONG_FORM L"\\\\?\\"
#define LONG_SHARE L"\\\\?\\UNC"
enum { LONG_FORM_LENGTH = 4, LONG_SHARE_LENGTH = 7, LONGEST_PLAIN = MAX_PATH - 13 };

bool widen_path(wchar_t to[PATH_MAX], const char *path) {
    wchar_t given[PATH_MAX];
    if (!widen(given, path)) {
        return false;
    }
    DWORD length = GetFullPathNameW(given, PATH_MAX, to, NULL);
    if (length == 0 || length >= PATH_MAX - LONG_SHARE_LENGTH) {
        errno = length ? ENAMETOOLONG : ENOENT;
        return false;
    }
    if (length > LONGEST_PLAIN && wcsncmp(to, LONG_FORM, LONG_FORM_LENGTH) != 0) {
        const bool is_share = to[0] == L'\\';
        const size_t lead = is_share ? LONG_SHARE_LENGTH : LONG_FORM_LENGTH;
        wmemmove(to + lead, to + is_share, length + 1 - is_share);
        wmemcpy(to, LONG_SHARE, lead);
    }
    return true;
}

bool narrow_path(char to[PATH_MAX], const wchar_t *path) {
    const bool is_share = wcsncmp(path, LONG_SHARE, LONG_SHARE_LENGTH) == 0;
    path += is_share                                          ? LONG_SHARE_LENGTH
            : wcsncmp(path, LONG_FORM, LONG_FORM_LENGTH) == 0 ? LONG_FORM_LENGTH
                                                              : 0;
    to[0] = '/';
    if (!narrow(to + is_share, PATH_MAX - 1, path)) {
        return false;
    }
    for (char *at = to; (at = strchr(at, '\\'));) {
        *at = '/';
    }
    return true;
}
