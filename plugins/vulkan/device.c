#include "device.h"

#include "codebooks.h"
#include "instance.h"
#include "queue.h"

#include <stdlib.h>
#include <time.h>

/* Discrete cards come first and software last, each kind in the loader's order. */
static tenon_status find_physical(VkInstance instance, uint32_t index, VkPhysicalDevice *found,
                                  tenon_error *error) {
    static const VkPhysicalDeviceType kinds[] = {
        VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
        VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_OTHER,
        VK_PHYSICAL_DEVICE_TYPE_CPU};
    VkPhysicalDevice all[64];
    uint32_t count = COUNT(all);
    VkResult result = vkEnumeratePhysicalDevices(instance, &count, all);
    if (result == VK_ERROR_INITIALIZATION_FAILED) { /* no installed driver has a device */
        count = 0;
    } else {
        TRY(status_of(result, "list the devices", error));
    }
    for (size_t kind = 0; kind < COUNT(kinds); kind++) {
        for (uint32_t i = 0; i < count; i++) {
            VkPhysicalDeviceProperties properties;
            vkGetPhysicalDeviceProperties(all[i], &properties);
            if (properties.deviceType == kinds[kind] && index-- == 0) {
                *found = all[i];
                return TENON_OK;
            }
        }
    }
    return TENON_FAIL(error, TENON_NOT_FOUND, "the Vulkan drivers have no device");
}

void device_name_tier(vulkan_device *device) {
    const device_abilities *can = &device->can;
    int length = snprintf(device->tier, sizeof device->tier, "subgroup %u%s", can->subgroup_size,
                          can->integer_dot ? ", integer dot" : "");
    if (can->matrix.m) {
        snprintf(device->tier + length, sizeof device->tier - length, ", matrix %ux%ux%u",
                 can->matrix.m, can->matrix.n, can->matrix.k);
    }
}

static void describe_device(vulkan_device *device, tenon_device_traits *traits) {
    const device_abilities *can = &device->can;
    if (can->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) {
        device->rates = (nominal_rates){2, 4, 8};
        traits->flags = TENON_DEVICE_SOFTWARE | TENON_DEVICE_SHARED_MEMORY;
    } else if (can->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU) {
        device->rates = (nominal_rates){50, 1000, 10};
        traits->flags = TENON_DEVICE_SHARED_MEMORY;
    } else {
        device->rates = (nominal_rates){300, 8000, 8};
    }
    traits->description = can->properties.deviceName;
    traits->tier = device->tier;
    offer_tunables(can->tuned.tunables, traits);
    memcpy(traits->uuid, can->uuid, sizeof traits->uuid);
    traits->memory_bytes = can->memory_bytes;
    traits->largest_buffer = can->largest_buffer;
    traits->alignment = MEMORY_ALIGNMENT;
    traits->link_bytes_per_second = (uint64_t)(device->rates.link_bytes * 1e9);
    traits->switch_nanoseconds = 60000;
}

static tenon_status check_wanted(const tenon_host *host, uint32_t index, VkPhysicalDevice physical,
                                 tenon_error *error) {
    tenon_host services;
    tenon_read_sized(&services, sizeof services, host);
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical, &properties);
    if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU && services.wants_software &&
        !services.wants_software(host, index)) {
        return TENON_FAIL(error, TENON_UNSUPPORTED, "%s is a software device, opened only if named",
                          properties.deviceName);
    }
    return TENON_OK;
}

static tenon_status start_device(vulkan_device *device, uint32_t index, tenon_error *error) {
    VkPhysicalDevice physical;
    TRY(instance_retain(device->host, &device->instance, error));
    TRY(find_physical(device->instance, index, &physical, error));
    TRY(check_wanted(device->host, index, physical, error));
    TRY(find_abilities(device->instance, physical, device->host, &device->can, error));
    TRY(create_logical_device(physical, &device->can, &device->logical, error));
    vkGetDeviceQueue(device->logical, device->can.queue_family, 0, &device->submissions);

    VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                      .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
    TRY(status_of(vkCreateSemaphore(device->logical, &info, NULL, &device->timeline),
                  "create a semaphore", error));
    TRY(pipelines_start(device, error));
    TRY(buffer_create(device, sizeof(codebook_tables), ON_DEVICE, &device->codebooks, error));
    TRY(queue_create(device, &device->own_queue, error));
    return codebooks_upload(device, error);
}

