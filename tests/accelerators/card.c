/* Cards whose queues are threads, and whose work takes the time that they bid. The arithmetic is
 * that of the plugin which card.inner names. The other options:
 *
 *   cards    how many there are                 columns  the fewest that it takes; 1 by default
 *   column   nanoseconds for each of a node's   link     bytes for each microsecond
 *   events   0 for no event table               lose     the run of a node, from 1, that loses it
 *   clock    1 to print on closing how long an infinitely fast host would have waited
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <tenon/plugin_events.h>
#include <time.h>

typedef struct card card;

/* A place in a queue's work. Queues are never freed before their card, so it stays valid. */
typedef struct mark {
    struct queue *queue;
    uint64_t position;
    uint64_t time; /* by the ideal clock, which the machine's load cannot change */
} mark;

typedef struct task {
    struct task *next;
    uint64_t nanoseconds;
    mark after;
    void *to; /* for a copy or a fill */
    const void *from;
    uint64_t bytes;
    uint8_t value;
    tenon_node node; /* if it has an op */
    tenon_operand operands[TENON_MAX_INPUTS + 1];
    const tenon_operand *inputs[TENON_MAX_INPUTS];
    int64_t valid_length;
    char held[]; /* what a write was given */
} task;

typedef struct queue {
    card *card;
    struct queue *next;
    pthread_t thread;
    task *first, **last;
    uint64_t added, done, end_time;
    bool is_closing;
    tenon_status status;
    tenon_error error;
} queue;

struct card {
    void *library, *device;
    const tenon_plugin *inner;
    uint64_t columns, column_nanoseconds, link, events, lose, prints_clock;
    _Atomic uint64_t runs;
    queue *queues;
};

/* One for all cards, since a queue may follow another card's. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static atomic_bool was_lost;
static uint64_t host_time;

static bool is_lost(const card *it) {
    return it->lose && it->runs >= it->lose;
}

static void reach(mark place) {
    pthread_mutex_lock(&lock);
    while (place.queue && place.queue->done < place.position) {
        pthread_cond_wait(&changed, &lock);
    }
    pthread_mutex_unlock(&lock);
}

static uint64_t later(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static void make_host_wait(mark place) {
    reach(place);
    pthread_mutex_lock(&lock);
    host_time = later(host_time, place.time);
    pthread_mutex_unlock(&lock);
}

static mark end_of(queue *q) {
    pthread_mutex_lock(&lock);
    mark place = {q, q->added, q->end_time};
    pthread_mutex_unlock(&lock);
    return place;
}

static void finish_all(card *it) {
    pthread_mutex_lock(&lock);
    queue *first = it->queues;
    pthread_mutex_unlock(&lock);
    for (queue *q = first; q; q = q->next) {
        make_host_wait(end_of(q));
    }
}

static tenon_status compute(const card *it, const task *t, tenon_error *error) {
    tenon_bid bid = TENON_INIT(tenon_bid);
    it->inner->query(it->device, &t->node, &bid);
    uint64_t shared = bid.workspace_bytes / 64 * 64 + 64,
             own = bid.thread_workspace_bytes / 64 * 64 + 64;
    char *workspace = aligned_alloc(64, shared + own);
    if (!workspace) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
    }
    tenon_launch launch = {sizeof launch,
                           1,
                           t->valid_length,
                           .workspace = workspace,
                           .thread_workspace = workspace + shared,
                           own};
    tenon_status status = it->inner->run(it->device, &t->node, &launch, error);
    free(workspace);
    return status;
}

static void perform(queue *q, const task *t) {
    reach(t->after);
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    uint64_t nanoseconds = (uint64_t)end.tv_nsec + t->nanoseconds;
    end = (struct timespec){end.tv_sec + (time_t)(nanoseconds / 1000000000),
                            (long)(nanoseconds % 1000000000)};
    if (t->node.op && !q->status) {
        q->status = compute(q->card, t, &q->error);
    } else if (t->from) {
        memcpy(t->to, t->from, t->bytes);
    } else if (t->to) {
        memset(t->to, t->value, t->bytes);
    }
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
}

static void *serve(void *argument) {
    queue *q = argument;
    pthread_mutex_lock(&lock);
    while (q->first || !q->is_closing) {
        task *t = q->first;
        if (!t) {
            pthread_cond_wait(&changed, &lock);
            continue;
        }
        q->first = t->next;
        q->last = t->next ? q->last : &q->first;
        pthread_mutex_unlock(&lock);
        perform(q, t);
        free(t);
        pthread_mutex_lock(&lock);
        q->done++;
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* Takes the task, which is null if there was no memory for it. */
static tenon_status submit(card *it, queue *q, task *t, tenon_error *error) {
    if (!t || is_lost(it)) {
        free(t);
        return TENON_FAIL(error, t ? TENON_DEVICE_FAILED : TENON_NO_MEMORY,
                          "the card is lost, or full");
    }
    if (!q) {
        finish_all(it);
        perform(&(queue){.card = it}, t);
        free(t);
        return TENON_OK;
    }
    pthread_mutex_lock(&lock);
    *q->last = t;
    q->last = &t->next;
    q->added++;
    q->end_time = later(later(q->end_time, host_time), t->after.time) + t->nanoseconds;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return TENON_OK;
}

