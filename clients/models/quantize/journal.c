#include "journal.h"

#include "support/digest.h"
#include "support/failure.h"
#include "system/system.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENDING ".partial"

static const char magic[8] = {'T', 'E', 'N', 'O', 'N', 'J', 'O', 'B'};

typedef struct file_header {
    char magic[sizeof magic];
    uint64_t key;
} file_header;

typedef struct record {
    uint64_t name; /* its digest */
    uint64_t bytes, checksum;
    uint64_t start; /* of the bytes, in the file */
} record;

static const char *name_of(const journal *log) {
    return log->path ? log->path : "a temporary file";
}

static tenon_status remember(journal *log, const record *added, tenon_error *error) {
    record *grown = system_resize_array(log->records, log->count + 1, sizeof *grown);
    if (!grown) {
        return fail_memory(error, name_of(log));
    }
    log->records = grown;
    grown[log->count++] = *added;
    return TENON_OK;
}

static bool read_record(FILE *file, record *found) {
    if (fread(found, sizeof *found, 1, file) != 1 || found->start != (uint64_t)ftello(file)) {
        return false;
    }
    uint64_t checksum = found->name;
    for (uint64_t left = found->bytes; left > 0;) {
        char piece[1 << 14];
        size_t count = left < sizeof piece ? (size_t)left : sizeof piece;
        if (fread(piece, count, 1, file) != 1) {
            return false;
        }
        checksum = digest(checksum, piece, count);
        left -= count;
    }
    return checksum == found->checksum;
}

static tenon_status recover(journal *log, uint64_t key, tenon_error *error) {
    file_header header = {0};
    size_t got = fread(&header, 1, sizeof header, log->file);
    if (got > 0 && memcmp(header.magic, magic, sizeof magic) != 0) {
        return TENON_FAIL(error, TENON_INVALID,
                          "%s is not Tenon's unfinished work, so it is not replaced", log->path);
    }
    off_t end = sizeof header;
    for (record found; read_record(log->file, &found);) {
        if (header.key != key) {
            return TENON_FAIL(
                error, TENON_INVALID,
                "%s holds work for another model, text or type: repeat that command, or remove it",
                log->path);
        }
        TRY(remember(log, &found, error));
        end = ftello(log->file);
    }
    memcpy(header.magic, magic, sizeof magic);
    header.key = key;
    if (fseeko(log->file, 0, SEEK_SET) != 0 || fwrite(&header, sizeof header, 1, log->file) != 1 ||
        fflush(log->file) != 0 || ftruncate(fileno(log->file), end) != 0) {
        return fail_system(error, "write", name_of(log));
    }
    return TENON_OK;
}

static tenon_status open_beside(journal *log, const char *output, tenon_error *error) {
    if (asprintf(&log->path, "%s" ENDING, output) < 0) {
        log->path = NULL;
        return fail_memory(error, output);
    }
    int descriptor = open(log->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0 || !(log->file = fdopen(descriptor, "r+b"))) {
        return fail_system(error, "open", log->path);
    }
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        return TENON_FAIL(error, TENON_INVALID, "another process is writing %s", output);
    }
    return TENON_OK;
}

/* Not so for a device, a descriptor, or a name that can grow no longer. */
static bool has_room_beside(const char *output) {
    bool is_device = strncmp(output, "/dev/", 5) == 0 && strncmp(output, "/dev/shm/", 9) != 0;
    return !is_device && strncmp(output, "/proc/", 6) != 0 &&
           strlen(system_file_name(output)) + strlen(ENDING) <= NAME_MAX;
}

tenon_status journal_open(journal *log, const char *output, uint64_t key, tenon_error *error) {
    tenon_status status;
    if (!has_room_beside(output)) {
        log->file = tmpfile();
        status = log->file ? TENON_OK : fail_system(error, "create", name_of(log));
    } else {
        status = open_beside(log, output, error);
    }
    status = status ? status : recover(log, key, error);
    if (status != TENON_OK) { /* the file may not be ours to remove */
        free(log->path);
        log->path = NULL;
    }
    return status;
}

void journal_close(journal *log, bool is_done) {
    if (log->path && (is_done || log->count == 0)) {
        unlink(log->path);
    }
    if (log->file) {
        fclose(log->file);
    }
    free(log->path);
    free(log->records);
}

static const record *find(const journal *log, const char *name) {
    uint64_t wanted = digest(0, name, strlen(name));
    for (size_t i = 0; i < log->count; i++) {
        if (log->records[i].name == wanted) {
            return &log->records[i];
        }
    }
    return NULL;
}

bool journal_has(const journal *log, const char *name) {
    return find(log, name);
}

tenon_status journal_read(const journal *log, const char *name, uint64_t offset, void *to,
                          uint64_t bytes, tenon_error *error) {
    const record *found = find(log, name);
    if (!found || offset + bytes > found->bytes ||
        fseeko(log->file, (off_t)(found->start + offset), SEEK_SET) != 0 ||
        fread(to, 1, bytes, log->file) != bytes) {
        return TENON_FAIL(error, TENON_IO_FAILED, "cannot read %s from %s", name, name_of(log));
    }
    return TENON_OK;
}

tenon_status journal_add(journal *log, const char *name, const void *from, uint64_t bytes,
                         tenon_error *error) {
    record added = {digest(0, name, strlen(name)), .bytes = bytes};
    added.checksum = digest(added.name, from, bytes);
    bool is_at_end = fseeko(log->file, 0, SEEK_END) == 0;
    added.start = (uint64_t)ftello(log->file) + sizeof added;
    if (!is_at_end || fwrite(&added, sizeof added, 1, log->file) != 1 ||
        fwrite(from, 1, bytes, log->file) != bytes || fflush(log->file) != 0) {
        return fail_system(error, "write", name_of(log));
    }
    return remember(log, &added, error);
}
