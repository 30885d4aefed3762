/* The conformance check, which is both `tenon check` and the program tenon-check. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

/* `command` is how the user starts it, for messages. Returns the exit status. */
int check_main(const char *command, int argc, char **argv);

#endif
