/* tenon explain: where a model's ops run, for a prompt and for one generated token. */
#include "explain.h"
#include "runner.h"

typedef enum { TEXT, JSON, DOT } form;

static tenon_status explain_plan(const cli_runner *runner, const char *name, uint32_t token_count,
                                 form how, json_t **plans, tenon_error *error) {
    explained_plan p = {runner->context, NULL, name, token_count};
    tenon_status status = tenon_sequence_plan(runner->sequence, token_count, 1, &p.plan, error);
    if (status != TENON_OK) {
        return status;
    }
    if (how == JSON) {
        cli_json_append(plans, explain_as_json(&p));
    } else if (how == DOT) {
        explain_as_dot(&p);
    } else {
        status = explain_as_text(&p, error);
    }
    return status;
}

static int explain_model(const cli_runner *runner, form how) {
    if (how == DOT) {
        puts("digraph tenon {\n  node [shape=box, style=filled, colorscheme=pastel19];");
    } else if (how == TEXT) {
        cli_print_name(runner->path, 0);
        printf(": %s, %u layers, %.1f MiB, a context of %u tokens\n", runner->summary->architecture,
               runner->summary->layer_count, (double)runner->summary->weight_bytes / (1 << 20),
               tenon_sequence_context(runner->sequence));
    }
    tenon_error error = TENON_INIT(tenon_error);
    json_t *plans = json_array();
    tenon_status status =
        explain_plan(runner, "prompt", (uint32_t)runner->batch, how, &plans, &error);
    status = status ? status : explain_plan(runner, "decode", 1, how, &plans, &error);
    if (status == TENON_OK && how == JSON) {
        return cli_print_json(json_pack("{so ss si so}", "model", cli_json_text(runner->path),
                                        "architecture", runner->summary->architecture, "context",
                                        tenon_sequence_context(runner->sequence), "plans", plans));
    }
    if (status == TENON_OK && how == DOT) {
        puts("}");
    }
    json_decref(plans);
    return cli_report(status, &error);
}

int cli_explain(int argc, char **argv) {
    cli_runner runner = CLI_RUNNER_INIT;
    runner.options = "host.lazy=1"; /* so no weight moves, and no device compiles */
    bool json = false;
    bool dot = false;
    const cli_option options[] = {
        CLI_RUNNER_OPTIONS(&runner),
        CLI_SOURCE_OPTIONS(&runner),
        cli_count_option("ctx-size", "c", "context (default: the model's)", 0,
                         &runner.context_length),
        cli_json_option(&json),
        {"dot", .help = "print a graph for Graphviz", .on = &dot},
    };
    cli_parse(argc, argv,
              "Show where each op runs, every device's bid or refusal, and the transfers.", options,
              COUNT(options));
    if (json && dot) {
        return cli_usage("give --json or --dot, not both");
    }
    tenon_error error = TENON_INIT(tenon_error);
    tenon_status status = cli_runner_load(&runner, &error);
    status = status ? status : cli_runner_start(&runner, &error);
    int result = status ? cli_report(status, &error)
                        : explain_model(&runner, json  ? JSON
                                                 : dot ? DOT
                                                       : TEXT);
    cli_runner_close(&runner);
    return result;
}
