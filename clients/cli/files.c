/* Reads whole files, and writes files that are complete or absent. */
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static tenon_status fail(tenon_error *error, const char *action, const char *path) {
    tenon_status status = errno == ENOENT ? TENON_NOT_FOUND : TENON_IO_FAILED;
    return TENON_FAIL(error, status, "cannot %s %s: %s", action, path, strerror(errno));
}

static bool read_stream(FILE *file, char **text, size_t *length) {
    char *data = NULL;
    size_t used = 0;
    for (size_t capacity = 1 << 16; capacity < SIZE_MAX / 2; capacity *= 2) {
        char *grown = realloc(data, capacity + 1);
        if (!grown) {
            break;
        }
        data = grown;
        used += fread(data + used, 1, capacity - used, file);
        if (ferror(file)) {
            break;
        }
        if (used < capacity) {
            data[used] = '\0';
            *text = data;
            *length = used;
            return true;
        }
    }
    free(data);
    return false;
}

tenon_status cli_read_file(const char *path, char **text, size_t *length, tenon_error *error) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!file) {
        return fail(error, "open", path);
    }
    tenon_status status = read_stream(file, text, length) ? TENON_OK : fail(error, "read", path);
    if (file != stdin) {
        fclose(file);
    }
    return status;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

tenon_status cli_read_prose(const char *path, char **text, size_t *length, tenon_error *error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *data;
    size_t bytes;
    tenon_status status = cli_read_file(path, &data, &bytes, error);
    if (status != TENON_OK) {
        return status;
    }
    if (starts_with(data, "\xff\xfe") || starts_with(data, "\xfe\xff")) {
        free(data);
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is UTF-16; save it as UTF-8", path);
    }
    size_t kept = 0;
    for (size_t i = starts_with(data, byte_order_mark) ? strlen(byte_order_mark) : 0; i < bytes;
         i++) {
        if (data[i] != '\r' || data[i + 1] != '\n') {
            data[kept++] = data[i];
        }
    }
    kept -= kept > 0 && data[kept - 1] == '\n';
    data[kept] = '\0';
    *text = data;
    *length = kept;
    return TENON_OK;
}

tenon_status cli_flush_stdout(tenon_error *error) {
    int cause = fflush(stdout) != 0 ? errno : 0;
    if (!cause && !ferror(stdout)) {
        return TENON_OK;
    }
    clearerr(stdout);
    return TENON_FAIL(error, TENON_IO_FAILED, "cannot write to standard output%s%s",
                      cause ? ": " : "", cause ? strerror(cause) : "");
}

static bool is_gguf(const char *path) {
    char magic[5] = "";
    FILE *file = fopen(path, "rbe");
    bool found = file && fgets(magic, sizeof magic, file) && strcmp(magic, "GGUF") == 0;
    if (file) {
        fclose(file);
    }
    return found;
}

static FILE *open_temporary(cli_output *output, mode_t mode) {
    char *name;
    if (asprintf(&name, "%s.XXXXXX", output->path) < 0) {
        return NULL;
    }
    int descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor < 0) {
        free(name);
        return NULL;
    }
    output->temporary = name;
    fchmod(descriptor, mode); /* some file systems have no modes */
    FILE *file = fdopen(descriptor, "wb");
    if (!file) {
        close(descriptor);
    }
    return file;
}

tenon_status cli_output_open(cli_output *output, const char *path, tenon_error *error) {
    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    bool is_direct = exists && !S_ISREG(existing.st_mode);
    if (exists && !is_direct && is_gguf(path)) {
        return TENON_FAIL(error, TENON_INVALID, "%s is a GGUF file, and will not be replaced",
                          path);
    }
    mode_t mask = umask(0);
    umask(mask);
    /* Resolving the path replaces a link's target rather than the link. */
    *output = (cli_output){.path = exists && !is_direct ? realpath(path, NULL) : strdup(path)};
    if (output->path && is_direct) {
        output->file = fopen(path, "wbe");
    } else if (output->path) {
        cli_defer_interrupts();
        output->file = open_temporary(output, exists ? existing.st_mode & 0777 : 0666 & ~mask);
    }
    return output->file ? TENON_OK : cli_output_close(output, fail(error, "create", path), error);
}

tenon_status cli_output_close(cli_output *output, tenon_status status, tenon_error *error) {
    if (output->file) {
        bool failed = fflush(output->file) != 0 || ferror(output->file) ||
                      (status == TENON_OK && output->temporary && fsync(fileno(output->file)) != 0);
        if ((fclose(output->file) != 0 || failed) && status == TENON_OK) {
            status = fail(error, "write", output->path);
        }
    }
    if (output->temporary) {
        if (status == TENON_OK && rename(output->temporary, output->path) != 0) {
            status = fail(error, "create", output->path);
        }
        if (status != TENON_OK) {
            unlink(output->temporary);
        }
    }
    free(output->temporary);
    free(output->path);
    *output = (cli_output){0};
    return status;
}
