/* The input of the graph target: a heading, and then steps, each a byte of its kind and a struct.
 *
 * Sizes, strides and offsets are indices into the heading's numbers, so that one mutation changes
 * a dimension in every tensor that has it, and the nodes stay valid. Tensors are numbered from 1 in
 * the order of their making, and 0 is null. Every index wraps round. */
#ifndef FUZZ_GRAPH_PROGRAM_H
#define FUZZ_GRAPH_PROGRAM_H

#include "fuzz.h"

enum { PROGRAM_NUMBERS = 12, PROGRAM_PARAMS_BYTES = 64 };

/* (base << shift) + nudge, in wrapping arithmetic. */
typedef struct program_number {
    int16_t base;
    uint8_t shift;
    int8_t nudge;
} program_number;

typedef struct program_heading {
    program_number numbers[PROGRAM_NUMBERS];
    uint8_t machine; /* 0 is the reference; others are varieties of the fakes, for planning only */
    uint8_t valid_length;
    uint8_t bound_tensor, bound_buffer, bound_offset; /* for a second run */
} program_heading;

enum { STEP_LASTING, STEP_TRANSIENT, STEP_VIEW, STEP_NODE, STEP_KINDS };
enum { STRIDES_DENSE, STRIDES_SWAPPED, STRIDES_PADDED, STRIDES_GIVEN, STRIDE_STYLES };
enum { FILL_ZEROS, FILL_INDICES, FILL_FLOATS, FILL_NOISE, FILL_KINDS };
enum { BUFFER_CONSTANT = 1, BUFFER_WRAPPED = 2, BUFFER_GROUPED = 4 };

/* Of the first three kinds. */
typedef struct tensor_step {
    uint8_t type;
    uint8_t shape[TENON_RANK];
    uint8_t style;
    uint8_t strides[TENON_RANK];
    uint8_t offset;
    uint8_t source; /* a view's tensor; or the buffer, numbered from 1, with 0 for a new one */
    uint8_t flags;  /* of a new buffer, as is `fill` */
    uint8_t fill;
} tensor_step;

/* A new tensor is numbered only if the node has no destination. */
typedef struct node_step {
    uint8_t op;
    uint8_t destination;
    uint8_t input_count;
    uint8_t inputs[TENON_MAX_INPUTS + 1];
    uint8_t params_size; /* 0 for none */
    uint8_t params[PROGRAM_PARAMS_BYTES - sizeof(uint32_t)];
} node_step;

#endif
