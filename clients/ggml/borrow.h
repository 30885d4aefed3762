/* Running a node that Tenon lacks on ggml's own CPU backend, over copies of its operands. Such a
 * node arrives when it writes to one of the adapter's buffers, or over RPC, which asks nothing. */
#ifndef GGML_ADAPTER_BORROW_H
#define GGML_ADAPTER_BORROW_H

#include "interface/ggml.h"

#include <tenon/base.h>

/* Starts zeroed. */
typedef struct borrower {
    ggml_backend *cpu;
} borrower;

/* 0 threads leaves the count to ggml. */
tenon_status borrow_cpu(borrower *b, const ggml_tensor *node, uint32_t threads, tenon_error *error);
void borrower_release(borrower *b);

#endif
