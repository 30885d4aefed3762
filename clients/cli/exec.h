/* How tenon exec runs its program, and what it says once that has ended. */
#ifndef TENON_CLI_EXEC_H
#define TENON_CLI_EXEC_H

#include "../ggml/exec/ledger.h"
#include "cli.h"

/* Says why, if no node ran on Tenon; and names the ops that it declined, if any. */
void exec_explain(const ledger *counts, const char *program);
tenon_status exec_write_report(const ledger *counts, FILE *file, tenon_error *error);

enum { EXEC_CANNOT_RUN = 126, EXEC_NOT_FOUND = 127 }; /* as shells have them */

/* `command` is the end of main's arguments. Gives the status of waitpid, or 0 and errno's value in
 * `fault` if the program did not start. */
int exec_run(char **command, int *fault);
/* Dies of the signal that such a status names, or else gives its exit status. */
int exec_end_as(int status);
/* Whether a file that starts so is such a report. */
bool exec_is_report(const char *start);

#endif
