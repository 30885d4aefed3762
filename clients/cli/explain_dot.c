/* A plan as a Graphviz graph, coloured by device, with the bids in each node's tooltip. */
#include "explain.h"

#include <inttypes.h>

enum { COLOURS = 8 /* the scheme's ninth, grey, is for transfers */ };

static void print_bids(const explained_plan *p, const tenon_node *node) {
    for (uint32_t device = 0; device < tenon_context_device_count(p->context); device++) {
        tenon_error answer = TENON_INIT(tenon_error);
        tenon_bid bid = TENON_INIT(tenon_bid);
        if (tenon_device_query(p->context, device, node, &bid, &answer) == TENON_OK) {
            tenon_error_format(&answer, "%" PRIu64 " ns", bid.nanoseconds);
        }
        cli_print_dot(stdout, explained_device(p, device));
        fputs(": ", stdout);
        cli_print_dot(stdout, answer.message);
        fputs("\\n", stdout);
    }
}

static void print_node(const explained_plan *p, const tenon_step_report *step) {
    printf("%s on ", tenon_op_name(step->node->op));
    cli_print_dot(stdout, explained_device(p, step->device));
    printf("\", fillcolor=%u, tooltip=\"", step->device % COLOURS + 1);
    print_bids(p, step->node);
    puts("\"];");
}

static void print_transfer(const tenon_step_report *step) {
    printf("%" PRIu64 " bytes from ", step->bytes);
    cli_print_dot(stdout, step->from);
    fputs(" to ", stdout);
    cli_print_dot(stdout, step->to);
    printf("\", shape=ellipse, fillcolor=%d];\n", COLOURS + 1);
}

void explain_as_dot(const explained_plan *p) {
    printf("  subgraph cluster_%s {\n    label=\"%s, batch of %u\";\n", p->name, p->name,
           p->token_count);
    tenon_step_report step;
    for (uint32_t i = 0; explained_step(p, i, &step); i++) {
        printf("    %s%u [label=\"", p->name, i);
        cli_print_dot(stdout, step.name ? step.name : "");
        fputs("\\n", stdout);
        if (step.node) {
            print_node(p, &step);
        } else {
            print_transfer(&step);
        }
        for (uint32_t k = 0; k < (step.node ? step.node->input_count : 1); k++) {
            if (step.producers[k] >= 0) {
                printf("    %s%d -> %s%u;\n", p->name, step.producers[k], p->name, i);
            }
        }
    }
    puts("  }");
}
