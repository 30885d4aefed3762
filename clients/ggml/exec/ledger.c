#include "ledger.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static ledger *shared;

/* A process that outlives `tenon exec` may find another file at the path, which lacks its seals. */
static void open_ledger(void) {
    const char *path = getenv(LEDGER_VARIABLE);
    int file = path ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    if (file < 0) {
        return;
    }
    if (fcntl(file, F_GET_SEALS) == (F_SEAL_SHRINK | F_SEAL_GROW) &&
        lseek(file, 0, SEEK_END) == sizeof *shared) {
        void *mapped = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        shared = mapped == MAP_FAILED ? NULL : mapped;
    }
    close(file);
}

static uint32_t hash_of(uint32_t hash, const char *text) {
    for (; *text; text++) {
        hash = (hash ^ (uint8_t)*text) * 16777619;
    }
    return hash;
}

ledger_row *ledger_find(ledger_kind kind, const char *op, const char *text) {
    static pthread_once_t opened = PTHREAD_ONCE_INIT;
    pthread_once(&opened, open_ledger);
    uint32_t first = hash_of(hash_of(kind, op), text);
    for (uint32_t i = 0; shared && i < LEDGER_ROWS; i++) {
        ledger_row *row = &shared->rows[(first + i) % LEDGER_ROWS];
        if (!atomic_exchange(&row->is_taken, 1)) {
            snprintf(row->op, sizeof row->op, "%s", op);
            snprintf(row->text, sizeof row->text, "%s", text);
            row->kind = kind;
            return row;
        }
        if (row->kind == kind && strncmp(row->op, op, sizeof row->op - 1) == 0 &&
            strncmp(row->text, text, sizeof row->text - 1) == 0) {
            return row;
        }
    }
    return NULL;
}
