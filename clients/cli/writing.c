#include "writing.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tenon/models/tokenizer.h>

enum { FIRST_ESTIMATE_SECONDS = 5, MARK_SECONDS = 120 };

cli_option cli_output_operand(cli_writing *job) {
    return (cli_option){.value = "OUT.gguf",
                        .help = "the file to write",
                        .required = true,
                        .text = &job->config.output};
}

cli_option cli_pure_option(cli_writing *job) {
    return (cli_option){"pure", .help = "give every matrix the one type, with no mix",
                        .on = &job->is_pure};
}

cli_option cli_tensor_type_option(cli_writing *job) {
    return (cli_option){
        "tensor-type", NULL, "PATTERN=TYPE",
        "the type of the matrices whose names have this regular expression; may be repeated",
        .list = &job->tensor_types};
}

/* The pace is that of the last few minutes, since resumed work goes faster at first. */
static int32_t show_progress(void *user, uint64_t done, uint64_t total) {
    cli_writing *job = user;
    double now = cli_seconds();
    if (job->marks[1].seconds == 0 || now - job->marks[1].seconds > MARK_SECONDS) {
        job->marks[0] = job->marks[1];
        job->marks[1].seconds = now;
        job->marks[1].done = (double)done;
        job->marks[0] = job->marks[job->marks[0].seconds == 0];
    }
    char label[64];
    double seconds = now - job->marks[0].seconds, gained = (double)done - job->marks[0].done;
    if (seconds >= FIRST_ESTIMATE_SECONDS && gained > 0) {
        double left = (double)(total - done) * seconds / gained;
        snprintf(label, sizeof label, "%s, about %.0f %s left,", job->activity,
                 ceil(left < 90 ? left : left / 60), left < 90 ? "s" : "min");
    } else {
        snprintf(label, sizeof label, "%s", job->activity);
    }
    cli_progress(label, done, total);
    return cli_interrupted(user);
}

static void show_notice(void *user, const char *message) {
    (void)user;
    cli_note("%s", message);
}

tenon_status cli_write(cli_writing *job, tenon_error *error) {
    tenon_convert_config *config = &job->config;
    char *text = NULL;
    size_t length = 0;
    tenon_context *context = NULL;
    tenon_status status =
        job->text_path
            ? cli_read_prose(job->text_path, TENON_TOKENIZER_MAX_TEXT_BYTES, &text, &length, error)
            : TENON_OK;
    if (status == TENON_OK && text && memchr(text, 0, length)) {
        status = TENON_FAIL(error, TENON_BAD_FILE, "%s is not text: it holds zero bytes",
                            job->text_path);
    }
    status = status ? status : cli_context_create(job->threads, &context, error);
    if (status == TENON_OK) {
        config->size = sizeof *config;
        config->progress = show_progress;
        config->notice = show_notice;
        config->user = job;
        config->flags |= job->is_pure ? TENON_CONVERT_PURE : 0;
        config->tensor_types = job->tensor_types.items;
        config->tensor_type_count = (uint32_t)job->tensor_types.count;
        config->text = text;
        config->text_bytes = length;
        cli_defer_interrupts();
        cli_guard_input(config->input);
        status = job->write(context, config, error);
    }
    tenon_context_destroy(context);
    free(text);
    free((void *)job->tensor_types.items);
    return status;
}

static bool is_same_file(const char *first, const char *second) {
    struct stat a, b;
    return first && stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

int cli_write_model(cli_writing *job) {
    const tenon_convert_config *config = &job->config;
    if (tenon_convert_check_type(config->output, NULL) == TENON_OK) {
        return cli_usage("OUT.gguf goes before the type '%s'", config->output);
    }
    tenon_error error = TENON_INIT(tenon_error);
    if (config->type && tenon_convert_check_type(config->type, &error) != TENON_OK) {
        return cli_usage("%s", error.message);
    }
    /* Quantizing cannot be undone. */
    if (is_same_file(config->input, config->output) ||
        is_same_file(config->importance, config->output)) {
        return cli_fail("%s is also the input, so it is not replaced: give the output another name",
                        config->output);
    }
    return cli_report(cli_write(job, &error), &error);
}
