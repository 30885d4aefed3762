/* What `tenon exec` learns from the processes that it starts. They count in one shared mapping, so
 * the counts outlast a process that is killed. */
#ifndef GGML_ADAPTER_LEDGER_H
#define GGML_ADAPTER_LEDGER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Holds the ledger's path. It is set only under `tenon exec`. */
#define LEDGER_VARIABLE "TENON_EXEC_LEDGER"

typedef enum ledger_kind {
    LEDGER_RAN = 1,  /* nodes of an op, on the device that the text names */
    LEDGER_DECLINED, /* the text is the reason */
    LEDGER_LOADED,   /* ggml took the adapter */
    LEDGER_REFUSED,  /* it did not */
    LEDGER_FAULT     /* the text says why the adapter could not start */
} ledger_kind;

/* Two rows may have one kind, op and text, and then their counts add up. */
typedef struct ledger_row {
    _Atomic uint64_t count;
    _Atomic uint32_t is_taken, kind; /* the kind is set last */
    char op[48], text[448];
} ledger_row;

enum { LEDGER_ROWS = 4096 };

typedef struct ledger {
    ledger_row rows[LEDGER_ROWS];
} ledger;

/* Finds or adds a row of this process's ledger. Null if there is no ledger, or it is full. Any
 * thread may call these. */
ledger_row *ledger_find(ledger_kind kind, const char *op, const char *text);

/* Accepts null. */
static inline void ledger_count(ledger_row *row, uint64_t count) {
    if (row) {
        atomic_fetch_add_explicit(&row->count, count, memory_order_relaxed);
    }
}

static inline void ledger_note(ledger_kind kind, const char *op, const char *text) {
    ledger_count(ledger_find(kind, op, text), 1);
}

#endif
