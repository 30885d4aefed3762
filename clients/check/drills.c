#include "drills.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

/* One case twice over: other inputs and the same weights, in other buffers, on another stream. */
typedef struct side {
    const check_data *data;
    check_execution *run;
} side;

/* Ends the drill if a call fails. */
#define STEP(call)                                                                                 \
    do {                                                                                           \
        if ((call) != TENON_OK) {                                                                  \
            return BROKEN;                                                                         \
        }                                                                                          \
    } while (0)

static bool is_variable(const check_execution *run, int t) {
    return run->buffers[t] && run->c->tensors[t].role != WEIGHT;
}

/* Queues a run. Unless `buffers` is null, they take the places of all but the weights. */
static tenon_status start_run(side it, tenon_buffer *const *buffers) {
    tenon_binding bindings[TENSOR_LIMIT];
    const tenon_binding *list[TENSOR_LIMIT];
    tenon_run_config config = {sizeof config, .valid_length = it.run->c->valid_length,
                               .bindings = list};
    for (int t = 1; buffers && t <= it.run->c->tensor_count; t++) {
        if (is_variable(it.run, t)) {
            bindings[t] = (tenon_binding){sizeof *bindings, it.run->tensors[t], buffers[t],
                                          it.run->images[t].layout.offset};
            list[config.binding_count++] = &bindings[t];
        }
    }
    return tenon_plan_run(it.run->plan, &config, it.data->why);
}

static tenon_status wait_for(side it) {
    return tenon_stream_wait(it.run->stream, it.data->why);
}

static tenon_status reset(side it) {
    return check_execution_reset(it.run, it.data->why);
}

/* Queues a write of `source`'s images to the buffers of `target`, from memory that is then spoilt.
 */
static tenon_status queue_images(tenon_stream *stream, side target, side source, bool results_too) {
    tenon_status status = TENON_OK;
    for (int t = 1; t <= target.run->c->tensor_count && !status; t++) {
        const check_image *image = &source.data->before[t];
        if (is_variable(target.run, t) && (results_too || !check_is_result(target.run->c, t))) {
            void *bytes = malloc(image->bytes);
            if (!bytes) {
                return TENON_FAIL(target.data->why, TENON_NO_MEMORY, "out of memory");
            }
            status = tenon_stream_write(stream, target.run->buffers[t], 0,
                                        memcpy(bytes, image->layout.memory, image->bytes),
                                        image->bytes, target.data->why);
            memset(bytes, 0, image->bytes);
            __asm__ volatile("" : : "r"(bytes) : "memory"); /* or the compiler drops that */
            free(bytes);
        }
    }
    return status;
}

enum { WRITES, FILLS, COPIES, QUEUED_WRITES, QUEUED_COPIES, TRANSFER_KINDS };

/* Changes a random range of the buffer and of its mirror, which has as many bytes again. */
static tenon_status transfer(side it, tenon_buffer *buffer, uint8_t *mirror, int kind,
                             uint64_t *random) {
    uint64_t all = tenon_buffer_bytes(buffer), bytes = 1 + check_random(random) % (all / 2);
    uint64_t ends[2] = {check_random(random) % (all / 2 - bytes + 1),
                        all - bytes - check_random(random) % (all / 2 - bytes + 1)};
    uint64_t to = ends[*random % 2], from = ends[1 - *random % 2];
    tenon_error *why = it.data->why;
    if (kind == FILLS) {
        uint8_t value = (uint8_t)check_random(random);
        memset(mirror + to, value, bytes);
        return tenon_buffer_fill(buffer, to, value, bytes, why);
    }
    if (kind == COPIES || kind == QUEUED_COPIES) {
        memcpy(mirror + to, mirror + from, bytes);
        return kind == COPIES
                   ? tenon_buffer_copy(buffer, to, buffer, from, bytes, why)
                   : tenon_stream_copy(it.run->stream, buffer, to, buffer, from, bytes, why);
    }
    for (uint64_t i = 0; i < bytes; i++) {
        mirror[to + i] = mirror[all + i] = (uint8_t)check_random(random);
    }
    return kind == WRITES
               ? tenon_buffer_write(buffer, to, mirror + all, bytes, why)
               : tenon_stream_write(it.run->stream, buffer, to, mirror + all, bytes, why);
}

