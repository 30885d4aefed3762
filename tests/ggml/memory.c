/* The program's own memory: what the adapter wraps, and under `tenon exec`, ggml's host buffers. */
#include "program.h"

#include "ggml/exec/ledger.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIDE = 256, WEIGHT_BYTES = sizeof(float) * SIDE * SIDE };

/* Each weight of row r is r + first. */
static float *set_weights(float *w, float first) {
    for (int i = 0; i < SIDE * SIDE; i++) {
        int row = i / SIDE;
        w[i] = first + (float)row;
    }
    return w;
}

static ggml_tensor *multiply_named(ggml_buffer *buffer, const char *name) {
    graph.count = 0;
    ggml_tensor *w = matrix(buffer, 0, SIDE, SIDE);
    snprintf(w->name, sizeof w->name, "%s", name);
    ggml_tensor *y =
        node(vector(scratch, 2048, SIDE), OP_MUL_MAT, w, SET(vector(scratch, 0, SIDE), 1));
    ASSERT_COMPUTES();
    return y;
}

static ggml_tensor *multiply(ggml_buffer *buffer) {
    return multiply_named(buffer, "output.weight");
}

/* The top bit of its word in the page map. */
static bool is_resident(const void *address) {
    FILE *map = fopen("/proc/self/pagemap", "re");
    uint64_t word = 0;
    ck_assert(map && setvbuf(map, NULL, _IONBF, 0) == 0);
    ck_assert_int_eq(
        fseeko(map, (off_t)((uintptr_t)address / sysconf(_SC_PAGESIZE) * sizeof word), SEEK_SET),
        0);
    ck_assert_uint_eq(fread(&word, sizeof word, 1, map), 1);
    fclose(map);
    return word >> 63;
}

START_TEST(only_shared_pages_are_dropped_and_no_bytes_are_lost) {
    open_newest_program();
    bool packs = strncmp(device->description(device), "cpu-", 4) == 0;
    float *w = mmap(NULL, WEIGHT_BYTES, PROT_READ | PROT_WRITE,
                    MAP_ANONYMOUS | (_i ? MAP_SHARED : MAP_PRIVATE), -1, 0);
    ggml_buffer *wrapped = device->wrap_memory(device, set_weights(w, 1), WEIGHT_BYTES, 0);
    set_usage(wrapped, GGML_USAGE_WEIGHTS);
    ASSERT_HOLDS(multiply(wrapped), 1, 2, 3);
    ck_assert_int_eq(is_resident(w + SIDE * SIDE / 2), !(_i && packs));
    ck_assert_float_eq(w[SIDE * SIDE / 2], 1 + SIDE / 2.0f);

    SET(matrix(wrapped, 0, SIDE, SIDE), 9);
    ck_assert_float_eq(w[0], 9);
    ASSERT_HOLDS(multiply(wrapped), 9, 2, 3);
    release_buffer(&wrapped);
    munmap(w, WEIGHT_BYTES);
    close_program();
}
END_TEST

static void open_as_under_exec(void) {
    setenv(LEDGER_VARIABLE, "", 1);
    open_newest_program();
}

static bool takes_host_buffers(void) {
    return device->host_buffer_type(device) &&
           device->supports_buffer_type(device, device->host_buffer_type(device));
}

START_TEST(host_buffers_are_left_to_ggml_without_exec) {
    open_newest_program();
    ck_assert(!takes_host_buffers());
    close_program();
}
END_TEST

START_TEST(a_graph_reads_and_writes_a_host_buffer_where_it_is) {
    open_as_under_exec();
    float values[32] = {1, 2};
    ggml_buffer *host = ggml->host_buffer(values, sizeof values, 0);
    scale(vector(host, 64, 2), vector(host, 0, 2), 3);
    for (int i = 0; i < 2; i++) {
        values[1] = (float)i;
        ASSERT_COMPUTES();
        ck_assert_float_eq(values[17], 3 * i);
    }
    release_buffer(&host);
    ck_assert_int_eq(ggml->host_buffers, 0);
    close_program();
}
END_TEST

/* By a write through ggml, or by another model at the same address. */
START_TEST(a_packed_copy_of_host_weights_does_not_outlast_them) {
    static float w[SIDE * SIDE];
    open_as_under_exec();
    ggml_buffer *host = ggml->host_buffer(set_weights(w, 1), sizeof w, GGML_USAGE_WEIGHTS);
    ASSERT_HOLDS(multiply(host), 1, 2, 3);
    if (_i) {
        release_buffer(&host);
        host = ggml->host_buffer(set_weights(w, 5), sizeof w, GGML_USAGE_WEIGHTS);
    } else {
        SET(matrix(host, 0, SIDE, SIDE), 5);
    }
    ASSERT_HOLDS(multiply(host), 5, _i ? 6 : 2);
    release_buffer(&host);
    close_program();
}
END_TEST

START_TEST(memory_that_the_program_may_write_is_read_each_time) {
    static float w[SIDE * SIDE];
    open_as_under_exec();
    ggml_buffer *buffer = _i ? ggml->host_buffer(w, sizeof w, GGML_USAGE_WEIGHTS)
                             : device->wrap_memory(device, w, sizeof w, 0);
    for (int first = 1; first < 3; first++) {
        set_weights(w, (float)first);
        ASSERT_HOLDS(multiply_named(buffer, _i ? "learnt" : "output.weight"), first, first + 1);
    }
    release_buffer(&buffer);
    close_program();
}
END_TEST

START_TEST(host_buffers_are_left_to_ggml_while_llama_cpp_caches_experts) {
    open_as_under_exec();
    ggml_tensor *bank = vector(weights, 0, 4);
    place(bank);
    ck_assert(takes_host_buffers());
    snprintf(bank->name, sizeof bank->name, "moe_cache.0.blk.0.ffn_up_exps.weight");
    place(bank);
    ck_assert(!takes_host_buffers());
    release_buffer(&weights);
    ck_assert(takes_host_buffers());
    close_program();
}
END_TEST

TCase *memory_tests(void) {
    TCase *tests = tcase_create("memory");
    tcase_add_loop_test(tests, only_shared_pages_are_dropped_and_no_bytes_are_lost, 0, 2);
    tcase_add_test(tests, host_buffers_are_left_to_ggml_without_exec);
    tcase_add_test(tests, a_graph_reads_and_writes_a_host_buffer_where_it_is);
    tcase_add_loop_test(tests, a_packed_copy_of_host_weights_does_not_outlast_them, 0, 2);
    tcase_add_loop_test(tests, memory_that_the_program_may_write_is_read_each_time, 0, 2);
    tcase_add_test(tests, host_buffers_are_left_to_ggml_while_llama_cpp_caches_experts);
    return tests;
}
