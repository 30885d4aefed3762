/* A cache file is a hash and then the driver's data. Drivers trust that data, and may crash on a
 * file that was cut short. */
#include "device.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HASH_BYTES = sizeof(uint64_t), MOST_CACHE_BYTES = 256 << 20 };

uint64_t hash_bytes(const void *bytes, size_t count) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < count; i++) {
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    }
    return hash;
}

/* A driver ignores the data of its other versions, so an upgrade replaces the file. */
static bool find_path(const vulkan_device *device, char path[PATH_MAX], const char *suffix) {
    const char *folder = device->host->cache_folder(device->host);
    const VkPhysicalDeviceProperties *card = &device->can.properties;
    return folder &&
           snprintf(path, PATH_MAX, "%s/%04x-%04x-%016" PRIx64 ".pipelines%s", folder,
                    card->vendorID, card->deviceID,
                    hash_bytes(card->deviceName, strlen(card->deviceName)), suffix) < PATH_MAX;
}

/* Returns the driver's data, or null. */
static void *read_cache(const char *path, size_t *bytes) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return NULL;
    }
    struct stat facts;
    uint64_t hash;
    void *data = NULL;
    if (fstat(fileno(file), &facts) == 0 && facts.st_size > HASH_BYTES &&
        facts.st_size < MOST_CACHE_BYTES) {
        *bytes = facts.st_size - HASH_BYTES;
        data = malloc(*bytes);
    }
    if (data && (!fread(&hash, HASH_BYTES, 1, file) || !fread(data, *bytes, 1, file) ||
                 hash != hash_bytes(data, *bytes))) {
        free(data);
        data = NULL;
    }
    fclose(file);
    return data;
}

tenon_status pipeline_cache_load(vulkan_device *device, tenon_error *error) {
    char path[PATH_MAX];
    size_t bytes = 0;
    void *data = find_path(device, path, "") ? read_cache(path, &bytes) : NULL;
    bytes = data ? bytes : 0;
    device->pipelines.cached_hash = hash_bytes(data, bytes);
    VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                      .initialDataSize = bytes,
                                      .pInitialData = data};
    VkResult result = vkCreatePipelineCache(device->logical, &info, NULL, &device->pipelines.cache);
    free(data);
    return status_of(result, "create a pipeline cache", error);
}

static bool write_cache(const char *path, char *temporary, const void *data, size_t bytes) {
    int file = mkstemp(temporary);
    if (file < 0) {
        return false;
    }
    uint64_t hash = hash_bytes(data, bytes);
    bool is_whole =
        write(file, &hash, HASH_BYTES) == HASH_BYTES && write(file, data, bytes) == (ssize_t)bytes;
    if (close(file) == 0 && is_whole && rename(temporary, path) == 0) {
        return true;
    }
    unlink(temporary);
    return false;
}

void pipeline_cache_save(vulkan_device *device) {
    pipeline_set *set = &device->pipelines;
    char path[PATH_MAX], temporary[PATH_MAX];
    size_t bytes = 0;
    if (vkGetPipelineCacheData(device->logical, set->cache, &bytes, NULL) != VK_SUCCESS ||
        bytes == 0 || !find_path(device, path, "") || !find_path(device, temporary, ".XXXXXX")) {
        return;
    }
    void *data = malloc(bytes);
    if (!data || vkGetPipelineCacheData(device->logical, set->cache, &bytes, data) != VK_SUCCESS ||
        (hash_bytes(data, bytes) != set->cached_hash &&
         !write_cache(path, temporary, data, bytes))) {
        tenon_error note;
        tenon_error_format(&note, "cannot write the pipeline cache %s", path);
        device->host->log(device->host, TENON_LOG_INFO, note.message);
    }
    free(data);
}
