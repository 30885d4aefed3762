#include "wide.h"

#include <dlfcn.h>

static pthread_key_t message_key;

static void create_message_key(void) {
    pthread_key_create(&message_key, free);
}

/* Not _Thread_local, for which GCC needs a library of its own. */
static char *last_message(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_message_key);
    return pthread_getspecific(message_key);
}

static void *fail_to_load(const char *name, DWORD error) {
    const char *cause = error == ERROR_MOD_NOT_FOUND ? "it, or a library that it needs, is missing"
                        : error == ERROR_PROC_NOT_FOUND ? "a function that it needs is missing"
                        : error == ERROR_BAD_EXE_FORMAT ? "it is not a library for this processor"
                                                        : "it cannot be loaded";
    char *message;
    free(last_message());
    pthread_setspecific(message_key,
                        asprintf(&message, "%s: %s (error %lu)", name, cause, error) < 0 ? NULL
                                                                                         : message);
    return NULL;
}

void *dlopen(const char *path, int flags) {
    wchar_t wide[PATH_MAX];
    if (!widen_path(wide, path)) {
        return fail_to_load(path, ERROR_MOD_NOT_FOUND);
    }
    HMODULE library = NULL;
    DWORD mode;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode); /* or a bad file opens a dialog */
    if (flags & RTLD_NOLOAD) {
        GetModuleHandleExW(0, wide, &library);
    } else {
        library = LoadLibraryExW(
            wide, NULL, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    }
    const DWORD error = GetLastError();
    SetThreadErrorMode(mode, NULL);
    return library ? library : fail_to_load(path, error);
}

void *dlsym(void *library, const char *name) {
    return (void *)GetProcAddress(library, name);
}

int dlclose(void *library) {
    return FreeLibrary(library) ? 0 : -1;
}

char *dlerror(void) {
    return last_message() ? last_message() : "out of memory";
}

bool system_own_folder(char folder[PATH_MAX]) {
    static const wchar_t in_library;
    HMODULE library;
    wchar_t path[PATH_MAX];
    if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                                GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                            &in_library, &library) ||
        library == GetModuleHandleW(NULL) ||
        GetModuleFileNameW(library, path, PATH_MAX) % PATH_MAX == 0 || !narrow_path(folder, path)) {
        return false;
    }
    folder[system_file_name(folder) - folder - 1] = '\0';
    return true;
}

/* The loader checks the length itself. */
bool system_is_truncated(const char *path, uint64_t file_bytes) {
    (void)path, (void)file_bytes;
    return false;
}

/* An elevated process does not inherit its environment. */
bool system_is_privileged(void) {
    return false;
}
