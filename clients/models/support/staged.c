#include "staged.h"

#include "failure.h"
#include "system/system.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 1000, MOST_LINKS = 40, LONGEST_STEM = 100 };

static size_t folder_length(const char *path) {
    return (size_t)(system_file_name(path) - path);
}

/* Stops at a descriptor's name. Unlike realpath, it follows a link to a file that is yet to be. */
static tenon_status follow_links(staged_file *file, tenon_error *error) {
    for (int links = 0; links < MOST_LINKS; links++) {
        char text[PATH_MAX] = "", *next;
        ssize_t length = system_descriptor_named(file->target) < 0
                             ? readlink(file->target, text, sizeof text - 1)
                             : -1;
        if (length <= 0) {
            return TENON_OK;
        }
        int kept = system_is_absolute(text) ? 0 : (int)folder_length(file->target);
        if (asprintf(&next, "%.*s%.*s", kept, file->target, (int)length, text) < 0) {
            return fail_memory(error, file->path);
        }
        free(file->target);
        file->target = next;
    }
    errno = ELOOP;
    return fail_system(error, "create", file->path);
}

/* Takes over the descriptor, which is negative if opening it failed. */
static tenon_status start_stream(staged_file *file, int descriptor, tenon_error *error) {
    file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (file->stream) {
        return TENON_OK;
    }
    errno = errno == EINVAL ? EBADF : errno; /* it is open for reading only */
    tenon_status status = fail_system(error, "write", file->path);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return status;
}

static tenon_status refuse(const staged_file *file, const char *what, const char *kind,
                           tenon_error *error) {
    return TENON_FAIL(error, TENON_INVALID, "%s %s%s, so it is not replaced", file->path, what,
                      kind);
}

static tenon_status check_replaceable(const staged_file *file, const struct stat *about,
                                      const staged_rules *rules, tenon_error *error) {
    if (!S_ISREG(about->st_mode)) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is %s, so it is not replaced", file->path,
                          S_ISDIR(about->st_mode) ? "a folder" : "a pipe or a device");
    }
    if (about->st_size > 0) {
        char start[256] = "";
        int descriptor = open(file->target, O_RDONLY | O_CLOEXEC);
        bool is_read = descriptor >= 0 && read(descriptor, start, sizeof start - 1) >= 0;
        tenon_status status = is_read ? TENON_OK : fail_system(error, "read", file->path);
        if (descriptor >= 0) {
            close(descriptor);
        }
        TRY(status);
        if (!rules->is_of_kind(start)) {
            return refuse(file, "exists and is not ", rules->kind, error);
        }
    }
    /* The second test alone would let root through. */
    if (!(about->st_mode & 0222) || !system_may_write(file->target)) {
        return refuse(file, "is read-only", "", error);
    }
    return TENON_OK;
}

/* Not mkstemp, whose file ignores the umask. A long name is cut, between characters. */
static tenon_status create_temporary(staged_file *file, mode_t mode, tenon_error *error) {
    size_t stem = strnlen(file->target, folder_length(file->target) + LONGEST_STEM);
    while (stem > 0 && (file->target[stem] & 0xc0) == 0x80) {
        stem--;
    }
    for (int attempt = 0;; attempt++) {
        char *name;
        if (asprintf(&name, "%.*s.%d.partial", (int)stem, file->target, attempt) < 0) {
            return fail_memory(error, file->path);
        }
        int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0) {
            file->temporary = name;
            return start_stream(file, descriptor, error);
        }
        bool tries_again = errno == EEXIST && attempt < NAME_ATTEMPTS;
        tenon_status status = tries_again ? TENON_OK : fail_system(error, "create", file->path);
        free(name);
        TRY(status);
    }
}

tenon_status staged_open(staged_file *file, const char *path, const staged_rules *rules,
                         tenon_error *error) {
    if (!*path) {
        return TENON_FAIL(error, TENON_INVALID, "the name of the file to write is empty");
    }
    file->path = strdup(path);
    file->target = strdup(path);
    if (!file->path || !file->target) {
        return fail_memory(error, path);
    }
    TRY(follow_links(file, error));
    int descriptor = system_descriptor_named(file->target);
    if (descriptor >= 0) {
        return start_stream(file, system_duplicate(descriptor), error);
    }
    struct stat about;
    if (stat(path, &about) != 0) {
        return errno == ENOENT ? create_temporary(file, 0666 & ~rules->withheld_modes, error)
                               : fail_system(error, "create", path);
    }
    if (rules->takes_devices && !S_ISREG(about.st_mode)) {
        return start_stream(file, open(path, O_WRONLY | O_CLOEXEC), error);
    }
    TRY(check_replaceable(file, &about, rules, error));
    TRY(create_temporary(file, 0600, error));
    system_inherit_rights(fileno(file->stream), &about, rules->withheld_modes);
    return TENON_OK;
}

/* Windows' C library cannot write 4 GiB at once. */
enum { LARGE_WRITE = 1 << 17, LARGEST_WRITE = 1 << 30 };

tenon_status staged_write(staged_file *file, const void *data, uint64_t bytes, tenon_error *error) {
    for (uint64_t done = 0; done < bytes; done += LARGEST_WRITE) {
        size_t piece = bytes - done < LARGEST_WRITE ? bytes - done : LARGEST_WRITE;
        if (fwrite((const char *)data + done, 1, piece, file->stream) != piece) {
            return fail_system(error, "write", file->path);
        }
    }
    /* The disk starts now, and the commit waits less. */
    if (bytes >= LARGE_WRITE && file->temporary) {
        system_start_writing(fileno(file->stream), ftello(file->stream) - bytes, bytes);
    }
    return TENON_OK;
}

tenon_status staged_write_zeros(staged_file *file, uint64_t bytes, tenon_error *error) {
    static const uint8_t zeros[256];
    for (; bytes > sizeof zeros; bytes -= sizeof zeros) {
        TRY(staged_write(file, zeros, sizeof zeros, error));
    }
    return staged_write(file, zeros, bytes, error);
}

tenon_status staged_commit(staged_file *file, tenon_error *error) {
    if (fflush(file->stream) != 0 || ferror(file->stream) ||
        (file->temporary && fsync(fileno(file->stream)) != 0)) {
        return fail_system(error, "write", file->path);
    }
    FILE *stream = file->stream;
    file->stream = NULL;
    if (fclose(stream) != 0 || (file->temporary && rename(file->temporary, file->target) != 0)) {
        return fail_system(error, "write", file->path);
    }
    free(file->temporary);
    file->temporary = NULL;
    return TENON_OK;
}

void staged_close(staged_file *file) {
    if (file->stream) {
        fclose(file->stream);
    }
    if (file->temporary) {
        unlink(file->temporary);
    }
    free(file->temporary);
    free(file->target);
    free(file->path);
}
