/* Each failure with the command that repeats it, each reason for skipping, and the totals. */
#include "session.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct reason {
    struct reason *next;
    size_t count;
    char text[];
} reason;

typedef struct report {
    const check_session *session;
    const char *device;
    size_t passed, failed, skipped;
    bool has_refused, has_taken; /* this device, any case that it may run */
    reason *reasons;             /* of this device, in the order that they were first given */
} report;

/* In full where it first appears, and by its number alone after that. */
static void print_tensor(const check_case *c, int t, bool *is_named) {
    static const char *const views[VIEW_COUNT] = {
        "", " shifted", " padded", " permuted", " broadcast", " strided", " transposed"};
    const check_tensor *x = &c->tensors[t];
    printf(t ? "#%d" : "-", t);
    if (!t || is_named[t]) {
        return;
    }
    is_named[t] = true;
    if (x->swapped) {
        printf(" = #%d permuted", x->swapped);
        return;
    }
    if (x->reshaped) {
        printf(x->first || x->pitch ? " = part of #%d as" : " = #%d reshaped as", x->reshaped);
    }
    int rank = TENON_RANK;
    while (rank > 1 && x->shape[rank - 1] == 1) {
        rank--;
    }
    printf(" %s", tenon_type(x->type)->name);
    for (int d = 0; d < rank; d++) {
        printf("%c%" PRId64, d ? ',' : '[', x->shape[d]);
    }
    printf("]%s%s", x->role == WEIGHT ? " constant" : "", views[x->view]);
}

static void print_case(const check_case *c) {
    bool is_named[TENSOR_LIMIT] = {0};
    for (const check_node *node = c->nodes; node < c->nodes + c->node_count; node++) {
        printf("%s%s(", node == c->nodes ? "" : "; ", tenon_op_name(node->op));
        for (uint32_t i = 0; i < check_input_count(node); i++) {
            fputs(i ? ", " : "", stdout);
            print_tensor(c, node->inputs[i], is_named);
        }
        fputs(") -> ", stdout);
        print_tensor(c, node->output, is_named);
    }
    if (c->note) {
        printf(": %s", c->note);
    }
}

static void print_for_shell(const char *before, const char *word, const char *after) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    printf("%s%s", before, quote);
    for (; *word; word++) {
        printf(*word == '\'' ? "%c\\''" : "%c", *word);
    }
    printf("%s%s", quote, after);
}

static void print_command(const report *it, size_t number) {
    static const char *const variables[] = {"TENON_PLUGIN_PATH", "TENON_CPU_ISA", "TENON_THREADS",
                                            "TENON_OPTIONS"};
    const check_session *session = it->session;
    fputs("  repeat: ", stdout);
    for (size_t i = 0; i < COUNT(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value) {
            fputs(variables[i], stdout);
            print_for_shell("=", value, " ");
        }
    }
    fputs(session->command, stdout);
    if (session->plugin) {
        print_for_shell(" --plugin ", session->plugin, "");
    }
    if (session->requirements_path) {
        print_for_shell(" --require ", session->requirements_path, "");
    }
    print_for_shell(" --device ", it->device, "");
    printf(" --seed %" PRIu64, session->seed);
    if (session->seconds != DEFAULT_SECONDS) {
        printf(" --timeout %" PRIu64, session->seconds);
    }
    if (number) {
        printf(" --case %zu", number);
    }
    putchar('\n');
}

static bool count_reason(report *it, const char *text) {
    reason **at = &it->reasons;
    while (*at && strcmp((*at)->text, text) != 0) {
        at = &(*at)->next;
    }
    if (!*at) {
        size_t bytes = strlen(text) + 1;
        *at = calloc(1, sizeof **at + bytes);
        if (!*at) {
            return false;
        }
        memcpy((*at)->text, text, bytes);
    }
    (*at)->count++;
    return true;
}

/* The host runs no node whose result is empty. */
static bool has_results(const check_case *c) {
    const int64_t *shape = c->tensors[c->nodes->output].shape;
    return shape[0] * shape[1] * shape[2] * shape[3] > 0;
}

static void hear(void *user, const check_case *c, check_verdict verdict, const char *why) {
    report *it = user;
    /* A list cannot have meant what the host keeps from its plugin. */
    bool is_required = verdict == SKIPPED && check_is_required(it->session, c) &&
                       !strstr(why, "is newer than the plugin");
    it->has_refused |= verdict == SKIPPED;
    it->has_taken |=
        verdict != SKIPPED && (!c || (c->status != TENON_UNSUPPORTED && has_results(c)));
    bool fails = verdict >= WRONG || is_required;
    ++*(fails ? &it->failed : verdict == SKIPPED ? &it->skipped : &it->passed);
    if (!fails && (verdict == PASSED || count_reason(it, why)) && !it->session->verbose) {
        return;
    }
    size_t number = c ? (size_t)(c - it->session->list.cases) + 1 : 0;
    printf("%s %s", fails ? "FAIL" : verdict == SKIPPED ? "skip" : "pass", it->device);
    if (c) {
        printf(" case %zu: ", number);
        print_case(c);
    }
    putchar('\n');
    if (verdict != PASSED) {
        printf("  %s%s\n", is_required ? "it is required, and was refused: " : "", why);
    }
    if (fails) {
        print_command(it, number);
    }
    fflush(stdout);
}

bool check_report(const check_session *session) {
    report it = {.session = session};
    for (size_t d = 0; d < session->device_count; d++) {
        it.device = session->names[d];
        printf("checking %s with seed %" PRIu64 "\n", it.device, session->seed);
        it.has_refused = it.has_taken = false;
        check_sweep(session, it.device, hear, &it);
        if (it.has_refused && !it.has_taken) {
            printf("FAIL %s\n  it took none of the cases, so nothing was checked\n", it.device);
            it.failed++;
        }
        while (it.reasons) {
            reason *first = it.reasons;
            printf("%s skips %zu of %s\n", it.device, first->count, first->text);
            it.reasons = first->next;
            free(first);
        }
    }
    printf("%zu passed, %zu failed, %zu skipped\n", it.passed, it.failed, it.skipped);
    return it.failed == 0;
}
