#include "staged.h"

#include "failure.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 1000 };

/* A private file stays so. Some file systems have no permissions, so a refusal is no failure. */
static void inherit_permissions(const staged_file *file) {
    struct stat replaced;
    if (stat(file->path, &replaced) == 0) {
        fchmod(fileno(file->stream), replaced.st_mode & 0777);
    }
}

/* Not mkstemp, whose file ignores the umask and would be private to its owner. */
tenon_status staged_open(staged_file *file, const char *path, tenon_error *error) {
    file->path = strdup(path);
    size_t room = strlen(path) + sizeof ".2147483647.partial";
    char *temporary = malloc(room);
    if (!file->path || !temporary) {
        free(temporary);
        return fail_memory(error, path);
    }
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        snprintf(temporary, room, "%s.%d.partial", path, attempt);
        file->stream = fopen(temporary, "wbxe");
        if (file->stream) {
            file->temporary = temporary;
            inherit_permissions(file);
            return TENON_OK;
        }
        if (errno != EEXIST) {
            break;
        }
    }
    tenon_status status = fail_system(error, "create", path);
    free(temporary);
    return status;
}

tenon_status staged_write(staged_file *file, const void *data, uint64_t bytes, tenon_error *error) {
    if (fwrite(data, 1, bytes, file->stream) != bytes) {
        return fail_system(error, "write", file->path);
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
    if (fflush(file->stream) != 0 || fsync(fileno(file->stream)) != 0) {
        return fail_system(error, "write", file->path);
    }
    FILE *stream = file->stream;
    file->stream = NULL;
    if (fclose(stream) != 0 || rename(file->temporary, file->path) != 0) {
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
    free(file->path);
}
