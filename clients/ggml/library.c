#include "library.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Minor versions of ggml 0. */
enum { OLDEST_MINOR = 9, OLDEST_PATCH = 5, NEWEST_MINOR = 21 };

ggml_library ggml;

static const struct {
    const char *name;
    void *slot;
} functions[] = {
    {"ggml_log_internal", &ggml.log},
    {"ggml_version", &ggml.version},
    {"ggml_op_desc", &ggml.op_name},
    {"ggml_nbytes", &ggml.tensor_bytes},
    {"ggml_graph_n_nodes", &ggml.node_count},
    {"ggml_graph_nodes", &ggml.nodes},
    {"ggml_backend_buffer_init", &ggml.new_buffer},
    {"ggml_backend_init_by_type", &ggml.start_backend},
    {"ggml_backend_free", &ggml.release_backend},
    {"ggml_backend_graph_compute", &ggml.compute},
    {"ggml_init", &ggml.new_context},
    {"ggml_free", &ggml.release_context},
    {"ggml_new_tensor_1d", &ggml.new_vector},
    {"ggml_new_graph_custom", &ggml.new_graph},
    {"ggml_graph_add_node", &ggml.add_node},
};

void library_log(int level, const char *format, ...) {
    char line[1200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (ggml.log) {
        ggml.log(level, "tenon: %s\n", line);
    } else { /* only to say that ggml's log cannot be found */
        fprintf(stderr, "tenon: %s\n", line);
    }
}

static bool is_known(const char *version) {
    if (strncmp(version, "0.", 2) != 0) {
        return false;
    }
    char *end;
    long minor = strtol(version + 2, &end, 10);
    long patch = *end == '.' ? strtol(end + 1, NULL, 10) : 0;
    return minor <= NEWEST_MINOR && minor >= OLDEST_MINOR + (patch < OLDEST_PATCH);
}

bool library_open(const void *address) {
    /* Python and other hosts keep ggml out of the global scope. The handle is never closed. */
    Dl_info caller;
    void *scope =
        dladdr(address, &caller) ? dlopen(caller.dli_fname, RTLD_NOW | RTLD_NOLOAD) : NULL;
    scope = scope ? scope : RTLD_DEFAULT;

    const char *missing = NULL;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        void *function = dlsym(scope, functions[i].name);
        memcpy(functions[i].slot, &function, sizeof function);
        missing = missing || function ? missing : functions[i].name;
    }
    if (ggml.version && !is_known(ggml.version())) {
        library_log(GGML_LOG_ERROR, "this adapter serves ggml 0.%d.%d to 0.%d, and not ggml %s",
                    OLDEST_MINOR, OLDEST_PATCH, NEWEST_MINOR, ggml.version());
        return false;
    }
    if (missing) {
        library_log(GGML_LOG_ERROR,
                    "this program's ggml does not export %s: it is too old, or linked statically",
                    missing);
        return false;
    }
    ggml.has_wide_tables = dlsym(scope, "ggml_backend_tensor_set_2d") != NULL;
    ggml.has_compute_flag = dlsym(scope, "ggml_build_forward_select") != NULL;
    return true;
}
