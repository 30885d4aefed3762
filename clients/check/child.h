/* Plugins are loaded only in child processes, so that the check outlives a crash or a hang. */
#ifndef CHECK_CHILD_H
#define CHECK_CHILD_H

#include <stdbool.h>
#include <sys/types.h>
#include <tenon/base.h>

typedef struct check_message {
    int kind;
    tenon_error text;
} check_message;

typedef struct check_child {
    pid_t process; /* 0 once it has ended */
    int pipe;
} check_child;

typedef void check_child_function(const void *argument, int pipe);

/* On failure the message says why. */
bool check_child_start(check_child *child, check_child_function *function, const void *argument,
                       check_message *message);
/* In the child. The text may be a plugin's, and arrives escaped. */
void check_child_send(int pipe, int kind, const char *text);
/* False if the child ended, or was silent for `seconds` and has been ended. The message then says
 * how, and is empty if its function returned. */
bool check_child_receive(check_child *child, int seconds, check_message *message);
/* Ends it, unless it has ended. */
void check_child_stop(check_child *child);

#endif
