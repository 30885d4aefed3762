#include "check.h"
#include "system/program.h"

#include <stdio.h>

int main(int argc, char **argv) {
    system_start_program(&argc, &argv);
    int status = check_main("tenon-check", argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fputs("tenon-check: cannot write to standard output\n", stderr);
        return 1;
    }
    return status;
}
