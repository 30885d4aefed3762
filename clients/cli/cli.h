/* What the commands share. A command gets its own name as argv[0] and returns the exit status.
 * Results go to stdout, whose write errors main.c reports; everything else goes to stderr. */
#ifndef TENON_CLI_H
#define TENON_CLI_H

#include "support/staged.h"
#include "system/idioms.h"
#include "system/program.h"

#include <jansson.h>
#include <stdbool.h>
#include <tenon/models/chat.h>
#include <tenon/tenon.h>

enum { CLI_OK = 0, CLI_FAILED = 1, CLI_USAGE = 2 };

/* The commands, each with a row in main.c. */
int cli_devices(int argc, char **argv);
int cli_exec(int argc, char **argv);
int cli_run(int argc, char **argv);
int cli_embed(int argc, char **argv);
int cli_logits(int argc, char **argv);
int cli_perplexity(int argc, char **argv);
int cli_explain(int argc, char **argv);
int cli_bench(int argc, char **argv);
int cli_prompt(int argc, char **argv);
int cli_tokenize(int argc, char **argv);
int cli_inspect(int argc, char **argv);
int cli_convert(int argc, char **argv);
int cli_quantize(int argc, char **argv);
int cli_imatrix(int argc, char **argv);

/* options.c */

/* Every value that a flag was given. The caller frees `items`. */
typedef struct cli_list {
    const char **items;
    size_t count;
} cli_list;

/* A flag, or an operand if it has no name. It sets the pointer below that is not null, if any. */
typedef struct cli_option {
    const char *name;    /* "model" for --model; one dash does as well as two */
    const char *aliases; /* other names, between spaces; a single letter makes a short flag */
    const char *value;   /* "FILE", for the help; null for a switch */
    const char *help;
    bool required;
    const char *const *unless; /* may be null; the text of -hf, which serves in its place */
    bool *on;
    bool *off; /* an opposite switch, which this overrides if it comes later */
    const char **text;
    cli_list *list;
    int64_t *integer; /* from `low` to `high` */
    double *real;     /* likewise */
    uint32_t *type;   /* a TENON_TYPE_*, named in any case */
    char ***rest;     /* this operand and all after it, flags too */
    double low, high;
    const char
        *words; /* between spaces: each sets `integer` to -1, or is all that the flag takes */
} cli_option;

/* Returns only if the command should go on: it exits after --help, --version or wrong usage. */
void cli_parse(int argc, char **argv, const char *summary, const cli_option *options, size_t count);
/* The same, for a program of that name. */
void cli_parse_as(const char *program, int argc, char **argv, const char *summary,
                  const cli_option *options, size_t count);
/* Gives an option one value, or exits for a wrong one. */
void cli_store(const cli_option *option, const char *text);
void cli_print_help(const char *command, const char *summary, const cli_option *options,
                    size_t count);
void cli_print_version(void);
/* Whether all of `text` is a decimal integer from `low` to `high`. */
bool cli_parse_integer(const char *text, int64_t low, int64_t high, int64_t *value);

cli_option cli_model_option(const char **path);  /* -m, required */
cli_option cli_threads_option(int64_t *threads); /* -t */
cli_option cli_json_option(bool *json);          /* --json */

/* messages.c: each message is one escaped line on stderr. Any thread may print one. */

#define CLI_PRINTF __attribute__((format(printf, 1, 2)))
CLI_PRINTF void cli_note(const char *format, ...);
CLI_PRINTF int cli_fail(const char *format, ...);  /* returns CLI_FAILED */
CLI_PRINTF int cli_usage(const char *format, ...); /* returns CLI_USAGE */
/* The exit status for a library's status, after printing the message of a failure. */
int cli_report(tenon_status status, const tenon_error *error);

/* Draws a line that the next call or message replaces, if stderr is a terminal. A total of 0
 * is unknown. */
void cli_progress(const char *label, uint64_t done, uint64_t total);
void cli_progress_end(void);
/* Monotonic. */
double cli_seconds(void);

/* A context that logs to stderr. 0 threads is the default, and -1 every CPU. */
tenon_status cli_context_create(int64_t threads, tenon_context **context, tenon_error *error);
/* The same, with an option after those of TENON_OPTIONS. */
tenon_status cli_context_create_with(int64_t threads, const char *option, tenon_context **context,
                                     tenon_error *error);

/* escape.c: text from a file may hold anything, NUL and broken UTF-8 included. */

