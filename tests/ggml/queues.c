/* Several backends, their events, and their use from several threads. */
#include "program.h"

#include <pthread.h>

START_TEST(a_backend_follows_the_work_of_another) {
    ggml_backend *other = device->start_backend(device, NULL);
    ggml_event *event = device->new_event(device);
    device->await_event(device, event); /* which none has recorded */
    ggml_tensor *y = scale(vector(scratch, 0, 2), SET(vector(weights, 0, 2), 1, 2), 3);
    ggml_tensor *z = vector(scratch, 64, 2);
    ck_assert_int_eq(compute_on(other, &graph), GGML_DONE);
    record(other, event);
    follow(backend, event);
    ck_assert(queue_copy(other, backend, y, z));
    stop(other);
    device->await_event(device, event); /* whose backend has gone */
    finish(backend);
    ASSERT_HOLDS(z, 3, 6);
    device->release_event(device, event);
}
END_TEST

enum { WORKERS = 4, SIDE = 64, ROUNDS = 30 };

typedef struct worker {
    pthread_t thread;
    ggml_tensor *x, *y;
    int wrong;
} worker;

/* Each round has a backend and a buffer of its own, whose release drops every thread's plans. */
static void *work(void *argument) {
    worker *w = argument;
    ggml_graph own = {1, {w->y}};
    for (int round = 0; round < ROUNDS; round++) {
        ggml_backend *on = device->start_backend(device, NULL);
        ggml_event *event = device->new_event(device);
        ggml_buffer *spare = allocate(64);
        float column[SIDE] = {(float)round}, got;
        queue_write(on, w->x, column, sizeof column);
        w->wrong += compute_on(on, &own) != GGML_DONE;
        record(on, event);
        follow(backend, event);
        queue_read(on, w->y, &got, sizeof got);
        w->wrong += got != 2.0f * (float)round;
        release_buffer(&spare);
        device->release_event(device, event);
        stop(on);
    }
    return NULL;
}

START_TEST(threads_share_weights) {
    ggml_tensor *shared = SET(matrix(weights, 0, SIDE, SIDE), 2);
    worker workers[WORKERS] = {0};
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i].x = vector(scratch, 1024 * i, SIDE);
        workers[i].y =
            node(vector(scratch, 1024 * i + 512, SIDE), OP_MUL_MAT, shared, workers[i].x);
    }
    for (worker *w = workers; w < workers + WORKERS; w++) {
        ck_assert_int_eq(pthread_create(&w->thread, NULL, work, w), 0);
    }
    for (worker *w = workers; w < workers + WORKERS; w++) {
        pthread_join(w->thread, NULL);
        ck_assert_int_eq(w->wrong, 0);
    }
}
END_TEST

TCase *queue_tests(void) {
    TCase *tests = tcase_create("queues");
    tcase_add_checked_fixture(tests, open_newest_program, close_program);
    tcase_add_test(tests, a_backend_follows_the_work_of_another);
    tcase_add_test(tests, threads_share_weights);
    return tests;
}
