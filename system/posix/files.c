#include "system/system.h"

#include "system/idioms.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int system_descriptor_named(const char *path) {
    static const char *const own[] = {"/proc/self/fd", "/proc/thread-self/fd", "/dev/fd"};
    const char *name = system_file_name(path);
    char folder[PATH_MAX + 1], resolved[PATH_MAX], wanted[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    size_t digits = strspn(name, "0123456789");
    if (digits == 0 || digits > 9 || name[digits] || !realpath(folder, resolved)) {
        return -1;
    }
    for (size_t i = 0; i < COUNT(own); i++) {
        if (realpath(own[i], wanted) && strcmp(resolved, wanted) == 0) {
            return (int)strtol(name, NULL, 10);
        }
    }
    return -1;
}

int system_duplicate(int descriptor) {
    return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}

bool system_may_write(const char *path) {
#ifdef __ANDROID__ /* it has no AT_EACCESS, nor any program that needs it */
    return access(path, W_OK) == 0;
#else
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
#endif
}

/* Only root can give a file away, and some file systems have no owners or modes, so a refusal is no
 * failure. A group that cannot be kept does not pass its rights to another. */
void system_inherit_rights(int descriptor, const struct stat *other, mode_t withheld) {
    if (fchown(descriptor, other->st_uid, other->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, other->st_gid) != 0) {
        withheld |= S_IRWXG & ~(other->st_mode << 3);
    }
    fchmod(descriptor, other->st_mode & 0777 & ~withheld);
}

void system_start_writing(int descriptor, uint64_t offset, uint64_t bytes) {
#ifdef POSIX_FADV_DONTNEED
    posix_fadvise(descriptor, (off_t)offset, (off_t)bytes, POSIX_FADV_DONTNEED);
#else
    (void)descriptor, (void)offset, (void)bytes;
#endif
}
