/* There are no processes. A child's function runs to its end at once, and writes to a file, so a
 * crash or a hang in it is the program's. */
#include "system/program.h"

#include <stdio.h>
#include <unistd.h>

bool system_child_start(system_child *child, system_child_function *function, const void *context,
                        const void *order, size_t order_bytes) {
    (void)order_bytes;
    FILE *answers = tmpfile();
    if (answers) {
        *child = (system_child){(intptr_t)answers, fileno(answers)};
        function(context, order, child->pipe);
        lseek(child->pipe, 0, SEEK_SET);
    }
    return answers;
}

void system_child_resume(system_child_function *function, const void *context, void *order,
                         size_t order_bytes) {
    (void)function, (void)context, (void)order, (void)order_bytes;
}

enum system_answer system_child_read(system_child *child, void *to, size_t bytes, int seconds) {
    (void)seconds;
    return read(child->pipe, to, bytes) == (ssize_t)bytes ? SYSTEM_ANSWERED : SYSTEM_ENDED;
}

int system_child_end(system_child *child, bool kills, const char **crash) {
    (void)kills;
    fclose((FILE *)child->process); // NOLINT(performance-no-int-to-ptr)
    child->process = 0;
    *crash = NULL;
    return 0;
}
