/* tenon exec: runs a program with the library preloaded that gives its ggml the adapter. */
#include "exec.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PRELOADED "libtenon-exec.so"

static tenon_status fail_system(tenon_error *error, const char *what) {
    return TENON_FAIL(error, TENON_IO_FAILED, "cannot %s: %s", what, strerror(errno));
}

/* Beside libtenon first, so that a moved prefix runs. */
static tenon_status find_preloaded(char path[PATH_MAX], tenon_error *error) {
    Dl_info host;
    char beside[PATH_MAX] = "";
    const char *slash = dladdr(tenon_version(), &host) ? strrchr(host.dli_fname, '/') : NULL;
    if (slash) {
        snprintf(beside, sizeof beside, "%.*s/" PRELOADED, (int)(slash - host.dli_fname),
                 host.dli_fname);
    }
    if (!realpath(beside, path) && !realpath(ADAPTER_FOLDER "/" PRELOADED, path)) {
        return TENON_FAIL(error, TENON_NOT_FOUND,
                          "Tenon's ggml adapter is not installed: there is no %s",
                          ADAPTER_FOLDER "/" PRELOADED);
    }
    if (strpbrk(path, " :")) {
        return TENON_FAIL(error, TENON_INVALID,
                          "%s cannot be preloaded from a path with a space or a colon", path);
    }
    return TENON_OK;
}

static tenon_status preload(tenon_error *error) {
    char path[PATH_MAX], *list;
    tenon_status status = find_preloaded(path, error);
    if (status != TENON_OK) {
        return status;
    }
    const char *others = getenv("LD_PRELOAD"), *named = getenv("GGML_BACKEND_PATH");
    if (named && strcmp(basename(named), "libggml-tenon.so") == 0) {
        unsetenv("GGML_BACKEND_PATH"); /* or an older ggml would list the device twice */
    }
    if (asprintf(&list, "%s%s%s", others ? others : "", others ? ":" : "", path) < 0) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
    }
    status = setenv("LD_PRELOAD", list, 1) ? fail_system(error, "set LD_PRELOAD") : TENON_OK;
    free(list);
    return status;
}

/* The processes open it by path, since some programs close their children's descriptors. */
static tenon_status create_ledger(const ledger **made, tenon_error *error) {
    int file = memfd_create("tenon exec", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/fd/%d", (long)getpid(), file);
    if (file < 0 || ftruncate(file, sizeof **made) ||
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) || setenv(LEDGER_VARIABLE, path, 1) ||
        (*made = mmap(NULL, sizeof **made, PROT_READ, MAP_SHARED, file, 0)) == MAP_FAILED) {
        return fail_system(error, "create the shared memory for counting nodes");
    }
    return TENON_OK;
}

int cli_exec(int argc, char **argv) {
    const char *report_path = NULL;
    char **command = NULL;
    const cli_option options[] = {
        {.value = "PROGRAM [ARGUMENT...]",
         .help = "what to run: llama-cli, llama-server, whisper-cli, python",
         .required = true,
         .rest = &command},
        {"report", NULL, "FILE", "write JSON of the nodes that ran, and those that were declined",
         .text = &report_path},
    };
    cli_parse(argc, argv, "Run a program that is built on a shared ggml, on Tenon.", options,
              COUNT(options));

    tenon_error error = TENON_INIT(tenon_error);
    const ledger *counts = NULL;
    staged_file report = {0};
    tenon_status status = preload(&error);
    status = status ? status : create_ledger(&counts, &error);
    if (status == TENON_OK &&
        report_path) { /* a path that cannot be written is refused before the run */
        status = cli_output_open(&report, report_path, "a report", exec_is_report, &error);
    }
    if (status != TENON_OK) {
        return cli_report(status, &error);
    }
    int fault, ending = exec_run(command, &fault);
    if (fault) {
        status =
            TENON_FAIL(&error, TENON_NOT_FOUND, "cannot run %s: %s", *command, strerror(fault));
    } else {
        exec_explain(counts, *command);
        status = report_path ? exec_write_report(counts, report.stream, &error) : TENON_OK;
    }
    int result =
        cli_report(report_path ? cli_output_close(&report, status, &error) : status, &error);
    if (fault) {
        return fault == ENOENT ? EXEC_NOT_FOUND : EXEC_CANNOT_RUN;
    }
    return ending ? exec_end_as(ending) : result;
}
