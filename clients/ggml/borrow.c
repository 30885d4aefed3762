#include "borrow.h"

#include "exec/ledger.h"
#include "storage.h"
#include "translate/translate.h"

#include <stdlib.h>

enum { OPERANDS = GGML_SOURCES + 1, CONTEXT_BYTES = 32 << 10 };

/* Operands that start at one address share a copy, as an op in place expects. */
typedef struct host_copy {
    const ggml_tensor *longest;
    size_t bytes;
    char *values, *before;
} host_copy;

typedef struct loan {
    const ggml_tensor *operands[OPERANDS]; /* the sources, and then the node */
    host_copy *copy_of[OPERANDS];
    host_copy copies[OPERANDS];
    size_t copy_count;
} loan;

static host_copy *share_copy(loan *l, const ggml_tensor *x) {
    host_copy *copy = l->copies;
    while (copy->longest && (root_of(copy->longest)->buffer != root_of(x)->buffer ||
                             copy->longest->data != x->data)) {
        copy++;
    }
    l->copy_count += !copy->longest;
    if (ggml.tensor_bytes(x) >= copy->bytes) {
        *copy = (host_copy){.longest = x, .bytes = ggml.tensor_bytes(x)};
    }
    return copy;
}

static tenon_status copy_operands(loan *l, tenon_error *error) {
    for (size_t i = 0; i < OPERANDS; i++) {
        const ggml_tensor *x = l->operands[i];
        tenon_status status = x ? check_place(x, error) : TENON_OK;
        if (status != TENON_OK) {
            return status;
        }
        l->copy_of[i] = x ? share_copy(l, x) : NULL;
    }
    for (host_copy *copy = l->copies; copy < l->copies + l->copy_count; copy++) {
        copy->values = malloc(2 * copy->bytes + 1);
        if (!copy->values) {
            return TENON_FAIL(error, TENON_NO_MEMORY, "out of host memory");
        }
        copy->before = copy->values + copy->bytes;
        if (copy->bytes && !storage_read(copy->longest, copy->before, 0, copy->bytes)) {
            return TENON_FAIL(error, TENON_NO_MEMORY, "cannot read \"%s\"", copy->longest->name);
        }
        memcpy(copy->values, copy->before, copy->bytes);
    }
    return TENON_OK;
}

static bool run_on_copies(const loan *l, ggml_backend *cpu, ggml_context *context) {
    ggml_tensor *twins[OPERANDS] = {0};
    for (size_t i = 0; i < OPERANDS; i++) {
        if (l->operands[i]) {
            twins[i] = ggml.new_vector(context, TENON_TYPE_F32, 1);
            memcpy(twins[i], l->operands[i], offsetof(ggml_tensor, sources));
            twins[i]->buffer = NULL;
            twins[i]->data = l->copy_of[i]->values;
        }
    }
    ggml_tensor *node = twins[GGML_SOURCES];
    memcpy(node->sources, twins, sizeof node->sources);
    ggml_graph *graph = ggml.new_graph(context, 1, false);
    ggml.add_node(graph, node);
    return ggml.compute(cpu, graph) == GGML_DONE;
}

static void set_threads(ggml_backend *cpu, uint32_t threads) {
    ggml_registry *registry = device_of(cpu)->registry;
    ggml_function *set = registry->function(registry, GGML_SET_THREADS);
    if (set) {
        ((void (*)(ggml_backend *, int))set)(cpu, (int)threads);
    }
}

tenon_status borrow_cpu(borrower *b, const ggml_tensor *node, uint32_t threads,
                        tenon_error *error) {
    tenon_error why = TENON_INIT(tenon_error);
    node_support(node, &why);
    ledger_note(LEDGER_DECLINED, ggml.op_name(node), why.message);
    if (!b->cpu) {
        library_log(GGML_LOG_WARNING,
                    "%s \"%s\", and any other node that Tenon lacks, runs on "
                    "copies in ggml's CPU backend",
                    ggml.op_name(node), node->name);
        b->cpu = ggml.start_backend(GGML_DEVICE_CPU, NULL);
    }
    if (b->cpu && threads) {
        set_threads(b->cpu, threads);
    }
    loan l = {.operands[GGML_SOURCES] = node};
    memcpy(l.operands, node->sources, sizeof node->sources);
    tenon_status status = copy_operands(&l, error);
    ggml_context *context = ggml.new_context((ggml_context_config){CONTEXT_BYTES, NULL, true});
    if (status == TENON_OK && !(b->cpu && run_on_copies(&l, b->cpu, context))) {
        status = TENON_FAIL(error, TENON_UNSUPPORTED, "neither Tenon nor ggml's CPU runs %s \"%s\"",
                            ggml.op_name(node), node->name);
    }
    ggml.release_context(context);
    for (const host_copy *copy = l.copies; copy < l.copies + l.copy_count; copy++) {
        /* An optimizer's step changes its sources too. */
        if (status == TENON_OK && memcmp(copy->values, copy->before, copy->bytes) != 0 &&
            !storage_write(NULL, copy->longest, copy->values, 0, copy->bytes)) {
            status = TENON_FAIL(error, TENON_NO_MEMORY, "cannot write \"%s\"", copy->longest->name);
        }
        free(copy->values);
    }
    return status;
}

void borrower_release(borrower *b) {
    if (b->cpu) {
        ggml.release_backend(b->cpu);
    }
}
