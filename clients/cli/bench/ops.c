/* tenon bench --ops: single ops on each device, beside its estimate and the machine's ceilings. */
#include "ops.h"

#include "../../check/session.h"
#include "cases.h"
#include "ceilings.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

static const double SAMPLE_SECONDS = 0.02;

typedef struct subject {
    const bench_ops_options *options;
    tenon_context *context;
    uint32_t index;
    tenon_device_report device;
    bench_ceilings ceilings;
} subject;

/* Times are of one node. */
typedef struct row {
    char name[64];
    tenon_error refusal; /* empty if the device ran it */
    bench_work work;
    double nanoseconds, estimate;
    const char *ceiling; /* the one that allows the least speed; null if none is known */
    double percent;
} row;

/* Names the row, and says whether it was asked for. */
static bool select_case(const bench_case *c, const char *only, row *r) {
    *r = (row){.refusal = TENON_INIT(tenon_error)};
    snprintf(r->name, sizeof r->name, "%s/%s/%s", tenon_op_name(c->op), tenon_type(c->type)->name,
             c->variant);
    size_t length = only ? strlen(only) : 0;
    return !only || (strncasecmp(r->name, only, length) == 0 &&
                     (r->name[length] == '/' || r->name[length] == '\0'));
}

/* The mean over as many runs as fill a sample. They are queued in growing batches, so that a GPU's
 * time to start and finish work counts for little. */
static tenon_status sample(tenon_stream *stream, tenon_plan *plan, double *seconds,
                           tenon_error *error) {
    tenon_status status = TENON_OK;
    double start = cli_seconds(), elapsed = 0;
    for (int done = 0, wanted = 1; elapsed < SAMPLE_SECONDS && !status; wanted *= 2) {
        for (; done < wanted && !status; done++) {
            status = tenon_plan_run(plan, NULL, error);
        }
        status = status ? status : tenon_stream_wait(stream, error);
        elapsed = cli_seconds() - start;
        *seconds = elapsed / wanted;
    }
    return status;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static tenon_status time_plan(tenon_stream *stream, tenon_plan *plan, size_t repeats, row *r,
                              tenon_error *error) {
    double *seconds = calloc(repeats, sizeof *seconds);
    if (!seconds) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for the benchmark");
    }
    tenon_status status = sample(stream, plan, seconds, error); /* a warm-up */
    for (size_t i = 0; i < repeats && !status; i++) {
        status = sample(stream, plan, &seconds[i], error);
    }
    qsort(seconds, repeats, sizeof *seconds, compare_doubles);
    r->nanoseconds =
        (seconds[(repeats - 1) / 2] + seconds[repeats / 2]) / 2 * 1e9 / r->work.node_count;
    free(seconds);
    return status;
}

/* Takes the estimate, or the reason why the plan has a node on another device. */
static bool is_on_device(const subject *s, const tenon_plan *plan, row *r) {
    tenon_step_report step = TENON_INIT(tenon_step_report);
    for (uint32_t i = 0; tenon_plan_step(plan, i, &step) == TENON_OK; i++) {
        if (step.node && step.device != s->index) {
            tenon_bid bid = TENON_INIT(tenon_bid);
            tenon_error_format(&r->refusal, "the planner put it on another device");
            tenon_device_query(s->context, s->index, step.node, &bid, &r->refusal);
            return false;
        }
        r->estimate += (double)step.nanoseconds / r->work.node_count;
    }
    return true;
}

static void compare_with_ceilings(const bench_ceilings *ceilings, const bench_case *c, row *r) {
    if (ceilings->copy > 0 && (c->is_uncached || r->work.operations == 0)) {
        r->ceiling = "copy";
        r->percent = 100 * r->work.bytes / ceilings->copy / r->nanoseconds;
    }
    bool is_float = tenon_type_is_float(c->type);
    double rate = is_float ? ceilings->f32 : ceilings->int8;
    if (ceilings->read == 0 || (rate == 0 && r->work.operations > 0)) {
        return;
    }
    double reading = r->work.bytes / ceilings->read;
    double computing = rate > 0 ? r->work.operations / rate : 0;
    r->ceiling = reading >= computing ? "read" : is_float ? "f32" : "int8";
    r->percent = 100 * fmax(reading, computing) / r->nanoseconds;
}

static tenon_status measure(const subject *s, const bench_case *c, row *r, tenon_error *error) {
    tenon_stream *stream = NULL;
    tenon_plan *plan = NULL;
    cli_progress(r->name, 0, 0);
    tenon_status status = bench_build(s->context, c, s->options->span, &r->work, error);
    status = status ? status : tenon_stream_create(s->context, &stream, error);
    status = status ? status : tenon_plan_create(stream, r->work.graph, &plan, error);
    if (status == TENON_OK && is_on_device(s, plan, r)) {
        status = time_plan(stream, plan, (size_t)s->options->repeats, r, error);
        compare_with_ceilings(&s->ceilings, c, r);
    }
    tenon_plan_destroy(plan);
    tenon_stream_destroy(stream);
    tenon_graph_destroy(r->work.graph);
    cli_progress_end();
    return status ? TENON_FAIL(error, status, "%s: %s", r->name, error->message) : TENON_OK;
}

static json_t *known(double value) {
    return value > 0 ? json_real(value) : json_null();
}

static json_t *row_json(const row *r) {
    if (*r->refusal.message) {
        return json_pack("{ss so}", "name", r->name, "refused", cli_json_text(r->refusal.message));
    }
    /* clang-format off */
    return json_pack("{ss sf sf sf so so so}",
                     "name", r->name,
                     "us", r->nanoseconds / 1e3,
                     "estimate_us", r->estimate / 1e3,
                     "gb_s", r->work.bytes / r->nanoseconds,
                     "gop_s", known(r->work.operations / r->nanoseconds),
                     "ceiling", cli_json_text(r->ceiling),
                     "percent", known(r->percent));
    /* clang-format on */
}

