#include "rig.h"
#include "support/posix.h"

#include <stdlib.h>

enum { MOST_BUFFERS = 2048, TEXT_BYTES = 4096 };

struct fake cpu, gpu, npu, reference;
struct rig rig;

static struct {
    tenon_buffer *buffer;
    const char *name;
} buffers[MOST_BUFFERS];
static uint32_t buffer_count;

__attribute__((format(printf, 3, 4))) static void append(char *text, size_t capacity,
                                                         const char *format, ...) {
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, capacity - length, format, arguments);
    va_end(arguments);
}

static void keep_message(void *user, uint32_t level, const char *message) {
    append(user, sizeof rig.log, "%u %s\n", level, message);
}

void rig_close(void) {
    tenon_plan_destroy(rig.plan);
    tenon_graph_destroy(rig.graph);
    tenon_stream_destroy(rig.stream);
    tenon_group_destroy(rig.group);
    while (buffer_count) {
        tenon_buffer_destroy(buffers[--buffer_count].buffer);
    }
    for (uint32_t i = 0; rig.context && i < tenon_context_device_count(rig.context); i++) {
        ck_assert_uint_eq(device_report(i).memory_used, 0);
    }
    tenon_context_destroy(rig.context);
    rig = (struct rig){.config = rig.config};
    ck_assert(!cpu.held && !gpu.held && !npu.held && !reference.held);
}

void rig_reset(void) {
    rig_close();
    rig.config =
        (tenon_context_config){sizeof rig.config, .log = keep_message, .log_user = rig.log};
    cpu = (struct fake){"plain", TENON_ROLE_CPU, .bid.nanoseconds = 1000};
    gpu = (struct fake){"gpu", TENON_ROLE_ACCELERATOR, .traits.memory_bytes = 1 << 20,
                        .bid.nanoseconds = 100};
    npu = (struct fake){"npu", TENON_ROLE_ACCELERATOR, .traits.memory_bytes = 1 << 20,
                        .bid.nanoseconds = 200};
    reference = (struct fake){"exact", TENON_ROLE_REFERENCE, .bid.nanoseconds = 1};
}

TCase *rig_case(const char *name) {
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, rig_reset, rig_close);
    return tests;
}

tenon_status rig_open(struct fake *const *fakes) {
    rig_close();
    tenon_linked_plugin linked[MAX_FAKES];
    const tenon_linked_plugin *list[MAX_FAKES];
    tenon_context_config config = rig.config;
    config.plugins = list;
    for (uint32_t i = 0; fakes[i]; i++) {
        linked[i] = fake_link(fakes[i], i);
        list[config.plugin_count++] = &linked[i];
    }
    tenon_status status = tenon_context_create(&config, &rig.context, &test_error);
    status = status ? status : tenon_stream_create(rig.context, &rig.stream, &test_error);
    return status ? status : tenon_graph_create(rig.context, &rig.graph, &test_error);
}

tenon_buffer *rig_buffer(tenon_buffer_config config) {
    config.size = sizeof config;
    config.group = rig.group;
    ck_assert_uint_lt(buffer_count, MOST_BUFFERS);
    ASSERT_OK(
        tenon_buffer_create(rig.context, &config, &buffers[buffer_count].buffer, &test_error));
    buffers[buffer_count].name = config.name;
    return buffers[buffer_count++].buffer;
}

tenon_buffer *counting_buffer(const char *name, uint32_t flags, int64_t count, float first) {
    uint64_t bytes = (uint64_t)count * sizeof(float);
    tenon_buffer *buffer =
        rig_buffer((tenon_buffer_config){.flags = flags, .bytes = bytes, .name = name});
    float *numbers = malloc(bytes + sizeof(float));
    for (int64_t i = 0; i < count; i++) {
        numbers[i] = first + (float)i;
    }
    ASSERT_OK(tenon_buffer_write(buffer, 0, numbers, bytes, &test_error));
    free(numbers);
    return buffer;
}

