#include "instance.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct shared_instance {
    struct shared_instance *next;
    const tenon_host *host;
    pid_t process; /* a child of fork may get a host at its parent's address */
    VkInstance instance;
    uint32_t users;
} shared_instance;

static shared_instance *instances;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A context opens its devices one at a time, so no two threads make the same one. */
static tenon_status create(const tenon_host *host, VkInstance *instance, tenon_error *error) {
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pEngineName = "Tenon",
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    shared_instance *made = malloc(sizeof *made);
    VkResult result =
        made ? vkCreateInstance(&info, NULL, &made->instance) : VK_ERROR_OUT_OF_HOST_MEMORY;
    if (result != VK_SUCCESS) {
        free(made);
        return status_of(result, "start Vulkan", error);
    }
    *instance = made->instance;
    pthread_mutex_lock(&lock);
    *made = (shared_instance){instances, host, getpid(), *instance, 1};
    instances = made;
    pthread_mutex_unlock(&lock);
    return TENON_OK;
}

tenon_status instance_retain(const tenon_host *host, VkInstance *instance, tenon_error *error) {
    pthread_mutex_lock(&lock);
    shared_instance *it = instances;
    while (it && (it->host != host || it->process != getpid())) {
        it = it->next;
    }
    if (it) {
        it->users++;
        *instance = it->instance;
    }
    pthread_mutex_unlock(&lock);
    return it ? TENON_OK : create(host, instance, error);
}

void instance_release(VkInstance instance) {
    pthread_mutex_lock(&lock);
    shared_instance **link = &instances, *unused = NULL;
    while (*link && (*link)->instance != instance) {
        link = &(*link)->next;
    }
    if (*link && --(*link)->users == 0) {
        unused = *link;
        *link = unused->next;
    }
    pthread_mutex_unlock(&lock);
    if (unused) {
        vkDestroyInstance(instance, NULL);
        free(unused);
    }
}