static void print_row(const row *r) {
    printf("  %-24s", r->name);
    if (*r->refusal.message) {
        fputs(" refused: ", stdout);
        cli_print_name(r->refusal.message, 0);
        putchar('\n');
        return;
    }
    printf(" %10.1f %10.1f %7.1f", r->nanoseconds / 1e3, r->estimate / 1e3,
           r->work.bytes / r->nanoseconds);
    if (r->work.operations > 0) {
        printf(" %8.1f", r->work.operations / r->nanoseconds);
    } else {
        printf(" %8s", "-");
    }
    if (r->ceiling) {
        printf(" %4.0f%% of %s", r->percent, r->ceiling);
    }
    putchar('\n');
}

static void print_heading(const subject *s) {
    const char *tier = s->device.tier;
    cli_print_name(s->device.name, 0);
    fputs(*tier ? ", tier " : "", stdout);
    cli_print_name(tier, 0);
    if (s->ceilings.read > 0) {
        printf(", %u threads\n  ceilings: read %.1f GB/s", tenon_context_threads(s->context),
               s->ceilings.read);
    }
    if (s->ceilings.copy > 0) {
        printf("\n  ceiling: copy %.1f GB/s", s->ceilings.copy);
    }
    if (s->ceilings.f32 > 0) {
        printf(", f32 %.0f GOP/s, int8 %.0f GOP/s", s->ceilings.f32, s->ceilings.int8);
    }
    printf("\n  %-24s %10s %10s %7s %8s\n", "op/type/shape", "us", "estimate", "GB/s", "GOP/s");
}

static json_t *subject_json(const subject *s, json_t *rows) {
    /* clang-format off */
    return json_pack("{so so si s{so so so so} so}",
                     "device", cli_json_text(s->device.name),
                     "tier", cli_json_text(s->device.tier),
                     "threads", tenon_context_threads(s->context),
                     "ceilings", "read", known(s->ceilings.read),
                                 "f32", known(s->ceilings.f32),
                                 "int8", known(s->ceilings.int8),
                                 "copy", known(s->ceilings.copy),
                     "rows", rows);
    /* clang-format on */
}

/* A context that prefers the device, and falls back to others for encoding the operands. */
static tenon_status open_subject(subject *s, const char *name, tenon_error *error) {
    tenon_context_config config = {sizeof config, (uint32_t)s->options->threads, .backend = name,
                                   .ops = "", .strict = -1};
    tenon_status status = tenon_context_create(&config, &s->context, error);
    if (status != TENON_OK) {
        return status;
    }
    while (!(status = tenon_context_device(s->context, s->index, &s->device)) &&
           strcmp(s->device.name, name) != 0) {
        s->index++;
    }
    if (status != TENON_OK) {
        return TENON_FAIL(error, TENON_NOT_FOUND, "the device %s has gone", name);
    }
    if (s->device.role == TENON_ROLE_ACCELERATOR) {
        return bench_measure_copy(s->context, &s->device, &s->ceilings, error);
    }
    return bench_measure_ceilings(s->device.tier, tenon_context_threads(s->context),
                                  s->options->span, &s->ceilings, error);
}

static tenon_status bench_device(const bench_ops_options *options, const char *name,
                                 json_t **devices, tenon_error *error) {
    subject s = {options, .device = TENON_INIT(tenon_device_report)};
    json_t *rows = json_array();
    tenon_status status = open_subject(&s, name, error);
    if (status == TENON_OK && !options->json) {
        print_heading(&s);
    }
    for (size_t i = 0; i < bench_case_count && !status; i++) {
        row r;
        if (!select_case(&bench_cases[i], options->only, &r)) {
            continue;
        }
        status = measure(&s, &bench_cases[i], &r, error);
        if (status == TENON_OK && options->json) {
            cli_json_append(&rows, row_json(&r));
        } else if (status == TENON_OK) {
            print_row(&r);
            status = cli_flush_stdout(error);
        }
    }
    if (status == TENON_OK) {
        cli_json_append(devices, subject_json(&s, json_incref(rows)));
    }
    json_decref(rows);
    tenon_context_destroy(s.context);
    return status;
}

static int check_selection(const char *only) {
    char ops[256] = "";
    for (size_t i = 0; i < bench_case_count; i++) {
        row r;
        if (select_case(&bench_cases[i], only, &r)) {
            return CLI_OK;
        }
        if (i == 0 || bench_cases[i].op != bench_cases[i - 1].op) {
            size_t used = strlen(ops);
            snprintf(ops + used, sizeof ops - used, " %s", tenon_op_name(bench_cases[i].op));
        }
    }
    return cli_usage("--op '%s' names no row; the ops are:%s", only, ops);
}

int bench_ops(const bench_ops_options *options) {
    if (check_selection(options->only) != CLI_OK) {
        return CLI_USAGE;
    }
    tenon_error error = TENON_INIT(tenon_error);
    check_session session = {.seconds = 60}; /* the devices are those that `tenon check` takes */
    if (!check_find_devices(&session, &error)) {
        return cli_fail("%s", error.message);
    }
    json_t *devices = json_array();
    tenon_status status = TENON_OK;
    for (size_t i = 0; i < session.device_count && !status; i++) {
        status = bench_device(options, session.names[i], &devices, &error);
    }
    if (status == TENON_OK && options->json) {
        return cli_print_json(devices);
    }
    json_decref(devices);
    return cli_report(status, &error);
}
