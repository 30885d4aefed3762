/* The cards' memory and queues. A handle is not the address of the bytes. */
#include "card.h"
#include "faults.h"

#include <check.h>
#include <stdlib.h>

struct block {
    const struct card *card;
    uint64_t bytes;
    void *contents;
    bool is_import;
};

struct queue {
    struct queue *next;
    struct task *first, **end;
    tenon_status status;
    tenon_error error;
};

struct transfer {
    struct task task;
    char *to;
    const char *from; /* null fills */
    uint64_t bytes;
    uint8_t value;
    char kept[];
};

tenon_status card_fault(tenon_error *error) {
    tenon_status status = fault_at(CALLS);
    return status ? TENON_FAIL(error, status, CARD_FAULT) : TENON_OK;
}

tenon_status card_no_memory(tenon_error *error) {
    return TENON_FAIL(error, TENON_NO_MEMORY, "the card is out of memory");
}

char *card_resolve(const struct card *card, void *memory, uint64_t offset, uint64_t bytes) {
    if (!card->model->traits.memory_bytes) {
        return (char *)memory + offset;
    }
    const struct block *block = memory;
    if (!block || block->card != card || offset + bytes > block->bytes) {
        ck_abort_msg("the host gave a card memory that is not the card's");
        abort();
    }
    return (char *)block->contents + offset;
}

static char *range(void *card, const tenon_address *at, uint64_t bytes) {
    return card_resolve(card, at->memory, at->offset, bytes);
}

static tenon_status run_task(struct task *task, tenon_error *error) {
    tenon_status status = card_fault(error);
    status = status ? status : task->run(task, error);
    free(task->owned);
    free(task);
    return status;
}

static void empty(struct queue *queue) {
    while (queue->first) {
        struct task *task = queue->first;
        queue->first = task->next;
        tenon_error error = TENON_INIT(tenon_error);
        tenon_status status = run_task(task, &error);
        if (status && !queue->status) {
            queue->status = status;
            queue->error = error;
        }
    }
    queue->end = &queue->first;
}

void card_finish(struct card *card, struct queue *queue) {
    pthread_mutex_lock(&card->lock);
    for (struct queue *it = card->queues; it; it = it->next) {
        if (!queue || it == queue) {
            empty(it);
        }
    }
    pthread_mutex_unlock(&card->lock);
}

tenon_status card_submit(struct card *card, struct queue *queue, struct task *task,
                         tenon_error *error) {
    if (!task) {
        return card_no_memory(error);
    }
    if (!queue) {
        card_finish(card, NULL);
        return run_task(task, error);
    }
    pthread_mutex_lock(&card->lock);
    *queue->end = task;
    queue->end = &task->next;
    pthread_mutex_unlock(&card->lock);
    return TENON_OK;
}

static tenon_status allocate(void *device, uint64_t bytes, void **memory, tenon_error *error) {
    struct card *card = device;
    tenon_status status = card_fault(error);
    if (status != TENON_OK) {
        return status;
    }
    pthread_mutex_lock(&card->lock);
    uint64_t limit = card->model->true_memory_bytes;
    struct block *block =
        !limit || card->bytes_held + bytes <= limit ? malloc(sizeof *block) : NULL;
    void *contents;
    if (block && posix_memalign(&contents, 64, bytes) == 0) {
        *block = (struct block){card, bytes, memset(contents, 0xff, bytes), false}; /* NaNs */
        card->bytes_held += bytes;
        *memory = block;
    } else {
        free(block);
        status = card_no_memory(error);
    }
    pthread_mutex_unlock(&card->lock);
    return status;
}

static void *import(void *device, const void *address, uint64_t bytes) {
    const struct card *card = device;
    struct block *block = card->model->imports && !card_fault(NULL) ? malloc(sizeof *block) : NULL;
    if (block) {
        *block = (struct block){card, bytes, (void *)address, true};
    }
    return block;
}

static void release(void *device, void *memory) {
    struct card *card = device;
    struct block *block = memory;
    card_finish(card, NULL);
    if (!block->is_import) {
        pthread_mutex_lock(&card->lock);
        card->bytes_held -= block->bytes;
        pthread_mutex_unlock(&card->lock);
        free(block->contents);
    }
    free(block);
}