tenon_tensor *matrix_in(tenon_buffer *buffer, int64_t columns, int64_t rows, uint64_t offset) {
    tenon_operand layout = tenon_dense(TENON_TYPE_F32, columns, rows, 1, 1);
    return tenon_graph_tensor(rig.graph, &layout, buffer, offset);
}

tenon_tensor *variable(const char *name, int64_t columns, int64_t rows) {
    return matrix_in(counting_buffer(name, 0, columns * rows, 1), columns, rows, 0);
}

tenon_tensor *weight(const char *name, int64_t columns, int64_t rows) {
    return matrix_in(counting_buffer(name, TENON_BUFFER_CONSTANT, columns * rows, 1), columns, rows,
                     0);
}

tenon_tensor *row_index(const char *name, int32_t value) {
    tenon_buffer *buffer = rig_buffer((tenon_buffer_config){.bytes = sizeof value, .name = name});
    ASSERT_OK(tenon_buffer_write(buffer, 0, &value, sizeof value, &test_error));
    tenon_operand layout = tenon_dense(TENON_TYPE_I32, 1, 1, 1, 1);
    return tenon_graph_tensor(rig.graph, &layout, buffer, 0);
}

tenon_buffer *buffer_named(const char *name) {
    for (uint32_t i = buffer_count; i-- > 0;) {
        if (strcmp(buffers[i].name, name) == 0) {
            return buffers[i].buffer;
        }
    }
    ck_abort_msg("there is no buffer \"%s\"", name);
    return NULL;
}

void new_group(const char *name) {
    tenon_group_destroy(rig.group);
    rig.group = NULL;
    if (name) {
        ASSERT_OK(tenon_group_create(rig.context, name, &rig.group, &test_error));
    }
}

void new_graph(void) {
    tenon_graph_destroy(rig.graph);
    ASSERT_OK(tenon_graph_create(rig.context, &rig.graph, &test_error));
}

tenon_tensor *binary_into(uint32_t op, tenon_tensor *a, tenon_tensor *b, tenon_tensor *out) {
    return tenon_graph_op(rig.graph, op, NULL, (tenon_tensor *[]){a, b}, 2, out);
}

tenon_tensor *binary(uint32_t op, tenon_tensor *a, tenon_tensor *b) {
    return tenon_binary(rig.graph, op, a, b);
}

tenon_status make_plan(void) {
    tenon_plan_destroy(rig.plan);
    rig.plan = NULL;
    return tenon_plan_create(rig.stream, rig.graph, &rig.plan, &test_error);
}

double time_plan(void) {
    uint64_t peak;
    double before, after;
    measure_process(&peak, &before);
    ASSERT_OK(make_plan());
    measure_process(&peak, &after);
    return after - before;
}

tenon_status run_plan(const tenon_run_config *config) {
    tenon_status status = tenon_plan_run(rig.plan, config, &test_error);
    return status ? status : tenon_stream_wait(rig.stream, &test_error);
}

tenon_device_report device_report(uint32_t index) {
    tenon_device_report report = TENON_INIT(tenon_device_report);
    ASSERT_OK(tenon_context_device(rig.context, index, &report));
    return report;
}

const char *steps(void) {
    static char text[TEXT_BYTES];
    text[0] = text[1] = '\0';
    tenon_step_report step = TENON_INIT(tenon_step_report);
    for (uint32_t i = 0; tenon_plan_step(rig.plan, i, &step) == TENON_OK; i++) {
        if (step.kind == TENON_STEP_NODE) {
            append(text, sizeof text, " %s@%s", tenon_op_name(step.node->op),
                   device_report(step.device).name);
        } else {
            append(text, sizeof text, " %s:%s>%s", step.name, step.from, step.to);
        }
    }
    return text + 1;
}

const char *values(const char *name) {
    static char text[TEXT_BYTES];
    text[0] = text[1] = '\0';
    tenon_buffer *buffer = buffer_named(name);
    for (uint64_t at = 0; at < tenon_buffer_bytes(buffer); at += sizeof(float)) {
        float value;
        ASSERT_OK(tenon_buffer_read(buffer, at, &value, sizeof value, &test_error));
        append(text, sizeof text, " %g", value);
    }
    return text + 1;
}