static task *new_task(task given, uint64_t held_bytes) {
    task *t = malloc(sizeof *t + held_bytes);
    if (t) {
        *t = given;
        t->from = held_bytes ? memcpy(t->held, given.from, held_bytes) : given.from;
    }
    return t;
}

static char *resolve(const tenon_address *address) {
    return (char *)address->memory + address->offset;
}

static task over_link(const card *it, void *to, const void *from, uint64_t bytes) {
    return (task){.nanoseconds = bytes * 1000 / it->link, .to = to, from, bytes};
}

static tenon_status allocate(void *it, uint64_t bytes, void **memory, tenon_error *error) {
    (void)it;
    *memory = aligned_alloc(64, bytes / 64 * 64 + 64);
    return *memory ? TENON_OK : TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
}

static void release(void *it, void *memory) {
    finish_all(it);
    free(memory);
}

static tenon_status create_queue(void *opened, void **made, tenon_error *error) {
    card *it = opened;
    queue *q = calloc(1, sizeof *q);
    if (q) {
        *q = (queue){it, .last = &q->first};
    }
    if (!q || pthread_create(&q->thread, NULL, serve, q) != 0) {
        free(q);
        return TENON_FAIL(error, TENON_NO_MEMORY, "there is no thread for a queue");
    }
    pthread_mutex_lock(&lock);
    q->next = it->queues;
    *made = it->queues = q;
    pthread_mutex_unlock(&lock);
    return TENON_OK;
}

static void destroy_queue(void *it, void *given) {
    (void)it;
    queue *q = given;
    pthread_mutex_lock(&lock);
    q->is_closing = true;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    pthread_join(q->thread, NULL);
}

static tenon_status wait_for(void *it, void *given, tenon_error *error) {
    (void)it;
    queue *q = given;
    make_host_wait(end_of(q));
    tenon_status status = q->status;
    q->status = TENON_OK;
    return status ? TENON_FAIL(error, status, "%s", q->error.message) : TENON_OK;
}

static tenon_status write_bytes(void *it, void *q, const tenon_address *to, const void *from,
                                uint64_t bytes, tenon_error *error) {
    return submit(it, q, new_task(over_link(it, resolve(to), from, bytes), bytes), error);
}

static tenon_status read_bytes(void *it, void *q, void *to, const tenon_address *from,
                               uint64_t bytes, tenon_error *error) {
    tenon_status status =
        submit(it, q, new_task(over_link(it, to, resolve(from), bytes), 0), error);
    if (q) {
        make_host_wait(end_of(q));
    }
    return status;
}

static tenon_status fill(void *it, void *q, const tenon_address *to, uint8_t value, uint64_t bytes,
                         tenon_error *error) {
    return submit(it, q, new_task((task){.to = resolve(to), NULL, bytes, value}, 0), error);
}

static tenon_status copy(void *it, void *q, const tenon_address *to, const tenon_address *from,
                         uint64_t bytes, tenon_error *error) {
    return submit(it, q, new_task((task){.to = resolve(to), resolve(from), bytes}, 0), error);
}

static tenon_status create_event(void *it, void **event, tenon_error *error) {
    (void)it;
    *event = calloc(1, sizeof(mark));
    return *event ? TENON_OK : TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
}

static void destroy_event(void *it, void *event) {
    (void)it;
    free(event);
}

static tenon_status record(void *it, void *q, void *event, tenon_error *error) {
    (void)it, (void)error;
    *(mark *)event = end_of(q);
    return TENON_OK;
}

static tenon_status follow(void *it, void *q, void *event, tenon_error *error) {
    return submit(it, q, new_task((task){.after = *(mark *)event}, 0), error);
}

static tenon_status finish(void *it, void *event, tenon_error *error) {
    (void)it, (void)error;
    make_host_wait(*(mark *)event);
    return TENON_OK;
}

