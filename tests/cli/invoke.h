/* Runs the built command in the working directory, which should be a scratch one. */
#ifndef TESTS_INVOKE_H
#define TESTS_INVOKE_H

#include "support/scratch.h"

/* What the latest run printed, until the next. */
extern char *tenon_stdout, *tenon_stderr;

/* Runs a shell line in which `tenon` is the command; gives its exit status. */
int invoke(const char *line);
/* Runs a line that ends in ">" or "2>", with a terminal after that, and requires success. Gives
 * the terminal's text, which must be short, until the next call. */
const char *invoke_on_terminal(const char *line);
/* It exits with `status`, with nothing on stdout and one line that contains `text` on stderr. */
void assert_refused(const char *line, int status, const char *text);
void assert_contains(const char *text, const char *part);

#endif
