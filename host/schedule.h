/* What planning produces: steps whose operands have places. */
#ifndef HOST_SCHEDULE_H
#define HOST_SCHEDULE_H

#include "stream.h"
#include "survey.h"

/* Bytes that have one home: a buffer or a copy of one, a transient storage, or a temporary. */
struct region {
    struct lifetime life; /* in steps */
    struct space *space;
    tenon_buffer *buffer;
    bool is_original; /* the constant memory that the buffer wraps, wherever the buffer now is */

    bool is_live;
    bool is_inner; /* to a claim */
    bool escapes;  /* it is used outside one segment */
    int32_t last_writer;
    uint32_t readers, writers;
    struct mirror *mirrors;
};

/* An operand as a plugin gets it. Its memory and offset are set from the other fields. */
struct place {
    struct traced_operand traced; /* first, so a step's operand is its place */
    struct place *next;
    struct region *region;
    const struct storage *lasting; /* null in scratch memory */
    uint64_t offset;               /* in that storage, or in the region */
};

/* How a transfer is queued. */
enum route {
    ROUTE_PLAIN,
    ROUTE_PEER,   /* between two devices that have events */
    ROUTE_UPLOAD, /* weights, on their device's second queue */
};

struct step {
    /* A transfer has no device; it copies the span of its one input to its output. */
    const struct device *device;
    tenon_node node;
    tenon_bid bid;
    int32_t producers[TENON_MAX_INPUTS];
    struct step *next;

    /* A node. */
    uint32_t node_index, segment;
    uint32_t claim_length; /* as in tenon_segment */
    /* On the first step of a segment that its device took whole. */
    uint32_t prepared_steps;
    const tenon_node *const *prepared_nodes;
    void *prepared;

    /* A transfer. Uploads with no node between them are a wave, which starts while the nodes after
     * the wave before still run. */
    enum route route;
    bool is_first; /* of the run's hand-overs, or of its uploads to one device */
    bool starts_wave;
    uint32_t next_wave; /* the step that starts it, or 0 */
};

/* A step's input that is in a constant buffer, or in a copy of one. */
struct reading {
    struct reading *next;
    const struct step *step;
    uint32_t input;
    uint32_t owner; /* its index in the survey */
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
    struct reading *readings;  /* in no order */
    struct anchor *anchors;    /* by storage */
    struct space_needs *needs; /* by space */
    uint64_t thread_workspace_stride;
    int64_t longest_valid_length;
    uint64_t streamed; /* the devices that are sent weights in every run */
    bool is_pipeline;  /* it goes from one card to another */
    bool is_sketch;    /* no buffer has moved for it and no segment is prepared, so it cannot run */
};

static inline struct place *place_of(const tenon_operand *operand) {
    return (struct place *)operand;
}

/* Sets every operand's memory, offset and flags. Needs the storage lock. */
void schedule_bind(struct schedule *schedule, const tenon_stream *stream,
                   const struct binding *bindings);
/* Releases the segments that a device has prepared, or with null all, and makes it a sketch. None
 * of their work may still be queued. */
void schedule_unprepare(struct schedule *schedule, const struct device *device);
/* Likewise for all, and leaves it zeroed. */
void schedule_destroy(struct schedule *schedule);

#endif
