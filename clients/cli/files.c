/* Reads whole files, and writes files that are complete or absent. */
#include "cli.h"
#include "support/failure.h"

#include <stdlib.h>
#include <sys/stat.h>

/* More than this from a pipe waits in a temporary file, so that refusing it costs no memory. */
enum { PIECE_BYTES = 32 << 20 };

static tenon_status refuse_size(const char *name, uint64_t limit, tenon_error *error) {
    return TENON_FAIL(error, TENON_OUT_OF_RANGE, "%s is too long; the limit is %llu bytes", name,
                      (unsigned long long)limit);
}

/* `*text` holds the first piece, and grows to hold all. */
static tenon_status read_rest(FILE *file, FILE *spool, const char *name, uint64_t limit,
                              char **text, size_t *length, tenon_error *error) {
    for (size_t piece = *length; piece > 0; *length += piece) {
        if (*length > limit) {
            return refuse_size(name, limit, error);
        }
        if (!spool || fwrite(*text, 1, piece, spool) != piece || fflush(spool) != 0) {
            return fail_system(error, "write a temporary file for", name);
        }
        piece = fread(*text, 1, PIECE_BYTES, file);
    }
    free(*text);
    *text = malloc(*length + 1);
    if (!*text) {
        return fail_memory(error, name);
    }
    bool is_whole = !ferror(file) && fseek(spool, 0, SEEK_SET) == 0 &&
                    fread(*text, 1, *length, spool) == *length;
    return is_whole ? TENON_OK : fail_system(error, "read", name);
}

static tenon_status read_stream(FILE *file, const char *name, uint64_t limit, char **text,
                                size_t *length, tenon_error *error) {
    struct stat about;
    uint64_t expected =
        fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode) ? about.st_size : 0;
    if (expected > limit) {
        return refuse_size(name, limit, error);
    }
    size_t room = expected < PIECE_BYTES ? PIECE_BYTES : expected + 1;
    *text = malloc(room);
    if (!*text) {
        return fail_memory(error, name);
    }
    *length = fread(*text, 1, room, file);
    if (ferror(file)) {
        return fail_system(error, "read", name);
    }
    if (*length < room) {
        return *length > limit ? refuse_size(name, limit, error) : TENON_OK;
    }
    FILE *spool = tmpfile();
    tenon_status status = read_rest(file, spool, name, limit, text, length, error);
    if (spool) {
        fclose(spool);
    }
    return status;
}

tenon_status cli_read_file(const char *path, uint64_t limit, char **text, size_t *length,
                           tenon_error *error) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!file) {
        return fail_system(error, "open", path);
    }
    char *data = NULL;
    tenon_status status =
        read_stream(file, file == stdin ? "standard input" : path, limit, &data, length, error);
    if (file != stdin) {
        fclose(file);
    }
    if (status != TENON_OK) {
        free(data);
        return status;
    }
    data[*length] = '\0';
    *text = data;
    return TENON_OK;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Without a byte-order mark. */
static tenon_status read_utf8(const char *path, uint64_t limit, char **text, size_t *length,
                              tenon_error *error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    TRY(cli_read_file(path, limit, text, length, error));
    if (starts_with(*text, "\xff\xfe") || starts_with(*text, "\xfe\xff")) {
        free(*text);
        *text = NULL;
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is UTF-16; save it as UTF-8", path);
    }
    if (starts_with(*text, byte_order_mark)) {
        *length -= strlen(byte_order_mark);
        memmove(*text, *text + strlen(byte_order_mark), *length + 1);
    }
    return TENON_OK;
}

tenon_status cli_read_source(const char *path, uint64_t limit, char **text, size_t *length,
                             tenon_error *error) {
    TRY(read_utf8(path, limit, text, length, error));
    json_t *checked =
        strlen(*text) == *length ? json_string(*text) : NULL; /* only UTF-8 makes one */
    json_decref(checked);
    if (!checked) {
        free(*text);
        *text = NULL;
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is not UTF-8 text; save it as that", path);
    }
    return TENON_OK;
}

tenon_status cli_read_prose(const char *path, uint64_t limit, char **text, size_t *length,
                            tenon_error *error) {
    TRY(read_utf8(path, limit, text, length, error));
    char *data = *text;
    size_t kept = 0;
    for (size_t i = 0; i < *length; i++) {
        if (data[i] != '\r' || data[i + 1] != '\n') {
            data[kept++] = data[i];
        }
    }
    kept -= kept > 0 && data[kept - 1] == '\n';
    data[kept] = '\0';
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

tenon_status cli_output_open(staged_file *output, const char *path, const char *kind,
                             bool (*is_of_kind)(const char *start), tenon_error *error) {
    const staged_rules rules = {kind, is_of_kind, .takes_devices = true};
    struct stat about;
    bool is_stdout = strcmp(path, "-") == 0;
    if (!is_stdout && (stat(path, &about) != 0 ||
                       S_ISREG(about.st_mode))) { /* opening a pipe may wait for ever */
        cli_defer_interrupts();
    }
    *output = (staged_file){0};
    tenon_status status = staged_open(output, is_stdout ? "/dev/fd/1" : path, &rules, error);
    return status ? cli_output_close(output, status, error) : TENON_OK;
}

tenon_status cli_output_close(staged_file *output, tenon_status status, tenon_error *error) {
    status = status ? status : staged_commit(output, error);
    staged_close(output);
    return status;
}