static tenon_status create_queue(void *device, void **handle, tenon_error *error) {
    struct card *card = device;
    tenon_status status = card_fault(error);
    struct queue *queue = status ? NULL : calloc(1, sizeof *queue);
    if (!queue) {
        return status ? status : card_no_memory(error);
    }
    queue->end = &queue->first;
    pthread_mutex_lock(&card->lock);
    queue->next = card->queues;
    *handle = card->queues = queue;
    pthread_mutex_unlock(&card->lock);
    return TENON_OK;
}

static void destroy_queue(void *device, void *handle) {
    struct card *card = device;
    pthread_mutex_lock(&card->lock);
    struct queue **link = &card->queues;
    while (*link != handle) {
        link = &(*link)->next;
    }
    *link = (*link)->next;
    pthread_mutex_unlock(&card->lock);
    free(handle);
}

static tenon_status wait_for(void *device, void *handle, tenon_error *error) {
    struct queue *queue = handle;
    card_finish(device, queue);
    tenon_status status = queue->status;
    queue->status = TENON_OK;
    return status ? TENON_FAIL(error, status, "%s", queue->error.message) : card_fault(error);
}

static tenon_status run_transfer(struct task *task, tenon_error *error) {
    (void)error;
    const struct transfer *it = (const struct transfer *)task;
    it->from ? memcpy(it->to, it->from, it->bytes) : memset(it->to, it->value, it->bytes);
    return TENON_OK;
}

static tenon_status submit_transfer(void *card, void *queue, struct transfer wanted,
                                    bool keeps_source, tenon_error *error) {
    tenon_status status = card_fault(error);
    if (status != TENON_OK) {
        return status;
    }
    struct transfer *transfer = malloc(sizeof *transfer + (keeps_source ? wanted.bytes : 0));
    if (transfer) {
        *transfer = wanted;
        transfer->task.run = run_transfer;
        if (keeps_source) {
            transfer->from = memcpy(transfer->kept, wanted.from, wanted.bytes);
        }
    }
    return card_submit(card, queue, (struct task *)transfer, error);
}

static tenon_status write_bytes(void *card, void *queue, const tenon_address *to, const void *from,
                                uint64_t bytes, tenon_error *error) {
    struct transfer wanted = {.to = range(card, to, bytes), .from = from, .bytes = bytes};
    return submit_transfer(card, queue, wanted, true, error);
}

static tenon_status read_bytes(void *card, void *queue, void *to, const tenon_address *from,
                               uint64_t bytes, tenon_error *error) {
    struct transfer wanted = {.to = to, .from = range(card, from, bytes), .bytes = bytes};
    tenon_status status = submit_transfer(card, queue, wanted, false, error);
    card_finish(card, queue);
    return status;
}

static tenon_status fill(void *card, void *queue, const tenon_address *to, uint8_t value,
                         uint64_t bytes, tenon_error *error) {
    struct transfer wanted = {.to = range(card, to, bytes), .value = value, .bytes = bytes};
    return submit_transfer(card, queue, wanted, false, error);
}

static tenon_status copy(void *card, void *queue, const tenon_address *to,
                         const tenon_address *from, uint64_t bytes, tenon_error *error) {
    struct transfer wanted = {
        .to = range(card, to, bytes), .from = range(card, from, bytes), .bytes = bytes};
    return submit_transfer(card, queue, wanted, false, error);
}

static tenon_status copy_from_peer(void *device, void *queue, const tenon_address *to, void *peer,
                                   const tenon_address *from, uint64_t bytes, tenon_error *error) {
    const struct card *card = device;
    return card->model->has_peers
               ? write_bytes(device, queue, to, range(peer, from, bytes), bytes, error)
               : TENON_UNSUPPORTED;
}

static const void *host_address(void *device, void *memory) {
    const struct card *card = device;
    return card->model->is_visible ? card_resolve(card, memory, 0, 0) : NULL;
}

const tenon_memory_table card_memory_table = {sizeof card_memory_table,
                                              .allocate = allocate,
                                              .release = release,
                                              .create_queue = create_queue,
                                              .destroy_queue = destroy_queue,
                                              .wait = wait_for,
                                              .write = write_bytes,
                                              .read = read_bytes,
                                              .fill = fill,
                                              .copy = copy,
                                              .copy_from_peer = copy_from_peer,
                                              .host_address = host_address,
                                              .import = import};