static check_verdict transfer_and_compare(side it, tenon_buffer *buffer, uint8_t *mirror) {
    static const char *const names[TRANSFER_KINDS] = {"write", "fill", "copy", "queued write",
                                                      "queued copy"};
    uint64_t all = tenon_buffer_bytes(buffer), random = it.data->seed;
    STEP(tenon_buffer_read(buffer, 0, mirror, all, it.data->why));
    for (int round = 0; round < 3 * TRANSFER_KINDS; round++) {
        uint64_t skipped = (uint64_t)round % 2; /* so that reads start at odd places too */
        STEP(transfer(it, buffer, mirror, round % TRANSFER_KINDS, &random));
        STEP(wait_for(it));
        STEP(tenon_buffer_read(buffer, skipped, mirror + all, all - skipped, it.data->why));
        if (memcmp(mirror + skipped, mirror + all, all - skipped) != 0) {
            return TENON_FAIL(it.data->why, WRONG, "the bytes are wrong after a %s",
                              names[round % TRANSFER_KINDS]);
        }
    }
    return PASSED;
}

static check_verdict transfers(side own, side other) {
    const check_case *c = own.run->c;
    tenon_buffer *buffer = own.run->buffers[c->nodes[c->node_count - 1].output];
    uint8_t *mirror = calloc(2, tenon_buffer_bytes(buffer));
    check_verdict verdict = mirror ? transfer_and_compare(own, buffer, mirror)
                                   : TENON_FAIL(other.data->why, BROKEN, "out of memory");
    free(mirror);
    return verdict;
}

static check_verdict order_in_a_queue(side own, side other) {
    STEP(queue_images(own.run->stream, own, other, true));
    STEP(start_run(own, NULL));
    STEP(queue_images(own.run->stream, own, own, false));
    STEP(wait_for(own));
    return check_judge(other.data, own.run, false);
}

static check_verdict read_without_a_queue(side own, side other) {
    (void)other;
    STEP(reset(own));
    STEP(start_run(own, NULL));
    check_verdict verdict = check_judge(own.data, own.run, true);
    return verdict == PASSED && wait_for(own) != TENON_OK ? BROKEN : verdict;
}

/* Once it has waited, the other stream may overwrite the inputs. */
static check_verdict waiting(side own, side other) {
    STEP(reset(own));
    STEP(start_run(own, NULL));
    STEP(wait_for(own));
    STEP(queue_images(other.run->stream, own, other, false));
    STEP(wait_for(other));
    return check_judge(own.data, own.run, false);
}

/* Twice, since a device may record the second run. Then back. */
static check_verdict rebinding(side own, side other) {
    check_verdict verdict = PASSED;
    for (int round = 0; round < 3 && verdict == PASSED; round++) {
        side target = round < 2 ? other : own;
        STEP(reset(target));
        STEP(start_run(own, target.run->buffers));
        STEP(wait_for(own));
        verdict = check_judge(target.data, target.run, true);
    }
    return verdict;
}

/* Results in the program's own memory get there by a queued read. A device that cannot run the case
 * so is not at fault. */
static check_verdict read_in_a_queue(side own, side other) {
    (void)other;
    check_execution shown = *own.run;
    void *memory[TENSOR_LIMIT] = {0};
    tenon_status status = reset(own);
    for (int t = 1; t <= shown.c->tensor_count; t++) {
        const check_image *image = &own.data->before[t];
        if (check_is_result(shown.c, t)) {
            memory[t] = malloc(image->bytes);
            shown.buffers[t] = NULL;
            tenon_buffer_config config = {
                sizeof config, .bytes = image->bytes,
                .memory = memory[t] ? memcpy(memory[t], image->layout.memory, image->bytes) : NULL};
            status = status ? status
                            : tenon_buffer_create(shown.context, &config, &shown.buffers[t],
                                                  own.data->why);
        }
    }
    status = status ? status : start_run(own, shown.buffers);
    status = status ? status : wait_for(own);
    check_verdict verdict = status == TENON_UNSUPPORTED ? PASSED
                            : status                    ? BROKEN
                                                        : check_judge(own.data, &shown, false);
    status = start_run((side){&(check_data){.why = NULL}, own.run},
                       NULL); /* so that the plan lets go of them */
    status = status ? status : tenon_stream_wait(own.run->stream, NULL);
    for (int t = 1; t < TENSOR_LIMIT; t++) {
        if (shown.buffers[t] != own.run->buffers[t]) {
            tenon_buffer_destroy(shown.buffers[t]);
        }
        free(memory[t]);
    }
    return verdict == PASSED && status ? TENON_FAIL(own.data->why, BROKEN, "the next run failed")
                                       : verdict;
}

