/* Makes a context with the selection variables, each a part of the input, and runs a graph on it.
 * The same values, given through the API, must give the same devices. */
#include "support/fakes.h"
#include "support/folder.h"

enum { BACKEND, OPS, OPTIONS, CPU_ISA, PLUGIN_PATH, STRICT, LOG, THREADS, VARIABLES };

static const char *const names[VARIABLES] = {"TENON_BACKEND", "TENON_OPS",         "TENON_OPTIONS",
                                             "TENON_CPU_ISA", "TENON_PLUGIN_PATH", "TENON_STRICT",
                                             "TENON_LOG",     "TENON_THREADS"};

/* Each entry becomes a name in the private folder, so that no input can load a library. */
static char *confine_path(char *given) {
    char *path = NULL;
    size_t size;
    FILE *out = open_memstream(&path, &size);
    char *rest = given;
    for (char *entry; (entry = strsep(&rest, ":"));) {
        fprintf(out, "%s:",
                !*entry || strchr(entry, '/') || strstr(entry, "..") ? "" : folder_path(entry));
    }
    fclose(out);
    free(given);
    return path;
}

/* Null unsets it. setenv would keep every value for ever. */
static void set_variable(int variable, const char *value) {
    static char *assignments[VARIABLES];
    unsetenv(names[variable]);
    free(assignments[variable]);
    assignments[variable] = NULL;
    if (value) {
        REQUIRE(asprintf(&assignments[variable], "%s=%s", names[variable], value) > 0);
        putenv(assignments[variable]);
    }
}

static void read_log(void *user, uint32_t level, const char *message) {
    (void)user;
    REQUIRE(level >= TENON_LOG_ERROR && level <= TENON_LOG_DEBUG && *message);
}

static tenon_status run_graph(tenon_context *context) {
    const tenon_operand layout = tenon_dense(TENON_TYPE_F32, 4, 4, 1, 1);
    tenon_group *group;
    tenon_buffer *buffer;
    tenon_graph *graph;
    tenon_stream *stream;
    REQUIRE(!tenon_group_create(context, "layer", &group, NULL));
    tenon_buffer_config config = {sizeof config, .bytes = tenon_span(&layout), .group = group};
    REQUIRE(!tenon_buffer_create(context, &config, &buffer, NULL));
    REQUIRE(!tenon_graph_create(context, &graph, NULL));
    REQUIRE(!tenon_stream_create(context, &stream, NULL));

    tenon_tensor *x = tenon_graph_tensor(graph, &layout, buffer, 0);
    tenon_tensor *product =
        tenon_graph_op(graph, TENON_OP_MATMUL, NULL, (tenon_tensor *[]){x, x}, 2, NULL);
    tenon_tensor *sum = tenon_add(graph, product, x, NULL);
    const tenon_custom_params custom = {sizeof custom, sizeof(float), "acme.fill", &(float){1}};
    tenon_graph_op(graph, TENON_OP_CUSTOM, &custom, &sum, 1, x);
    tenon_plan *plan = NULL;
    tenon_status status = tenon_plan_create(stream, graph, &plan, &fuzz_error);
    if (succeeded(status)) {
        REQUIRE(succeeded(tenon_plan_run(plan, NULL, &fuzz_error)));
        REQUIRE(succeeded(tenon_stream_wait(stream, &fuzz_error)));
        float first;
        REQUIRE(!tenon_buffer_read(buffer, 0, &first, sizeof first, NULL) && first == 1);
    }
    tenon_plan_destroy(plan);
    tenon_stream_destroy(stream);
    tenon_graph_destroy(graph);
    tenon_buffer_destroy(buffer);
    tenon_group_destroy(group);
    return status;
}

/* Sets `devices` to their names and budgets. */
static tenon_status try_config(tenon_context_config config, uint8_t variety, tenon_error *devices) {
    config.log = read_log;
    fakes_link(&config, variety);
    tenon_context *context = NULL;
    tenon_status status = tenon_context_create(&config, &context, &fuzz_error);
    if (succeeded(status)) {
        REQUIRE(tenon_context_threads(context) > 0);
        tenon_device_report device = TENON_INIT(tenon_device_report);
        for (uint32_t i = 0; tenon_context_device(context, i, &device) == TENON_OK; i++) {
            tenon_error_format(devices, "%s%s=%g ", devices->message, device.name,
                               (double)device.memory_bytes);
        }
        status = run_graph(context);
    }
    fakes_close(context);
    return status;
}

bool fuzz_run(bytes input) {
    char *values[VARIABLES];
    for (int i = 0; i < VARIABLES; i++) {
        values[i] = part_string(input, names[i]);
        values[i] = values[i] && i == PLUGIN_PATH ? confine_path(values[i]) : values[i];
        set_variable(i, values[i]);
    }
    bytes machine = find_part(input, "machine");
    uint8_t variety = machine.size ? machine.data[0] - '0' : 0;
    tenon_error devices = TENON_INIT(tenon_error), api_devices = devices;
    tenon_status status = try_config(TENON_INIT(tenon_context_config), variety, &devices);
    if (status == TENON_OK) {
        for (int i = 0; i <= PLUGIN_PATH; i++) {
            set_variable(i, values[i] ? "overridden" : NULL);
        }
        tenon_context_config config = {
            sizeof config,      .plugin_path = values[PLUGIN_PATH], .backend = values[BACKEND],
            .ops = values[OPS], .cpu_isa = values[CPU_ISA],         .options = values[OPTIONS]};
        REQUIRE(try_config(config, variety, &api_devices) == TENON_OK);
        REQUIRE(strcmp(devices.message, api_devices.message) == 0);
    }
    for (int i = 0; i < VARIABLES; i++) {
        set_variable(i, NULL);
        free(values[i]);
    }
    return status == TENON_OK;
}

void fuzz_make_seeds(void) {
    /* The folder is a plugin folder too, with a file that is no library. */
    folder_save("tenon-broken.so", (bytes){"text", 4});

    static const char *const seeds[][VARIABLES] = {
        {[BACKEND] = " Card:1 , cpu,,-soft", [STRICT] = "on"},
        {[BACKEND] = "-card:0,-absent", [LOG] = "debug", [THREADS] = "3"},
        {[BACKEND] = "accelerator,reference", [OPS] = "matmul=chip,MATMUL=card:1,acme.fill=soft"},
        {[OPS] = "add = plain", [STRICT] = "0", [LOG] = "3"},
        {[OPTIONS] = "card.memory=1.5K,card:1.memory=0,accelerator.memory=4 GiB,card.speed=x"},
        {[OPTIONS] = "host.memory=512MB,host.cpus=2,other.key=", [CPU_ISA] = "avx2"},
        {[PLUGIN_PATH] = ".::absent:.", [BACKEND] = "chip,-broken"},
    };
    for (size_t s = 0; s < COUNT(seeds); s++) {
        for (int i = 0; i < VARIABLES; i++) {
            if (seeds[s][i]) {
                seed_text(names[i], "%s", seeds[s][i]);
            }
        }
        seed_text("machine", "%zu", s);
        end_seed();
    }
}
