/* What planning knows of one or more graphs before anything is decided: the nodes, whose storage
 * their operands are, and each device's answer to each. */
#ifndef HOST_SURVEY_H
#define HOST_SURVEY_H

#include "graph.h"
#include "lifetimes.h"
#include "selection.h"

/* Statuses that stay inside planning. Each asks for another round. */
enum {
    NEEDS_EXCLUSIVE_LOCK = INT32_MIN,
    NEEDS_SETTLING_LOCK,
    PLACE_AGAIN /* an offer was withdrawn or a home changed */
};

/* Where a lasting storage is. */
struct binding {
    tenon_buffer *buffer;
    uint64_t offset;
};

/* One for each distinct buffer and each transient storage. */
struct owner {
    struct lifetime life; /* in nodes */
    tenon_buffer *buffer;
    uint32_t index;
    uint32_t readers, writers;
    bool is_used;
    bool is_new;         /* no earlier plan has used its buffer */
    uint64_t new_copies; /* the devices that have been given a copy of it for this plan */
    uint64_t refusers;   /* the devices that have refused a segment which uses it */
};

/* A tensor as a claim table sees it: `memory` is its owner, and `offset` is in that. */
struct use {
    struct traced_operand traced; /* first, so a node's operand is its use */
    const tenon_tensor *tensor;
    uint64_t offset;    /* the tensor's, in its storage */
    struct place *home; /* for the steps of the round in hand */
    uint32_t round;
};

struct surveyed_node {
    tenon_node node; /* its operands are uses */
    const tenon_graph *graph;
    uint32_t index;        /* in that graph */
    uint32_t position;     /* among the survey's nodes */
    struct offer offers[]; /* by device */
};

struct survey {
    struct arena arena;
    tenon_context *context;
    tenon_error *error;
    struct surveyed_node **nodes; /* in the order that they will run */
    uint32_t node_count;
    struct owner *owners; /* of each graph, newest first */
    uint32_t owner_count;
    uint32_t round;              /* of planning, from 1 */
    struct lifetime *transients; /* in order of first use */
};

/* Null for an absent operand. */
static inline struct owner *owner_of(const tenon_operand *x) {
    return x ? x->memory : NULL;
}

static inline tenon_buffer *buffer_of(const tenon_operand *x) {
    return x ? owner_of(x)->buffer : NULL;
}

static inline struct use *use_of(const tenon_operand *x) {
    return (struct use *)x;
}

/* Fills a survey that has only its context and error. `bindings` is null, or has an entry for each
 * storage of the one graph. */
tenon_status survey_graphs(struct survey *survey, const tenon_graph *const *graphs, uint32_t count,
                           const struct binding *bindings);
/* Sets the owners' lives and `transients`, once the order of the nodes is final. */
void survey_lifetimes(struct survey *survey);

#endif