tenon_status device_open(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                         void **opened, tenon_error *error) {
    vulkan_device *device = calloc(1, sizeof *device);
    if (!device) {
        return status_of(VK_ERROR_OUT_OF_HOST_MEMORY, "open the device", error);
    }
    device->host = host;
    pthread_mutex_init(&device->submit_lock, NULL);
    pthread_mutex_init(&device->own_queue_lock, NULL);
    pthread_mutex_init(&device->memory.lock, NULL);
    pthread_mutex_init(&device->pipelines.lock, NULL);
    tenon_status status = start_device(device, index, error);
    if (status != TENON_OK) {
        device_close(device);
        return status;
    }
    describe_device(device, traits);
    *opened = device;
    return TENON_OK;
}

void device_close(void *opened) {
    vulkan_device *device = opened;
    if (device->logical) {
        if (device->last_serial) { /* waiting needs a semaphore, which a driver may fail to make */
            vkDeviceWaitIdle(device->logical);
        }
        queue_destroy(device->own_queue);
        buffer_destroy(device, &device->codebooks);
        pipelines_stop(device);
        vkDestroySemaphore(device->logical, device->timeline, NULL);
        vkDestroyDevice(device->logical, NULL);
    }
    instance_release(device->instance);
    pthread_mutex_destroy(&device->submit_lock);
    pthread_mutex_destroy(&device->own_queue_lock);
    pthread_mutex_destroy(&device->memory.lock);
    pthread_mutex_destroy(&device->pipelines.lock);
    free(device);
}

tenon_status device_submit(vulkan_device *device, VkCommandBuffer commands, uint64_t *serial,
                           tenon_error *error) {
    pthread_mutex_lock(&device->submit_lock);
    uint64_t next = device->last_serial + 1;
    VkTimelineSemaphoreSubmitInfo values = {.sType =
                                                VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                            .signalSemaphoreValueCount = 1,
                                            .pSignalSemaphoreValues = &next};
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .pNext = &values,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &commands,
                         .signalSemaphoreCount = 1,
                         .pSignalSemaphores = &device->timeline};
    VkResult result = vkQueueSubmit(device->submissions, 1, &info, VK_NULL_HANDLE);
    if (result == VK_SUCCESS) {
        *serial = device->last_serial = next;
    }
    pthread_mutex_unlock(&device->submit_lock);
    return status_of(result, "submit work", error);
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

/* A thread that sleeps in the driver wakes some 0.2 ms late, and a token waits several times. */
static void poll_for_a_while(const vulkan_device *device, uint64_t serial) {
    enum { MOST_MILLISECONDS = 20 };
    uint64_t reached = 0;
    for (double start = milliseconds();
         reached < serial && milliseconds() - start < MOST_MILLISECONDS &&
         vkGetSemaphoreCounterValue(device->logical, device->timeline, &reached) == VK_SUCCESS;) {
    }
}

tenon_status device_wait(vulkan_device *device, uint64_t serial, tenon_error *error) {
    if (device->can.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) {
        poll_for_a_while(device, serial);
    }
    VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                .semaphoreCount = 1,
                                .pSemaphores = &device->timeline,
                                .pValues = &serial};
    return status_of(serial ? vkWaitSemaphores(device->logical, &info, UINT64_MAX) : VK_SUCCESS,
                     "finish work", error);
}

void device_drain(vulkan_device *device) {
    pthread_mutex_lock(&device->submit_lock);
    uint64_t serial = device->last_serial;
    pthread_mutex_unlock(&device->submit_lock);
    device_wait(device, serial, NULL);
}

/* Vulkan has no current context. */
tenon_status device_enter(const vulkan_device *device, tenon_error *error) {
    (void)device, (void)error;
    return TENON_OK;
}

tenon_status device_leave(const vulkan_device *device, tenon_status status) {
    (void)device;
    return status;
}
