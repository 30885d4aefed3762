/* tenon logits: the logits of given token ids, as a NumPy file. */
#include "runner.h"

#include <inttypes.h>
#include <stdlib.h>

/* Returns the exit status. The caller frees `tokens`. */
static int parse_tokens(const char *list, int32_t **tokens, int64_t *count) {
    char *copy = strdup(list);
    *tokens = calloc(strlen(list) / 2 + 1, sizeof **tokens);
    int result = copy && *tokens ? CLI_OK : cli_fail("out of memory for the tokens");
    for (char *rest = copy; *tokens && rest && result == CLI_OK;) {
        const char *item = strsep(&rest, ",");
        int64_t id;
        if (cli_parse_integer(item + strspn(item, " "), 0, INT32_MAX, &id)) {
            (*tokens)[(*count)++] = (int32_t)id;
        } else {
            result = cli_usage("--tokens takes ids such as 1,2,3, and '%.32s' is not one", item);
        }
    }
    free(copy);
    return result;
}

static bool is_npy(const char *start) {
    return strncmp(start, "\x93NUMPY", 6) == 0;
}

/* NPY 1.0: the magic, the length of the rest, and a description padded to align the data. */
static void write_header(FILE *file, int64_t rows, uint32_t columns) {
    enum { PREFIX = 10, DESCRIPTION = 128 - PREFIX };
    static const unsigned char prefix[PREFIX] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, DESCRIPTION};
    const char order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<';
    char description[DESCRIPTION];
    snprintf(description, sizeof description,
             "{'descr': '%cf4', 'fortran_order': False, 'shape': (%" PRId64 ", %u), }", order, rows,
             columns);
    fwrite(prefix, 1, sizeof prefix, file);
    fprintf(file, "%-*s\n", DESCRIPTION - 1, description);
}

/* Stops at a write error, which closing the output reports. */
static tenon_status write_rows(const cli_runner *runner, const int32_t *tokens, int64_t count,
                               FILE *file, tenon_error *error) {
    float *logits;
    tenon_status status = cli_runner_allocate_logits(runner, runner->batch, &logits, error);
    write_header(file, count, runner->summary->token_count);
    for (int64_t done = 0; done < count && !status && !ferror(file); done += runner->batch) {
        int64_t rows = count - done < runner->batch ? count - done : runner->batch;
        cli_progress("computing logits", (uint64_t)done, (uint64_t)count);
        status = cli_runner_feed(runner, tokens + done, rows, logits, rows, NULL, error);
        if (status == TENON_OK) {
            fwrite(logits, runner->summary->token_count * sizeof *logits, (size_t)rows, file);
        }
    }
    free(logits);
    return status;
}

static tenon_status save_logits(cli_runner *runner, const int32_t *tokens, int64_t count,
                                const char *path, tenon_error *error) {
    if (runner->context_length == 0) {
        runner->context_length = count;
    } else if (count > runner->context_length) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "%" PRId64 " tokens do not fit in a context of %" PRId64, count,
                          runner->context_length);
    }
    staged_file output;
    tenon_status status = cli_runner_load(runner, error);
    status = status ? status : cli_runner_start(runner, error);
    status = status ? status : cli_output_open(&output, path, "an NPY file", is_npy, error);
    if (status != TENON_OK) {
        return status;
    }
    return cli_output_close(&output, write_rows(runner, tokens, count, output.stream, error),
                            error);
}

int cli_logits(int argc, char **argv) {
    cli_runner runner = CLI_RUNNER_INIT;
    const char *list = "";
    const char *path = "";
    const cli_option options[] = {
        CLI_RUNNER_OPTIONS(&runner),
        CLI_SOURCE_OPTIONS(&runner),
        {"tokens", NULL, "ID,...", "the token ids", .required = true, .text = &list},
        {"output", "o", "OUT.npy", "the file to write; - is stdout", .required = true,
         .text = &path},
        cli_count_option("ctx-size", "c", "context (default: as many as the tokens)", 0,
                         &runner.context_length),
    };
    cli_parse(argc, argv, "Write a row of f32 logits for each token. Needs no tokenizer.", options,
              COUNT(options));

    int32_t *tokens;
    int64_t count = 0;
    int result = parse_tokens(list, &tokens, &count);
    if (result == CLI_OK) {
        tenon_error error = TENON_INIT(tenon_error);
        result = cli_report(save_logits(&runner, tokens, count, path, &error), &error);
    }
    cli_runner_close(&runner);
    free(tokens);
    return result;
}
