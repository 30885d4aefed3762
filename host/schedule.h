/* What planning produces: steps whose operands have places. */
#ifndef HOST_SCHEDULE_H
#define HOST_SCHEDULE_H

#include "graph.h"
#include "lifetimes.h"
#include "stream.h"

/* Where a lasting storage is. */
struct binding {
    tenon_buffer *buffer;
    uint64_t offset;
};

/* Bytes that have one home: a buffer, a transient storage, or a temporary copy. */
struct region {
    struct lifetime life; /* in steps */
    struct space *space;

    /* The rest is for planning only. */
    tenon_buffer *buffer;
    struct mirror *mirrors;
    int32_t last_writer;
    uint32_t readers, writers;
    bool is_live;
    bool escapes; /* it is used outside one segment */
};

/* An operand as a plugin gets it. Its memory and offset are set from the other fields. */
struct place {
    tenon_operand operand; /* first, so a step's operand is its place */
    struct place *next;
    struct region *region;
    const struct storage *lasting; /* null in scratch memory */
    uint64_t offset;               /* in that storage, or in the region */
};

struct step {
    /* A transfer has no device; it copies the span of its one input to its output. */
    const struct device *device;
    tenon_node node;
    tenon_bid bid;
    uint32_t segment;
    int32_t producers[TENON_MAX_INPUTS];
    /* On the first step of a segment that its device took whole. */
    uint32_t prepared_steps;
    const tenon_node *const *prepared_nodes;
    void *prepared;
};

/* What a lasting storage was when its places were last set; no space if no step uses it. */
struct anchor {
    const struct space *space;
    uint64_t version;
};

struct schedule {
    struct arena arena;
    struct step **steps;
    uint32_t step_count;
    struct place *places;
    struct anchor *anchors;    /* by storage */
    struct space_needs *needs; /* by space */
    uint64_t thread_workspace_stride;
    int64_t longest_valid_length;
};

static inline struct place *place_of(const tenon_operand *operand) {
    return (struct place *)operand;
}

/* planner.c. Call it without the storage lock. `bindings` has an entry for each storage. */
tenon_status schedule_create(struct schedule *schedule, tenon_stream *stream,
                             const tenon_graph *graph, const struct binding *bindings,
                             tenon_error *error);

/* schedule.c. None of its work may still be queued. Leaves it zeroed. */
void schedule_destroy(struct schedule *schedule);
/* Sets every operand's memory and offset. Needs the storage lock. */
void schedule_bind(struct schedule *schedule, const tenon_stream *stream,
                   const struct binding *bindings);

#endif
