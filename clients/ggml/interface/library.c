#include "library.h"

#include <dlfcn.h>

ggml_library ggml;

static const struct {
    const char *name;
    size_t slot;
} symbols[] = {
    {"ggml_log_internal", offsetof(ggml_library, log)},
    {"ggml_version", offsetof(ggml_library, version)},
    {"ggml_op_desc", offsetof(ggml_library, op_name)},
    {"ggml_nbytes", offsetof(ggml_library, tensor_bytes)},
    {"ggml_graph_n_nodes", offsetof(ggml_library, node_count)},
    {"ggml_graph_nodes", offsetof(ggml_library, nodes)},
    {"ggml_backend_buffer_init", offsetof(ggml_library, buffer_init)},
    {"ggml_backend_cpu_buffer_type", offsetof(ggml_library, host_buffer_type)},
    {"ggml_backend_buft_is_host", offsetof(ggml_library, is_host)},
    {"ggml_backend_buffer_get_base", offsetof(ggml_library, buffer_base)},
    {"ggml_backend_init_by_type", offsetof(ggml_library, start_backend)},
    {"ggml_backend_free", offsetof(ggml_library, release_backend)},
    {"ggml_backend_graph_compute", offsetof(ggml_library, compute)},
    {"ggml_init", offsetof(ggml_library, new_context)},
    {"ggml_free", offsetof(ggml_library, release_context)},
    {"ggml_new_tensor_1d", offsetof(ggml_library, new_vector)},
    {"ggml_new_graph_custom", offsetof(ggml_library, new_graph)},
    {"ggml_graph_add_node", offsetof(ggml_library, add_node)},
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

static const shim *find_shim(void *scope) {
    static const shim *const shims[] = {&shim_3, &shim_2_strided, &shim_2, &shim_1};
    for (size_t i = 0; i < sizeof shims / sizeof *shims; i++) {
        if (dlsym(scope, shims[i]->has) && !(shims[i]->lacks && dlsym(scope, shims[i]->lacks))) {
            return shims[i];
        }
    }
    return NULL;
}

tenon_status library_open(const void *address, tenon_error *error) {
    /* Python and other hosts keep ggml out of the global scope. The handle is never closed. */
    Dl_info caller;
    void *scope =
        dladdr(address, &caller) ? dlopen(caller.dli_fname, RTLD_NOW | RTLD_NOLOAD) : NULL;
    scope = scope ? scope : RTLD_DEFAULT;

    ggml_library found = {.shim = find_shim(scope),
                          .has_compute_flag = dlsym(scope, "ggml_build_forward_select") != NULL};
    const char *missing = NULL;
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        void *function = dlsym(scope, symbols[i].name);
        memcpy((char *)&found + symbols[i].slot, &function, sizeof function);
        missing = missing || function ? missing : symbols[i].name;
    }
    if (ggml.shim) {
        return found.version == ggml.version
                   ? TENON_OK
                   : TENON_FAIL(
                         error, TENON_UNSUPPORTED,
                         "the program has two copies of ggml, and the adapter serves the first");
    }
    ggml.log = found.log;
    if (missing) {
        return TENON_FAIL(
            error, TENON_UNSUPPORTED,
            "this program's ggml does not export %s: it is too old, or linked statically", missing);
    }
    if (!found.shim) {
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "ggml %s has a backend interface that the adapter does not know; it "
                          "serves ggml 0.9.5 to 1.x",
                          found.version());
    }
    ggml = found;
    return TENON_OK;
}

static void write_table(void *table, table_layout layout, const void *functions) {
    for (size_t i = 0; i < layout.count; i++) {
        void *pointer = NULL;
        if (layout.slots[i] != NO_SLOT) {
            memcpy(&pointer, (const char *)functions + layout.slots[i], sizeof pointer);
        }
        if (pointer) {
            memcpy((void **)table + i, &pointer, sizeof pointer);
        }
    }
}

static void *lay_out(object_room *room, table_layout layout, const void *functions,
                     ggml_device *device) {
    write_table(room, layout, functions);
    memcpy((char *)room + layout.count * sizeof *room->slots, &(ggml_owner){device, room},
           sizeof(ggml_owner));
    return room;
}

ggml_buffer_type *lay_out_buffer_type(object_room *room, const buffer_type_functions *functions,
                                      ggml_device *device) {
    return lay_out(room, ggml.shim->buffer_type, functions, device);
}

ggml_backend *lay_out_backend(object_room *room, const backend_functions *functions,
                              ggml_device *device) {
    return lay_out(room, ggml.shim->backend, functions, device);
}

ggml_buffer *new_buffer(ggml_buffer_type *type, const buffer_functions *functions, void *context,
                        size_t bytes) {
    ggml_buffer *buffer = ggml.shim->new_buffer(ggml.buffer_init, type, context, bytes);
    replace_functions(buffer, functions);
    return buffer;
}

void write_properties(void *to, const device_properties *from) {
    if (ggml.shim->write_properties) {
        ggml.shim->write_properties(to, from);
    } else {
        memcpy(to, from, sizeof *from);
    }
}

buffer_functions functions_of(const ggml_buffer *buffer) {
    buffer_functions functions = {0};
    table_layout layout = ggml.shim->buffer;
    for (size_t i = 0; i < layout.count; i++) {
        if (layout.slots[i] != NO_SLOT) {
            memcpy((char *)&functions + layout.slots[i], (void *const *)buffer + i, sizeof(void *));
        }
    }
    return functions;
}

void replace_functions(ggml_buffer *buffer, const buffer_functions *functions) {
    write_table(buffer, ggml.shim->buffer, functions);
}

ggml_device *device_of(const ggml_backend *backend) {
    return ((const ggml_owner *)((void *const *)backend + ggml.shim->backend.count))->device;
}

ggml_device *device_of_type(const ggml_buffer_type *type) {
    return ((const ggml_owner *)((void *const *)type + ggml.shim->buffer_type.count))->device;
}

bool is_view(const ggml_tensor *node) {
    static const char *const names[] = {"NONE", "VIEW", "RESHAPE", "PERMUTE", "TRANSPOSE"};
    const char *name = ggml.op_name(node);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(name, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

bool is_computed(const ggml_tensor *node) {
    return !is_empty(node) && (!ggml.has_compute_flag || node->flags & GGML_FLAG_COMPUTE) &&
           !is_view(node);
}