/* On one line, with controls and stray bytes as \n or \x1b. */
void cli_print_escaped(FILE *out, const char *text, size_t length);
/* The same of a C string, on stdout, with spaces after it up to `width` bytes. */
void cli_print_name(const char *name, int width);
/* As cli_print_escaped, but newlines and tabs stay. */
void cli_print_prose(FILE *out, const char *text, size_t length);
/* On stdout: as it is, or as cli_print_prose on a terminal. */
void cli_print_text(const char *text, size_t length);
/* On one line, between double quotes; those inside and backslashes are escaped too. */
void cli_print_quoted(FILE *out, const char *text, size_t length);
/* The inside of a quoted DOT string. */
void cli_print_dot(FILE *out, const char *text);
/* A new JSON string, with U+FFFD for each stray byte; null without memory. */
json_t *cli_json_string(const char *text, size_t length);
/* The same of a C string; a null one gives JSON's null. */
json_t *cli_json_text(const char *text);
/* Writes `value` on stdout in ASCII, which is safe on a terminal too, and releases it. False if it
 * is null, or memory or the output fails. */
bool cli_dump_json(json_t *value, size_t flags);
/* Gives `item` to an array. If either is null or memory runs out, the array becomes null. */
void cli_json_append(json_t **array, json_t *item);
/* Prints `value` on stdout and releases it. A null one is reported as a lack of memory. Returns
 * the exit status. */
int cli_print_json(json_t *value);

/* files.c */

/* Every byte of a file, or of stdin for "-", with a NUL after them. The caller frees `text`. */
tenon_status cli_read_file(const char *path, uint64_t limit, char **text, size_t *length,
                           tenon_error *error);
/* The same, as the text that its writer meant: without a byte-order mark or a final newline, and
 * with CRLF as LF. UTF-16 is refused. */
tenon_status cli_read_prose(const char *path, uint64_t limit, char **text, size_t *length,
                            tenon_error *error);
/* The same of a template or JSON: without a byte-order mark, and refused unless it is UTF-8. */
tenon_status cli_read_source(const char *path, uint64_t limit, char **text, size_t *length,
                             tenon_error *error);
/* Reports a write error on stdout, once. */
tenon_status cli_flush_stdout(tenon_error *error);

/* A file that appears under its name only when complete, and replaces only one of its kind. A
 * device, a pipe or "-", for stdout, is written directly. Close it only after a success. */
tenon_status cli_output_open(staged_file *output, const char *path, const char *kind,
                             bool (*is_of_kind)(const char *start), tenon_error *error);
/* Keeps the file if `status` is TENON_OK and every write succeeded, and removes it otherwise.
 * Returns the first failure. */
tenon_status cli_output_close(staged_file *output, tenon_status status, tenon_error *error);

/* prompt.c */

/* The flags that choose a chat template and set its variables. */
typedef struct cli_chat_flags {
    const char *template_path, *options;
} cli_chat_flags;

cli_option cli_template_option(cli_chat_flags *flags);
cli_option cli_template_variables_option(cli_chat_flags *flags);
/* The template of the flags, or else the model's. With a template file, the model may be null. */
tenon_status cli_chat_create(const cli_chat_flags *flags, const tenon_gguf *gguf,
                             const tenon_tokenizer *tokenizer, tenon_chat **chat,
                             tenon_error *error);
/* As tenon_chat_tokenize_with, of one user's message after a system message, which may be null. */
tenon_status cli_chat_prompt(const tenon_chat *chat, const cli_chat_flags *flags,
                             const char *system, const char *text, size_t length, int32_t **tokens,
                             uint64_t *count, tenon_error *error);

/* fetch.c: the path of the file for -hf, which the caller frees. If fetching fails, the command
 * exits. */
tenon_status cli_fetch(const char *name, int64_t threads, char **path, tenon_error *error);

/* convert.c: as tenon convert does it. */
tenon_status cli_convert_folder(const char *folder, const char *output, const char *type,
                                int64_t threads, tenon_error *error);

/* interrupt.c */

/* From now on SIGINT, SIGTERM, SIGHUP and SIGPIPE only make cli_interrupted non-zero, so that the
 * command can clean up. The process dies of the first of them when the command returns. */
void cli_defer_interrupts(void);
/* From now on a mapped file that has been cut short, or cannot be read, gives zeros in place of
 * SIGBUS, and makes cli_interrupted non-zero. `name` stands for the file, and is kept. */
void cli_guard_input(const char *name);
/* The failure that this has met, if any. */
tenon_status cli_check_input(tenon_error *error);
/* Has the form of an abort callback, and ignores `user`. */
int32_t cli_interrupted(void *user);
void cli_deliver_interrupt(void);
/* Delivers any, and lets signals end the process at once again. */
void cli_stop_deferring(void);
/* Between these two SIGINT only makes cli_interrupted non-zero. The second says whether one came,
 * and forgets it. */
void cli_catch_interrupt(void);
bool cli_forgive_interrupt(void);

#endif
