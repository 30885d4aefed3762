/* What Tenon's programs need of an operating system, besides system.h. */
#ifndef SYSTEM_PROGRAM_H
#define SYSTEM_PROGRAM_H

#include "system.h"

#include <stdatomic.h>

/* Comes first in main. Afterwards the arguments are UTF-8, the standard streams carry bytes as they
 * are, and a write past a limit of size is an error like any other. */
void system_start_program(int *count, char ***arguments);
bool system_random_bytes(void *to, size_t bytes);

/* Sets the handler, which may be SIG_DFL, of the terminal's interrupt or of every signal that asks
 * a process to end. It stays installed. A signal that the parent had ignored stays so. */
void system_handle_interrupts(bool of_every_kind, void (*handler)(int));
/* Ends the process as that signal would have. */
void system_end_by_signal(int number);
/* From now on a mapped file that is cut short reads as zeros, and sets the flag. */
void system_guard_mappings(atomic_bool *has_lost_pages);

/* For a process that may crash a thousand times. */
void system_forgo_core_dumps(void);
/* Where the C library can, it then spoils freed memory, which shows a use of it. */
void system_spoil_freed_memory(bool spoils);

/* A copy of this process that runs one function, and ends when its parent does. What it prints goes
 * to the standard error. */
typedef struct system_child {
    intptr_t process; /* 0 once it has ended */
    int pipe;
} system_child;

/* `context` is what the program has made of its arguments. `order` holds no pointer. */
typedef void system_child_function(const void *context, const void *order, int pipe);

bool system_child_start(system_child *child, system_child_function *function, const void *context,
                        const void *order, size_t order_bytes);
/* Without fork, a child is the program started again. So the program calls this once it has its
 * context, with room for an order. It returns unless this process is such a child. */
void system_child_resume(system_child_function *function, const void *context, void *order,
                         size_t order_bytes);

enum system_answer { SYSTEM_ANSWERED, SYSTEM_SILENT, SYSTEM_ENDED };

/* Reads what the child wrote in one call, of at most 2 KiB. */
enum system_answer system_child_read(system_child *child, void *to, size_t bytes, int seconds);
/* Waits for it to end, or ends it. Gives its exit status, or -1 and how it crashed. */
int system_child_end(system_child *child, bool kills, const char **crash);

#endif