static tenon_status copy_from_peer(void *it, void *q, const tenon_address *to, void *peer,
                                   const tenon_address *from, uint64_t bytes, tenon_error *error) {
    (void)peer;
    return submit(it, q, new_task(over_link(it, resolve(to), resolve(from), bytes), 0), error);
}

static bool is_product(const tenon_node *node) {
    return node->op == TENON_OP_MATMUL || node->op == TENON_OP_ATTENTION;
}

static uint64_t time_of(const card *it, const tenon_node *node) {
    return is_product(node) ? it->column_nanoseconds * (uint64_t)node->output->shape[1] : 0;
}

static const char *query(void *opened, const tenon_node *node, tenon_bid *bid) {
    const card *it = opened;
    tenon_bid inner = TENON_INIT(tenon_bid);
    bid->nanoseconds = time_of(it, node);
    return (uint64_t)(is_product(node) ? node->output->shape[1] : tenon_rows(node->output)) <
                   it->columns
               ? "it takes only prompts"
               : it->inner->query(it->device, node, &inner);
}

static tenon_status run(void *opened, const tenon_node *node, const tenon_launch *launch,
                        tenon_error *error) {
    card *it = opened;
    it->runs++;
    was_lost |= is_lost(it);
    task *t = new_task((task){.nanoseconds = time_of(it, node),
                              .node = *node,
                              .valid_length = launch->valid_length},
                       0);
    if (t) {
        for (uint32_t i = 0; i < node->input_count; i++) {
            t->inputs[i] = node->inputs[i]
                               ? memcpy(&t->operands[i], node->inputs[i], sizeof *t->operands)
                               : NULL;
        }
        t->operands[TENON_MAX_INPUTS] = *node->output;
        t->node.inputs = t->inputs;
        t->node.output = &t->operands[TENON_MAX_INPUTS];
    }
    return submit(it, launch->queue, t, error);
}

static uint64_t number(const tenon_host *host, const char *key, uint64_t usual) {
    const char *text = host->option(host, key);
    return text ? strtoull(text, NULL, 10) : usual;
}

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_ACCELERATOR;
    info->device_limit = 8;
}

static tenon_status open_card(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                              void **opened, tenon_error *error) {
    const char *path = host->option(host, "inner");
    void *library = path && index < number(host, "cards", 1) ? dlopen(path, RTLD_NOW) : NULL;
    card *it = library ? malloc(sizeof *it) : NULL;
    if (!it) {
        return TENON_FAIL(error, TENON_NOT_FOUND, "there is no such card, or no card.inner");
    }
    tenon_plugin_entry_function *entry;
    *(void **)&entry = dlsym(library, "tenon_plugin_entry");
    *it = (card){library,
                 .inner = entry(TENON_ABI_VERSION, host),
                 number(host, "columns", 1),
                 number(host, "column", 0),
                 number(host, "link", 8000),
                 number(host, "events", 1),
                 .lose = number(host, "lose", 0) * !was_lost,
                 number(host, "clock", 0)};
    traits->memory_bytes = UINT64_C(4) << 30;
    traits->link_bytes_per_second = it->link * 1000000;
    traits->switch_nanoseconds = 100;
    traits->tunables = "column=600000,600000,100000,900000";
    *opened = it;
    return it->inner->open(host, 0, &TENON_INIT(tenon_device_traits), &it->device, error);
}

static void close_card(void *opened) {
    card *it = opened;
    for (queue *q; (q = it->queues); free(q)) {
        it->queues = q->next;
    }
    if (it->prints_clock) {
        fprintf(stderr, "waited %" PRIu64 " ns\n", host_time);
    }
    it->inner->close(it->device);
    dlclose(it->library);
    free(it);
}

static const void *extension(void *opened, const char *name) {
    static const tenon_memory_table memory = {sizeof memory, allocate,    release,     create_queue,
                                              destroy_queue, wait_for,    write_bytes, read_bytes,
                                              fill,          .copy = copy};
    static const tenon_event_table events = {sizeof events, create_event, destroy_event, record,
                                             follow,        finish,       copy_from_peer};
    if (strcmp(name, TENON_EXTENSION_EVENTS) == 0 && ((card *)opened)->events) {
        return &events;
    }
    return strcmp(name, TENON_EXTENSION_MEMORY) == 0 ? &memory : NULL;
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    (void)abi_version, (void)host;
    static const tenon_plugin table = {sizeof table, TENON_ABI_VERSION, describe,
                                       open_card,    close_card,        query,
                                       run,          extension,         .params_minor = 1};
    return &table;
}
