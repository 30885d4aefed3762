/* Between UTF-8 and errno, and Windows' own strings and errors. */
#ifndef SYSTEM_WINDOWS_WIDE_H
#define SYSTEM_WINDOWS_WIDE_H

#include "system/system.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* Sets errno from the last error, and gives -1. */
int fail_from_windows(void);
/* These set errno if they fail. */
bool widen(wchar_t to[PATH_MAX], const char *text);
bool narrow(char *to, size_t room, const wchar_t *text);
/* The caller frees it; null if out of memory. */
char *narrow_copy(const wchar_t *text);
/* An absolute path, in the form that may be longer than MAX_PATH if it is. */
bool widen_path(wchar_t to[PATH_MAX], const char *path);
/* With forward slashes, and without that form's prefix. */
bool narrow_path(char to[PATH_MAX], const wchar_t *path);

static inline HANDLE handle_of(int descriptor) {
    return (HANDLE)_get_osfhandle(descriptor); /* NOLINT(performance-no-int-to-ptr) */
}

#endif
