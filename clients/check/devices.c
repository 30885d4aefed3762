/* Which devices are under test, and a context for each. */
#include "escaping.h"
#include "session.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

enum { FOUND, FAILED };

static const char *plugin_name(const char *path, char name[NAME_LIMIT]) {
    const char *file = system_file_name(path);
    snprintf(name, NAME_LIMIT, "%s", file + (strncmp(file, "tenon-", 6) ? 0 : 6));
    name[strcspn(name, ".")] = '\0';
    return name;
}

/* The library stays loaded until the child ends. */
static bool load_plugin(const char *path, tenon_linked_plugin *linked, tenon_error *error) {
    char explicit_path[PATH_MAX]; /* dlopen would search for a bare name */
    snprintf(explicit_path, sizeof explicit_path, "%s%s",
             system_file_name(path) != path ? "" : "./", path);
    void *library = dlopen(explicit_path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return TENON_FAIL(error, false, "%s", dlerror());
    }
    *(void **)&linked->entry = dlsym(library, "tenon_plugin_entry");
    return linked->entry || TENON_FAIL(error, false, "%s does not export tenon_plugin_entry", path);
}

static void print_log(void *user, uint32_t level, const char *message) {
    (void)user, (void)level;
    print_escaped(stderr, message, strlen(message), ONE_LINE);
    fputc('\n', stderr);
}

static bool create_context(const char *plugin, tenon_context_config config, tenon_context **context,
                           tenon_error *error) {
    char name[NAME_LIMIT];
    tenon_linked_plugin linked = TENON_INIT(tenon_linked_plugin);
    const tenon_linked_plugin *const plugins[] = {&linked};
    config.size = sizeof config;
    config.ops = "";
    config.strict = 1;
    if (plugin) {
        linked.name = plugin_name(plugin, name);
        config.plugins = plugins;
        config.plugin_count = 1;
    }
    return (!plugin || load_plugin(plugin, &linked, error)) &&
           tenon_context_create(&config, context, error) == TENON_OK;
}

static bool find_device(check_device *device, const char *name, tenon_error *error) {
    tenon_device_report report = TENON_INIT(tenon_device_report);
    for (uint32_t i = 0; tenon_context_device(device->context, i, &report) == TENON_OK; i++) {
        if (strcmp(report.name, name) == 0) {
            device->index = i;
            return true;
        }
    }
    return TENON_FAIL(error, false, "the device %s is not there", name);
}

bool check_open_device(const check_session *session, const char *name, check_device *device,
                       tenon_error *error) {
    tenon_context_config config = {.backend = name, .log = print_log};
    return create_context(session->plugin, config, &device->context, error) &&
           find_device(device, name, error);
}

bool check_open_reference(check_device *device, tenon_error *error) {
    tenon_context_config config = {.backend = "reference", .options = ""};
    return create_context(NULL, config, &device->context, error) &&
           find_device(device, "reference", error);
}

/* A context also opens the CPU and the reference as fallbacks, which are under test only if the
 * list names them. A list with no name means every device that can win by cost. */
static bool is_listed(const char *list, const tenon_device_report *device, const char *plugin) {
    bool has_names = false;
    for (const char *it = list; *it; it += strcspn(it, ",")) {
        char name[NAME_LIMIT] = "";
        if (sscanf(it += *it == ',', " %255[^,: \t]", name) == 1 && *name != '-') {
            has_names = true;
            if (!strcasecmp(name, plugin) || !strcasecmp(name, tenon_role_name(device->role))) {
                return true;
            }
        }
    }
    return !has_names && device->role != TENON_ROLE_REFERENCE &&
           !(device->flags & TENON_DEVICE_SOFTWARE);
}

void check_send_devices(const check_session *session, int pipe) {
    char name[NAME_LIMIT];
    const char *list = session->devices  ? session->devices
                       : session->plugin ? plugin_name(session->plugin, name)
                                         : getenv("TENON_BACKEND");
    tenon_error error = TENON_INIT(tenon_error);
    tenon_context *context = NULL;
    if (!create_context(session->plugin, (tenon_context_config){.backend = list}, &context,
                        &error)) {
        check_child_send(pipe, FAILED, error.message);
        return;
    }
    tenon_device_report device = TENON_INIT(tenon_device_report);
    tenon_plugin_report plugin = TENON_INIT(tenon_plugin_report);
    for (uint32_t i = 0; tenon_context_device(context, i, &device) == TENON_OK; i++) {
        tenon_context_plugin(context, device.plugin, &plugin);
        if (is_listed(list ? list : "", &device, plugin.name)) {
            check_child_send(pipe, FOUND, device.name);
        }
    }
    tenon_context_destroy(context);
}

bool check_find_devices(check_session *session, tenon_error *error) {
    check_child child;
    check_message message = {0};
    if (!check_child_start(&child, session, &(check_order){0}, &message)) {
        return TENON_FAIL(error, false, "%s", message.text.message);
    }
    while (check_child_receive(&child, (int)session->seconds, &message)) {
        if (message.kind == FAILED) {
            check_child_stop(&child);
            return TENON_FAIL(error, false, "%s", message.text.message);
        }
        if (session->device_count < DEVICE_LIMIT) {
            snprintf(session->names[session->device_count++], NAME_LIMIT, "%.255s",
                     message.text.message);
        }
    }
    if (session->device_count) { /* a fault in closing will be met again, and counted */
        return true;
    }
    if (*message.text.message) {
        return TENON_FAIL(error, false, "while opening the plugins, %s", message.text.message);
    }
    strcpy(session->names[session->device_count++], "reference");
    return true;
}
