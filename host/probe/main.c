/* tenon-probe: loads and opens one plugin, so that a crash or a hang costs the host nothing. It
 * tells the host which libraries and variables the plugin and its driver used: see trial.h. */
#include "../devices.h"
#include "../library.h"
#include "../startup.h"
#include "../trial.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static atomic_bool is_watching;

/* One write, so that threads do not mix their lines. */
static void tell(const char *kind, const char *text) {
    char line[2048];
    snprintf(line, sizeof line - 1, "%s%s", kind, text ? text : "");
    size_t length = strlen(line);
    for (char *at = line; (at = strchr(at, '\n'));) {
        *at = ' ';
    }
    line[length] = '\n';
    if (write(PROBE_DESCRIPTOR, line, length + 1) < 0) {
        _exit(EXIT_FAILURE);
    }
}

/* Safe in a signal handler. */
static void tell_libraries(void) {
    char lines[4096];
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    for (ssize_t bytes; (bytes = read(maps, lines, sizeof lines)) > 0 &&
                        write(PROBE_DESCRIPTOR, lines, (size_t)bytes) == bytes;) {
    }
    close(maps);
}

static void tell_stage(const char *stage) {
    tell_libraries();
    tell(PROBE_STAGE, stage);
}

static void tell_crash(int signal) {
    char line[] = "\n" PROBE_SIGNAL "00\n";
    line[sizeof line - 4] = (char)('0' + signal / 10);
    line[sizeof line - 3] = (char)('0' + signal % 10);
    tell_libraries();
    _exit(write(PROBE_DESCRIPTOR, line, sizeof line - 1) < 0 ? EXIT_FAILURE : 128 + signal);
}

/* These two stand in front of the C library's, for every library in the process. */
__attribute__((visibility("default"))) char *getenv(const char *name) {
    size_t length = strlen(name);
    if (is_watching) {
        tell(PROBE_VERDICT "variable ", name);
    }
    for (char **it = environ; it && *it; it++) {
        if (strncmp(*it, name, length) == 0 && (*it)[length] == '=') {
            return *it + length + 1;
        }
    }
    return NULL;
}

__attribute__((visibility("default"))) char *secure_getenv(const char *name) {
    return getenv(name);
}

static void prepare_for_faults(void) {
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
    for (size_t i = 0; i < COUNT(signals); i++) {
        sigaction(signals[i], &(struct sigaction){.sa_handler = tell_crash}, NULL);
    }
    atexit(tell_libraries);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void tell_outcome(const tenon_context *context, const struct plugin *plugin) {
    char role[16];
    snprintf(role, sizeof role, "%u", plugin->info.role);
    tell(PROBE_VERDICT "role ", role);
    tell(PROBE_VERDICT "description ", plugin->info.description);
    if (context->device_count == 0 && plugin->failed_ordinals &&
        !(plugin->failed_ordinals & ~plugin->unwanted_software)) {
        tell(PROBE_VERDICT "idle ", plugin->skipped);
    }
}

int main(int count, char **arguments) {
    if (count != PROBE_ARGUMENT_COUNT || fcntl(PROBE_DESCRIPTOR, F_SETFD, FD_CLOEXEC) != 0) {
        fputs("tenon-probe is run by libtenon. To try a plugin, use tenon devices.\n", stderr);
        return 2;
    }
    tenon_context_config config = {sizeof config,
                                   .plugin_path = "",
                                   .backend = arguments[PROBE_BACKEND],
                                   .ops = arguments[PROBE_OPS],
                                   .cpu_isa = "",
                                   .options = arguments[PROBE_OPTIONS],
                                   .strict = -1,
                                   .log_level = TENON_LOG_ERROR};
    tenon_context *context;
    struct plugin *plugin;
    if (context_begin(&config, &context, NULL) != TENON_OK ||
        add_plugin(context, arguments[PROBE_NAME], arguments[PROBE_LIBRARY], &plugin, NULL) !=
            TENON_OK) {
        _exit(EXIT_FAILURE);
    }
    prepare_for_faults();
    context->announce = tell_stage;
    is_watching = true;
    if (load_library(plugin, NULL) == TENON_OK) {
        open_devices(context, NULL); /* the host will meet any failure itself */
    }
    tell_outcome(context, plugin);
    tell_stage("close");
    tenon_context_destroy(context);
    tell(PROBE_DONE, NULL);
    _exit(EXIT_SUCCESS);
}
