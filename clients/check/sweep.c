/* Runs the selected cases in a child, and goes on in a new one after each that breaks it. */
#include "session.h"

enum { LARGE_CASE_PATIENCE = 20 }; /* times the usual limit */

static bool is_selected(const check_session *session, size_t index) {
    const check_case *c = &session->list.cases[index];
    if (session->only_case) {
        return session->only_case == index + 1;
    }
    bool has_op = !session->op;
    for (int n = 0; n < c->node_count; n++) {
        has_op |= c->nodes[n].op == session->op;
    }
    bool is_in_shard = index % session->shard_count + 1 == session->shard;
    return has_op && is_in_shard && (session->large || !c->is_large);
}

static size_t next_selected(const check_session *session, size_t index) {
    while (index < session->list.count && !is_selected(session, index)) {
        index++;
    }
    return index;
}

void check_try_cases(const check_session *session, const check_order *order, int pipe) {
    if (!session->only_case) {
        system_forgo_core_dumps();
    }
    tenon_error why = TENON_INIT(tenon_error);
    check_device device = {0}, reference = {0};
    bool is_open = check_open_device(session, order->device, &device, &why) &&
                   check_open_reference(&reference, &why);
    check_verdict verdict = is_open ? PASSED : BROKEN;
    check_child_send(pipe, (int)verdict, why.message);
    for (size_t i = order->first; i < session->list.count && verdict != BROKEN;
         i = next_selected(session, i + 1)) {
        const check_case *c = &session->list.cases[i];
        uint64_t seed = session->seed;
        seed = check_random(&seed) + i * TENSOR_LIMIT;
        system_spoil_freed_memory(c->is_drilled);
        verdict = session->table ? check_ask(&device, c, &why)
                                 : check_try(&device, &reference, c, seed, &why);
        check_child_send(pipe, (int)verdict, verdict == PASSED ? "" : why.message);
    }
    tenon_context_destroy(reference.context);
    tenon_context_destroy(device.context);
}

void check_sweep(const check_session *session, const char *device, check_listener *listen,
                 void *user) {
    check_order it = {.first = next_selected(session, 0)};
    snprintf(it.device, sizeof it.device, "%s", device);
    int seconds = (int)session->seconds;
    check_child child = {0};
    check_message message = {0};
    for (; it.first < session->list.count; it.first = next_selected(session, it.first + 1)) {
        if (!child.process &&
            !(check_child_start(&child, session, &it, &message) &&
              check_child_receive(&child, seconds, &message) && message.kind == PASSED)) {
            check_child_stop(&child);
            tenon_error_format(&message.text, "while opening: %s", message.text.message);
            listen(user, NULL, BROKEN, message.text.message);
            return;
        }
        const check_case *c = &session->list.cases[it.first];
        if (!check_child_receive(&child, seconds * (c->is_large ? LARGE_CASE_PATIENCE : 1),
                                 &message) ||
            message.kind == BROKEN) {
            check_child_stop(&child);
            message.kind = BROKEN;
        }
        listen(user, c, (check_verdict)message.kind, message.text.message);
    }
    if (child.process && !check_child_receive(&child, seconds, &message) && *message.text.message) {
        tenon_error_format(&message.text, "while closing: %s", message.text.message);
        listen(user, NULL, BROKEN, message.text.message);
    }
    check_child_stop(&child);
}
