#include "vendor.h"

#include <math.h>
#include <stdlib.h>

static tenon_status find_card(cuda_device *device, uint32_t index, tenon_error *error) {
    const cuda_driver *driver = &device->driver;
    int count;
    TRY(CALL(driver, cuDeviceGetCount(&count), "list the cards", error));
    if (index >= (uint32_t)count) {
        return TENON_FAIL(error, TENON_NOT_FOUND, "the " DRIVER " has no card");
    }
    return CALL(driver, cuDeviceGet(&device->card, (int)index), "list the cards", error);
}

static void describe_card(cuda_device *device, card_facts facts, tenon_device_traits *traits) {
    /* The floors are above what the Vulkan plugin assumes of any card, so that of the two this one
     * gets a card that both can use. */
    device->bytes_per_nanosecond =
        fmax(2e-6 * facts.memory_kilohertz * facts.bus_bits / 8, facts.is_integrated ? 60 : 350);
    device->operations_per_nanosecond =
        fmax(128e-6 * facts.kilohertz * device->multiprocessors, facts.is_integrated ? 1200 : 9000);

    memcpy(traits->uuid, facts.uuid, sizeof traits->uuid);
    traits->flags = facts.is_integrated ? TENON_DEVICE_SHARED_MEMORY : 0;
    traits->description = device->name;
    traits->tier = device->tier;
    traits->alignment = MEMORY_ALIGNMENT;
    traits->link_bytes_per_second = UINT64_C(10000000000);
    traits->switch_nanoseconds = 20000;
}

/* An integrated card's free memory leaves out the page cache, which the system gives up on demand.
 */
static size_t available_host_bytes(void) {
    FILE *file = fopen("/proc/meminfo", "re");
    size_t bytes = 0;
    for (char line[128]; file && !bytes && fgets(line, sizeof line, file);) {
        const char *value = strchr(line, ':');
        bytes = value && strncmp(line, "MemAvailable:", 13) == 0
                    ? strtoull(value + 1, NULL, 10) << 10
                    : 0;
    }
    if (file) {
        fclose(file);
    }
    return bytes;
}

static tenon_status furnish_context(cuda_device *device, tenon_device_traits *traits,
                                    tenon_error *error) {
    size_t free_bytes, all_bytes;
    TRY(modules_load(device, error));
    TRY(queue_create(device, &device->own_queue, error));
    TRY(CALL(&device->driver, cuMemGetInfo(&free_bytes, &all_bytes), "describe the card", error));
    if (traits->flags & TENON_DEVICE_SHARED_MEMORY) {
        size_t available = available_host_bytes();
        free_bytes = MAX(free_bytes, MIN(available, all_bytes));
    }
    traits->memory_bytes = free_bytes - free_bytes / 16; /* the driver rounds allocations up */
    return TENON_OK;
}

static tenon_status start_device(cuda_device *device, const tenon_host *host, uint32_t index,
                                 tenon_device_traits *traits, tenon_error *error) {
    TRY(driver_open(&device->driver, error));
    TRY(find_card(device, index, error));
    card_facts facts;
    TRY(card_open(device, &facts, error));
    device->is_open = true;
    describe_card(device, facts, traits);
    TRY(tuning_read(host, device->is_hopper, &device->tuned, error));
    offer_tunables(device->tuned.tunables, traits);
    TRY(device_enter(device, error));
    return device_leave(device, furnish_context(device, traits, error));
}

tenon_status device_open(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                         void **opened, tenon_error *error) {
    cuda_device *device = calloc(1, sizeof *device);
    if (!device) {
        return out_of_host_memory(error);
    }
    pthread_mutex_init(&device->own_queue_lock, NULL);
    pthread_mutex_init(&device->queues_lock, NULL);
    tenon_status status = start_device(device, host, index, traits, error);
    if (status == TENON_OK) {
        *opened = device;
    } else {
        device_close(device);
    }
    return status;
}

void device_close(void *opened) {
    cuda_device *device = opened;
    if (device->is_open) {
        if (device_enter(device, NULL) == TENON_OK) {
            queue_destroy(device->own_queue);
            modules_unload(device);
            device_leave(device, TENON_OK);
        }
        card_close(device);
    }
    driver_close(&device->driver);
    pthread_mutex_destroy(&device->own_queue_lock);
    pthread_mutex_destroy(&device->queues_lock);
    free(device);
}
