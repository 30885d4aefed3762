/* The command line.  */
#include "check.h"

#include "session.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

enum { SUCCEEDED = 0, FAILED = 1, MISUSED = 2, GO_ON = -1 };

static const struct {
    const char *name, *value, *help;
    int key;
} flags[] = {
    {"plugin", "FILE", "check this plugin, and not the selected devices", 'p'},
    {"device", "LIST", "check these, named as in TENON_BACKEND", 'd'},
    {"op", "NAME", "only the cases that hold this op", 'o'},
    {"seed", "N", "draws the values and sizes (default: 1)", 's'},
    {"case", "N", "only the case of this number", 'c'},
    {"shard", "I/N", "only every Nth case, starting at case I", 'S'},
    {"large", NULL, "add the cases that need gigabytes or many seconds", 'l'},
    {"require", "FILE", "fail if a case that this list covers is refused", 'r'},
    {"timeout", "SECONDS", "when a case counts as hung (default: 60)", 't'},
    {"verbose", NULL, "print every case", 'v'},
    {"table", NULL, "run nothing, and print the ops and types that each device takes", 'T'},
    {"version", NULL, "show the release", 'V'},
    {"help", NULL, "show this help", 'h'},
};

static int print_help(const char *command) {
    printf("Usage: %s [OPTION...]\n"
           "Holds the selected devices to the reference, on seeded cases of every op and type.\n\n",
           command);
    for (size_t i = 0; i < COUNT(flags); i++) {
        int width = printf("  --%s %s", flags[i].name, flags[i].value ? flags[i].value : "");
        printf("%*s%s\n", 22 - width, "", flags[i].help);
    }
    return SUCCEEDED;
}

static int read_number(const char *flag, uint64_t low, uint64_t high, uint64_t *value,
                       tenon_error *error) {
    char *end;
    errno = 0;
    *value = strtoull(optarg, &end, 10);
    if (!isdigit((unsigned char)*optarg) || *end || errno || *value < low || *value > high) {
        return TENON_FAIL(error, MISUSED,
                          "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                          flag, low, high, optarg);
    }
    return GO_ON;
}

static int read_shard(check_session *session, tenon_error *error) {
    char *end;
    errno = 0;
    session->shard = strtoull(optarg, &end, 10);
    bool has_both =
        isdigit((unsigned char)*optarg) && *end == '/' && isdigit((unsigned char)end[1]);
    session->shard_count = has_both ? strtoull(end + 1, &end, 10) : 0;
    if (*end || errno || session->shard < 1 || session->shard > session->shard_count) {
        return TENON_FAIL(error, MISUSED, "--shard takes I/N, with I from 1 to N, not '%s'",
                          optarg);
    }
    return GO_ON;
}

static int apply_flag(check_session *session, int key, const char *word, tenon_error *error) {
    switch (key) {
    case 'p':
        session->plugin = optarg;
        return GO_ON;
    case 'd':
        session->devices = optarg;
        return GO_ON;
    case 'r':
        session->requirements_path = optarg;
        return GO_ON;
    case 'o':
        session->op = check_op_from_name(optarg);
        return session->op
                   ? GO_ON
                   : TENON_FAIL(error, MISUSED, "unknown op '%s'; --table lists them", optarg);
    case 's':
        return read_number("seed", 0, UINT64_MAX, &session->seed, error);
    case 'c':
        return read_number("case", 1, UINT32_MAX, &session->only_case, error);
    case 'S':
        return read_shard(session, error);
    case 't':
        return read_number("timeout", 1, 86400, &session->seconds, error);
    case 'l':
    case 'v':
    case 'T':
        *(key == 'l' ? &session->large : key == 'v' ? &session->verbose : &session->table) = true;
        return GO_ON;
    case 'V':
        printf("tenon %s (ABI %u.%u)\n", tenon_version(), TENON_ABI_MAJOR_OF(tenon_abi_version()),
               TENON_ABI_MINOR_OF(tenon_abi_version()));
        return SUCCEEDED;
    case 'h':
        return print_help(session->command);
    case ':':
        return TENON_FAIL(error, MISUSED, "%s needs a value", word);
    default:
        return TENON_FAIL(error, MISUSED, "unexpected argument '%s'; see '%s --help'", word,
                          session->command);
    }
}

static int parse(check_session *session, int argc, char **argv, tenon_error *error) {
    struct option options[COUNT(flags) + 1] = {0};
    for (size_t i = 0; i < COUNT(flags); i++) {
        options[i] = (struct option){flags[i].name, flags[i].value != NULL, NULL, flags[i].key};
    }
    int status = GO_ON;
    while (status == GO_ON && optind < argc) {
        const char *word = argv[optind];
        int key = getopt_long_only(argc, argv, "+:h", options, NULL);
        status = apply_flag(session, key, word, error);
    }
    return status;
}

static int run(check_session *session, tenon_error *error) {
    static void (*const families[])(check_list *) = {
        check_list_moving,    check_list_elementwise, check_list_rows,    check_list_products,
        check_list_attention, check_list_sparse,      check_list_windows, check_list_recurrent,
        check_list_chains,    check_list_glue,        check_list_batches, check_list_encoding};
    session->list.random = session->seed;
    for (size_t i = 0; i < COUNT(families); i++) {
        families[i](&session->list);
    }
    if (session->list.lacks_memory) {
        return TENON_FAIL(error, FAILED, "out of memory");
    }
    if (session->only_case > session->list.count || session->shard > session->list.count) {
        return TENON_FAIL(error, MISUSED, "the last case is %zu", session->list.count);
    }
    check_child_resume(session);
    if ((session->requirements_path && !check_read_requirements(session, error)) ||
        !check_find_devices(session, error)) {
        return FAILED;
    }
    return (session->table ? check_print_table : check_report)(session) ? SUCCEEDED : FAILED;
}

int check_main(const char *command, int argc, char **argv) {
    check_session session = {
        .command = command, .seed = 1, .shard = 1, .shard_count = 1, .seconds = DEFAULT_SECONDS};
    tenon_error error = TENON_INIT(tenon_error);
    int status = parse(&session, argc, argv, &error);
    status = status == GO_ON ? run(&session, &error) : status;
    if (*error.message) {
        fprintf(stderr, "%.*s: %s\n", (int)strcspn(command, " "), command, error.message);
    }
    free(session.list.cases);
    return status;
}
