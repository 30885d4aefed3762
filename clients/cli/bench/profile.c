#include "profile.h"

#include "system/system.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LABEL_BYTES = 192 };

typedef struct profile_row {
    char device[64];
    char ops[LABEL_BYTES];
    double calls, nanoseconds;
    double weight_bytes, operations; /* of its matmuls */
    double percent;
} profile_row;

/* Appends " matmul[q4_K 2048x512]" or " add", as far as there is room. */
static void describe(profile_row *row, const tenon_node *node) {
    size_t used = strlen(row->ops);
    char weights[64] = "";
    if (node->op == TENON_OP_MATMUL) {
        const tenon_operand *w = node->inputs[0];
        snprintf(weights, sizeof weights, "[%s %" PRId64 "x%" PRId64 "]", tenon_type(w->type)->name,
                 w->shape[0], w->shape[1]);
        row->weight_bytes += (double)tenon_span(w);
        row->operations += 2 * (double)w->shape[0] * (double)tenon_elements(node->output);
    }
    snprintf(row->ops + used, sizeof row->ops - used, "%s%s%s", used ? " " : "",
             tenon_op_name(node->op), weights);
}

static void add_row(bench_profile *profile, const profile_row *step) {
    for (size_t i = 0; i < profile->count; i++) {
        profile_row *row = &profile->rows[i];
        if (strcmp(row->ops, step->ops) == 0 && strcmp(row->device, step->device) == 0) {
            row->calls += step->calls;
            row->nanoseconds += step->nanoseconds;
            row->weight_bytes += step->weight_bytes;
            row->operations += step->operations;
            return;
        }
    }
    profile_row *rows = system_resize_array(profile->rows, profile->count + 1, sizeof *rows);
    if (!rows) {
        profile->is_incomplete = true;
        return;
    }
    rows[profile->count++] = *step;
    profile->rows = rows;
}

void bench_profile_add(void *profile, const tenon_timing *timing) {
    profile_row step = {.calls = 1, .nanoseconds = (double)timing->nanoseconds};
    snprintf(step.device, sizeof step.device, "%s", timing->device);
    for (uint32_t i = 0; i < timing->node_count; i++) {
        describe(&step, timing->nodes[i]);
    }
    if (timing->node_count == 0) {
        strcpy(step.ops, "(transfers)");
    }
    add_row(profile, &step);
}

void bench_profile_clear(bench_profile *profile) {
    free(profile->rows);
    *profile = (bench_profile){0};
}

static int slowest_first(const void *a, const void *b) {
    double lead = ((const profile_row *)a)->nanoseconds - ((const profile_row *)b)->nanoseconds;
    return (lead < 0) - (lead > 0);
}

tenon_status bench_profile_finish(bench_profile *profile, double seconds, tenon_error *error) {
    profile_row rest = {"host", "(outside the ops)", .nanoseconds = seconds * 1e9};
    for (size_t i = 0; i < profile->count; i++) {
        rest.nanoseconds -= profile->rows[i].nanoseconds;
    }
    add_row(profile, &rest);
    if (profile->is_incomplete) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for the profile");
    }
    qsort(profile->rows, profile->count - 1, sizeof *profile->rows, slowest_first);
    for (size_t i = 0; i < profile->count; i++) {
        profile->rows[i].percent = profile->rows[i].nanoseconds / seconds / 1e7;
    }
    return TENON_OK;
}

void bench_profile_print(const bench_profile *profile, double runs) {
    printf("    %6s %10s %7s %7s %7s  %s\n", "share", "us", "calls", "GB/s", "GOP/s",
           "device: ops");
    for (const profile_row *row = profile->rows; row < profile->rows + profile->count; row++) {
        printf("    %5.1f%% %10.1f %7.0f ", row->percent, row->nanoseconds / runs / 1e3,
               row->calls / runs);
        if (row->operations > 0) {
            printf("%7.1f %7.1f  ", row->weight_bytes / row->nanoseconds,
                   row->operations / row->nanoseconds);
        } else {
            printf("%7s %7s  ", "-", "-");
        }
        cli_print_name(row->device, 0);
        printf(": %s\n", row->ops);
    }
}

json_t *bench_profile_json(const bench_profile *profile, double runs) {
    json_t *rows = json_array();
    for (const profile_row *row = profile->rows; row < profile->rows + profile->count; row++) {
        /* clang-format off */
        cli_json_append(&rows, json_pack("{so ss sf sf sf sf sf}",
                                         "device", cli_json_text(row->device),
                                         "ops", row->ops,
                                         "percent", row->percent,
                                         "us", row->nanoseconds / runs / 1e3,
                                         "calls", row->calls / runs,
                                         "weight_bytes", row->weight_bytes / runs,
                                         "operations", row->operations / runs));
        /* clang-format on */
    }
    return rows;
}
