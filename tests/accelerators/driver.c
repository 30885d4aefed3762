/* A driver that crashes while it loads. */
#include <signal.h>

__attribute__((constructor)) static void start(void) {
    raise(SIGSEGV);
}
