#include "mapping.h"

#include "support/failure.h"
#include "system/system.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static tenon_status map_descriptor(int descriptor, const char *path, mapping *file,
                                   tenon_error *error) {
    struct stat about;
    if (fstat(descriptor, &about) != 0) {
        return fail_system(error, "read", path);
    }
    if (S_ISDIR(about.st_mode)) {
        char config[PATH_MAX];
        bool is_model = snprintf(config, sizeof config, "%s/config.json", path) < PATH_MAX &&
                        access(config, F_OK) == 0;
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is a folder, not a file%s", path,
                          is_model ? " (`tenon convert` makes a GGUF file of it)" : "");
    }
    if (!S_ISREG(about.st_mode)) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is a pipe or a device, not a file", path);
    }
    if (about.st_size == 0) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is empty", path);
    }
    if ((uint64_t)about.st_size > SIZE_MAX) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "%s is too large for this address space", path);
    }
    const void *bytes = system_map_file(descriptor, about.st_size);
    if (!bytes) {
        return fail_system(error, "map", path);
    }
    *file = (mapping){bytes, about.st_size, strdup(path), about};
    if (!file->path) {
        mapping_close(file);
        return fail_memory(error, path);
    }
    return TENON_OK;
}

tenon_status mapping_open(const char *path, mapping *file, tenon_error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe would wait here */
    if (descriptor < 0) {
        return fail_system(error, "open", path);
    }
    tenon_status status = map_descriptor(descriptor, path, file, error);
    close(descriptor);
    return status;
}

/* If the name has gone to another file, the mapped one is out of every writer's way. */
tenon_status mapping_check(const mapping *file, tenon_error *error) {
    const struct stat *then = &file->opened;
    struct stat now;
    if (stat(file->path, &now) != 0 || now.st_dev != then->st_dev || now.st_ino != then->st_ino ||
        (now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
         now.st_mtim.tv_nsec == then->st_mtim.tv_nsec)) {
        return TENON_OK;
    }
    return TENON_FAIL(error, TENON_BAD_FILE, "%s was %s while it was being read", file->path,
                      now.st_size < then->st_size ? "cut short" : "changed");
}

void mapping_close(mapping *file) {
    if (file->bytes) {
        system_unmap_file(file->bytes, file->size);
    }
    free(file->path);
    *file = (mapping){0};
}

void mapping_drop(const mapping *file, const void *data, uint64_t bytes) {
    uint64_t offset = (uintptr_t)data - (uintptr_t)file->bytes;
    if (offset > file->size || bytes > file->size - offset) {
        return;
    }
    uint64_t page = system_page_bytes();
    uint64_t first = (offset + page - 1) / page * page;
    uint64_t end = (offset + bytes) / page * page;
    if (first < end) {
        system_drop_file_pages(file->bytes + first, end - first);
    }
}
