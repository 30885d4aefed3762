/* A plan as a short table, in which steps of one kind share a row. */
#include "explain.h"

#include <stdlib.h>

typedef struct steps {
    const explained_plan *p;
    tenon_step_report *all;
    uint32_t count;
} steps;

/* The type that picks the kernel: the weight's or the cache's, where that is not f32. */
static uint32_t leading_type(const tenon_node *node) {
    for (uint32_t i = 0; i < node->input_count; i++) {
        const tenon_operand *input = node->inputs[i];
        if (input && input->type != TENON_TYPE_F32 && !tenon_type_is_integer(input->type)) {
            return input->type;
        }
    }
    return node->output->type;
}

static bool share_row(const tenon_step_report *a, const tenon_step_report *b) {
    if (a->node && b->node) {
        return a->node->op == b->node->op && a->device == b->device &&
               leading_type(a->node) == leading_type(b->node);
    }
    return !a->node && !b->node && strcmp(a->from, b->from) == 0 && strcmp(a->to, b->to) == 0;
}

static bool starts_row(const steps *s, uint32_t index) {
    for (uint32_t i = 0; i < index; i++) {
        if (share_row(&s->all[i], &s->all[index])) {
            return false;
        }
    }
    return true;
}

typedef struct row_total {
    uint32_t count;
    double milliseconds, bytes;
} row_total;

static row_total total_of_row(const steps *s, uint32_t first) {
    row_total total = {0};
    for (uint32_t i = first; i < s->count; i++) {
        if (share_row(&s->all[first], &s->all[i])) {
            total.count++;
            total.milliseconds += (double)s->all[i].nanoseconds / 1e6;
            total.bytes += (double)s->all[i].bytes;
        }
    }
    return total;
}

/* A device's answer for a whole row: the sum of its bids, or its first refusal. */
static void print_bid(const steps *s, uint32_t first, uint32_t device) {
    tenon_error reason = TENON_INIT(tenon_error);
    uint32_t refused = 0;
    double milliseconds = 0;
    for (uint32_t i = first; i < s->count; i++) {
        if (share_row(&s->all[first], &s->all[i])) {
            tenon_bid bid = TENON_INIT(tenon_bid);
            refused += tenon_device_query(s->p->context, device, s->all[i].node, &bid,
                                          refused ? NULL : &reason) != TENON_OK;
            milliseconds += (double)bid.nanoseconds / 1e6;
        }
    }
    cli_print_name(explained_device(s->p, device), 0);
    if (refused) {
        printf(" refuses %u: ", refused);
        cli_print_name(reason.message, 0);
    } else {
        printf(" %.3f", milliseconds);
    }
}

static void print_nodes(const steps *s, uint32_t first) {
    const tenon_step_report *step = &s->all[first];
    row_total total = total_of_row(s, first);
    printf("  %-10s %-7s %5u  ", tenon_op_name(step->node->op),
           tenon_type(leading_type(step->node))->name, total.count);
    cli_print_name(explained_device(s->p, step->device), 12);
    printf(" %10.3f", total.milliseconds);
    const char *separator = "  ";
    for (uint32_t device = 0; device < tenon_context_device_count(s->p->context); device++) {
        if (device != step->device) {
            fputs(separator, stdout);
            print_bid(s, first, device);
            separator = "; ";
        }
    }
    putchar('\n');
}

static void print_transfers(const steps *s) {
    bool any = false;
    for (uint32_t i = 0; i < s->count; i++) {
        if (!s->all[i].node && starts_row(s, i)) {
            row_total total = total_of_row(s, i);
            fputs("  transfers from ", stdout);
            cli_print_name(s->all[i].from, 0);
            fputs(" to ", stdout);
            cli_print_name(s->all[i].to, 0);
            printf(": %u, %.1f KiB, %.3f ms\n", total.count, total.bytes / 1024,
                   total.milliseconds);
            any = true;
        }
    }
    fputs(any ? "" : "  no transfers\n", stdout);
}

static void print_heading(const steps *s) {
    printf("\n%s, %u token%s:", s->p->name, s->p->token_count, s->p->token_count == 1 ? "" : "s");
    for (uint32_t device = 0; device < tenon_context_device_count(s->p->context); device++) {
        uint32_t nodes = 0;
        for (uint32_t i = 0; i < s->count; i++) {
            nodes += s->all[i].node && s->all[i].device == device;
        }
        if (nodes > 0) {
            printf(" %u nodes on ", nodes);
            cli_print_name(explained_device(s->p, device), 0);
            putchar(',');
        }
    }
    double milliseconds = 0, first = 0;
    for (uint32_t i = 0; i < s->count; i++) {
        milliseconds += (double)s->all[i].nanoseconds / 1e6;
        first += (double)s->all[i].first_nanoseconds / 1e6;
    }
    printf(" an estimated %.3f ms", milliseconds);
    if (first > 0) {
        printf(", and %.3f more the first time", first);
    }
    putchar('\n');
    printf("  %-10s %-7s %5s  %-12s %10s  %s\n", "op", "type", "nodes", "runs on", "ms",
           "other bids (ms)");
}

tenon_status explain_as_text(const explained_plan *p, tenon_error *error) {
    steps s = {p, NULL, tenon_plan_step_count(p->plan)};
    s.all = calloc(s.count, sizeof *s.all);
    if (!s.all) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for the plan's steps");
    }
    for (uint32_t i = 0; i < s.count; i++) {
        explained_step(p, i, &s.all[i]);
    }
    print_heading(&s);
    for (uint32_t i = 0; i < s.count; i++) {
        if (s.all[i].node && starts_row(&s, i)) {
            print_nodes(&s, i);
        }
    }
    print_transfers(&s);
    free(s.all);
    return TENON_OK;
}
