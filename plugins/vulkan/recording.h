/* Turning a program into command buffers, each short enough for any driver's watchdog. */
#ifndef VULKAN_RECORDING_H
#define VULKAN_RECORDING_H

#include "program.h"
#include "queue.h"

/* How much of a program has been recorded. It is done when `step` is the count. */
typedef struct program_cursor {
    size_t step;
    uint32_t workgroup;
} program_cursor;

/* Records the next batch into begun commands, and moves the cursor past it. */
tenon_status record_batch(const vulkan_queue *queue, VkCommandBuffer commands, const program *p,
                          program_cursor *cursor, tenon_error *error);

#endif
