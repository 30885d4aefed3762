/* What each GPU plugin defines for the code in this folder, along with its structs gpu_device,
 * gpu_queue, step and recording. */
#ifndef GPU_BACKEND_H
#define GPU_BACKEND_H

#include "gpu/chains.h"
#include "gpu/nodes.h"
#include "gpu/program.h"
#include "gpu/sliding.h"
#include "runs/states.h"

#include <tenon/plugin.h>

typedef struct manner {
    double launch_nanoseconds, bytes_per_nanosecond, operations_per_nanosecond;
    bool fuses, records;
    bool launches_early; /* each node as soon as it is known, and not the segment at its end */
} manner;

manner manner_of(const struct gpu_device *device);
/* Its offset alone in an estimate. */
uint64_t start_of(const tenon_operand *x);

/* Calls to the driver stand between these two. The second returns `status`. */
tenon_status device_enter(const struct gpu_device *device, tenon_error *error);
tenon_status device_leave(const struct gpu_device *device, tenon_status status);

/* No other queue has had it. */
uint64_t queue_identity(const struct gpu_queue *queue);
/* For the work that is queued after this. */
tenon_status queue_set_valid_length(struct gpu_queue *queue, int64_t length, tenon_error *error);

/* Queues the program's steps, in batches so that they can be cancelled. */
tenon_status launch_steps(program *p, const tenon_launch *launch, tenon_error *error);

/* Steps that are ready to be queued again. After a failure, destroy what was made. */
struct recording;
tenon_status recording_create(program *p, struct recording **made, tenon_error *error);
tenon_status recording_launch(struct recording *it, const tenon_launch *launch, tenon_error *error);
/* Work that is running finishes first. */
void recording_destroy(struct gpu_device *device, struct recording *it);

/* Adds the products of one column with which the nodes start, and the nodes around them, as one
 * step. Returns how many it took, which may be none. */
uint32_t add_projections(program *p, const tenon_node *const *nodes, uint32_t count);
void add_chain(program *p, const chain *it);
void add_sliding_step(program *p, const sliding_step *it);
void add_recurrence(program *p, const state_trip *trip);
/* Whether add_product can fuse that sum. */
bool takes_addend(const tenon_node *product, fusion fused);
void add_product(program *p, const tenon_node *node, fusion fused);
void add_norm(program *p, const tenon_node *node, fusion fused);

void add_move(program *p, const tenon_node *node);
void add_elementwise(program *p, const tenon_node *node);
void add_softmax(program *p, const tenon_node *node);
void add_rope(program *p, const tenon_node *node);
void add_hadamard(program *p, const tenon_node *node);
void add_cumsum(program *p, const tenon_node *node);
void add_sinkhorn(program *p, const tenon_node *node);
void add_mix_rows(program *p, const tenon_node *node);
void add_argsort(program *p, const tenon_node *node);
void add_attention(program *p, const tenon_node *node);
void add_key_scores(program *p, const tenon_node *node);
void add_sparse_mask(program *p, const tenon_node *node);
void add_window(program *p, const tenon_node *node);

#endif
