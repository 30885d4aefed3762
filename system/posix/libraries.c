#include "system/system.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#ifdef __linux__
#include <link.h>
#include <sys/auxv.h>

static const void *address_in_program(void) {
    return (const void *)getauxval(AT_PHDR); /* NOLINT(performance-no-int-to-ptr) */
}

/* dlopen maps what the headers promise, and so dies of SIGBUS on a file that was cut short. Linkers
 * put the section table last. */
bool system_is_truncated(const char *path, uint64_t file_bytes) {
    FILE *file = fopen(path, "re");
    if (!file) {
        return false;
    }
    ElfW(Ehdr) header;
    bool is_native_elf = fread(&header, sizeof header, 1, file) == 1 &&
                         memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                         header.e_ehsize == sizeof header;
    fclose(file);
    return is_native_elf &&
           header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize > file_bytes;
}

bool system_is_privileged(void) {
    return getauxval(AT_SECURE);
}
#else
static const void *address_in_program(void) {
    return dlsym(RTLD_DEFAULT, "_mh_execute_header");
}

/* Other loaders check the length themselves. */
bool system_is_truncated(const char *path, uint64_t file_bytes) {
    (void)path, (void)file_bytes;
    return false;
}

bool system_is_privileged(void) {
    return getuid() != geteuid() || getgid() != getegid();
}
#endif

bool system_own_folder(char folder[PATH_MAX]) {
    static const char in_library;
    Dl_info library = {0}, program;
    if (!dladdr(&in_library, &library) || !library.dli_fname ||
        (dladdr(address_in_program(), &program) && program.dli_fbase == library.dli_fbase)) {
        return false; /* a program's name is whatever its caller chose */
    }
    char *given =
        strndup(library.dli_fname, system_file_name(library.dli_fname) - library.dli_fname);
    bool is_found = given && realpath(given, folder);
    free(given);
    return is_found;
}
