/* Plugins are loaded only in child processes, so that the check outlives a crash or a hang. */
#ifndef CHECK_CHILD_H
#define CHECK_CHILD_H

#include "system/program.h"

#include <tenon/base.h>

typedef struct check_message {
    int kind;
    tenon_error text;
} check_message;

typedef system_child check_child;

enum { NAME_LIMIT = 256 };

/* What a child is to do: try the cases from `first` on a device, or if none is named, list them. */
typedef struct check_order {
    char device[NAME_LIMIT];
    size_t first;
} check_order;

struct check_session;

/* On failure the message says why. */
bool check_child_start(check_child *child, const struct check_session *session,
                       const check_order *order, check_message *message);
/* See system_child_resume. */
void check_child_resume(const struct check_session *session);
/* In the child. The text may be a plugin's, and arrives escaped. */
void check_child_send(int pipe, int kind, const char *text);
/* False if the child ended, or was silent for `seconds` and has been ended. The message then says
 * how, and is empty if its function returned. */
bool check_child_receive(check_child *child, int seconds, check_message *message);
/* Ends it, unless it has ended. */
void check_child_stop(check_child *child);

#endif
