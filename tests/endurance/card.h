/* What the card plugin's files share. */
#ifndef TESTS_ENDURANCE_CARD_H
#define TESTS_ENDURANCE_CARD_H

#include "cards.h"

#include <pthread.h>
#include <tenon/plugin_memory.h>

struct card {
    const struct card_model *model;
    pthread_mutex_t lock; /* guards the rest, and is held while queued work runs */
    struct queue *queues;
    uint64_t bytes_held;
};

/* Queued work. It starts an allocation, which is freed once it has run. */
struct task {
    struct task *next;
    tenon_status (*run)(struct task *task, tenon_error *error);
    void *owned; /* freed with it */
};

/* card_memory.c */
extern const tenon_memory_table card_memory_table;
/* The fault that is due, with its message, or TENON_OK. */
tenon_status card_fault(tenon_error *error);
tenon_status card_no_memory(tenon_error *error);
/* The host address behind a handle; the range must lie in an allocation of this card. */
char *card_resolve(const struct card *card, void *memory, uint64_t offset, uint64_t bytes);
/* Takes the task, which is null if there was no memory for it. With no queue it runs now. */
tenon_status card_submit(struct card *card, struct queue *queue, struct task *task,
                         tenon_error *error);
/* Runs the queue's work, or all the card's if it is null. */
void card_finish(struct card *card, struct queue *queue);

/* card_segments.c */
extern const tenon_segment_table card_segment_table;
/* A card has one workspace, so this moves the thread's into it. */
void card_merge_workspaces(tenon_bid *bid);
tenon_status card_run(void *device, const tenon_node *node, const tenon_launch *launch,
                      tenon_error *error);

#endif
