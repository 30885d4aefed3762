/* What tenon exec says once its program has ended. */
#ifndef TENON_CLI_EXEC_H
#define TENON_CLI_EXEC_H

#include "../ggml/exec/ledger.h"
#include "cli.h"

/* Says why, if no node ran on Tenon; and names the ops that it declined, if any. */
void exec_explain(const ledger *counts, const char *program);
tenon_status exec_write_report(const ledger *counts, FILE *file, tenon_error *error);

#endif