typedef struct racer {
    check_data data; /* with a message of its own */
    check_execution *run;
    tenon_error why;
    check_verdict verdict;
} racer;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* For long enough that two threads on one core are switched within a run, if the case is large. */
static void *race(void *argument) {
    racer *it = argument;
    const check_case *c = it->run->c;
    bool is_large = it->data.before[c->nodes->inputs[0]].bytes > 1 << 16;
    double end = seconds_now() + (is_large ? 0.05 : 0);
    for (int round = 0; it->verdict == PASSED && (round < 3 || seconds_now() < end); round++) {
        it->verdict = check_execute(it->run, 0, &it->why) == TENON_OK
                          ? check_judge(&it->data, it->run, false)
                          : BROKEN;
    }
    return NULL;
}

static check_verdict two_streams(side own, side other) {
    STEP(reset(own));
    STEP(reset(other));
    STEP(start_run(own, NULL));
    STEP(start_run(other, NULL));
    STEP(wait_for(own));
    STEP(wait_for(other));
    check_verdict verdict = check_judge(own.data, own.run, true);
    return verdict == PASSED ? check_judge(other.data, other.run, true) : verdict;
}

static check_verdict two_threads(side own, side other) {
    racer racers[2] = {{*own.data, own.run, TENON_INIT(tenon_error), PASSED},
                       {*other.data, other.run, TENON_INIT(tenon_error), PASSED}};
    racers[0].data.why = &racers[0].why;
    racers[1].data.why = &racers[1].why;
    pthread_t thread;
    if (pthread_create(&thread, NULL, race, &racers[1]) != 0) {
        return TENON_FAIL(own.data->why, BROKEN, "cannot start a thread");
    }
    race(&racers[0]);
    pthread_join(thread, NULL);
    const racer *worse = &racers[racers[0].verdict == PASSED];
    return TENON_FAIL(own.data->why, worse->verdict, "%s", worse->why.message);
}

/* The second run's bindings drop the last hold on the inputs of the first, which is still queued.
 * This spends the other side. */
static check_verdict release_in_use(side own, side other) {
    STEP(reset(own));
    STEP(reset(other));
    STEP(start_run(own, other.run->buffers));
    tenon_plan_destroy(other.run->plan);
    tenon_graph_destroy(other.run->graph);
    other.run->plan = NULL;
    other.run->graph = NULL;
    for (int t = 1; t <= own.run->c->tensor_count; t++) {
        if (is_variable(other.run, t) && !check_is_result(own.run->c, t)) {
            tenon_buffer_destroy(other.run->buffers[t]);
            other.run->buffers[t] = NULL;
        }
    }
    STEP(start_run(own, NULL));
    STEP(wait_for(own));
    return check_judge(other.data, other.run, false);
}

static check_verdict run_drills(side own, side other) {
    static const struct {
        check_verdict (*drill)(side own, side other);
        bool goes_both_ways;
        const char *rule;
    } drills[] = {
        {transfers, false, "a transfer changes its own bytes and no others"},
        {order_in_a_queue, false,
         "a queue keeps its order, and a write has its bytes when it returns"},
        {read_without_a_queue, false, "a call with a null queue follows all queued work"},
        {waiting, true, "a wait finishes the queue's work"},
        {rebinding, false, "a segment follows its operands when they move"},
        {two_streams, false, "streams share no state"},
        {two_threads, false, "streams run from several threads at once"},
        {read_in_a_queue, false, "a queued read follows the queue's work"},
        {release_in_use, false, "released memory lasts until the work that uses it is done"},
    };
    for (size_t i = 0; i < COUNT(drills); i++) {
        check_verdict verdict = drills[i].drill(own, other);
        verdict =
            verdict == PASSED && drills[i].goes_both_ways ? drills[i].drill(other, own) : verdict;
        if (verdict != PASSED) {
            return TENON_FAIL(own.data->why, BROKEN, "against the rule that %s: %s", drills[i].rule,
                              own.data->why->message);
        }
    }
    return PASSED;
}

check_verdict check_drill(const check_data *data, check_execution *run,
                          const check_device *device) {
    check_data other_data = {data->reference, data->c, data->seed, .variant = 1, .why = data->why};
    check_execution other = {0};
    tenon_status status = check_data_make(&other_data);
    status = status ? status
                    : check_execution_begin(&other, device, data->c, other_data.before, data->why);
    check_verdict verdict =
        status ? BROKEN : run_drills((side){data, run}, (side){&other_data, &other});
    tenon_stream_wait(run->stream, NULL); /* after a failure it may still use the other's buffers */
    check_execution_end(&other);
    check_data_free(&other_data);
    return verdict;
}
