#include "child.h"

#include "escaping.h"
#include "session.h"

#include <unistd.h>

enum { RETURNED = -1 }; /* the kind of a child's last message */

static void follow_order(const void *session, const void *given, int pipe) {
    const check_order *order = given;
    if (*order->device) {
        check_try_cases(session, order, pipe);
    } else {
        check_send_devices(session, pipe);
    }
    check_child_send(pipe, RETURNED, "");
}

bool check_child_start(check_child *child, const check_session *session, const check_order *order,
                       check_message *message) {
    return system_child_start(child, follow_order, session, order, sizeof *order) ||
           TENON_FAIL(&message->text, false, "cannot start a process: %s", strerror(errno));
}

void check_child_resume(const check_session *session) {
    system_child_resume(follow_order, session, &(check_order){0}, sizeof(check_order));
}

void check_child_send(int pipe, int kind, const char *text) {
    check_message message = {.kind = kind};
    copy_escaped(message.text.message, sizeof message.text.message, text);
    if (write(pipe, &message, sizeof message) != sizeof message) {
        _exit(EXIT_FAILURE);
    }
}

void check_child_stop(check_child *child) {
    const char *crash;
    if (child->process) {
        system_child_end(child, true, &crash);
    }
}

bool check_child_receive(check_child *child, int seconds, check_message *message) {
    bool has_returned = false;
    enum system_answer answer;
    while ((answer = system_child_read(child, message, sizeof *message, seconds)) ==
           SYSTEM_ANSWERED) {
        if (message->kind != RETURNED) {
            return true;
        }
        has_returned = true;
    }
    const char *crash;
    int status = system_child_end(child, answer == SYSTEM_SILENT, &crash);
    if (answer == SYSTEM_SILENT) {
        tenon_error_format(&message->text, "it hung: no answer in %d s", seconds);
    } else if (crash) {
        tenon_error_format(&message->text, "it crashed: %s", crash);
    } else if (status != 0 || !has_returned) {
        tenon_error_format(&message->text, "it exited with status %d", status);
    }
    return false;
}
