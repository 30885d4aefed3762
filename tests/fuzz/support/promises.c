#include "fuzz/fuzz.h"

tenon_error fuzz_error = {.size = sizeof fuzz_error};
static tenon_error last_failure = {.size = sizeof last_failure};

void fuzz_abort(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: %s does not hold; the last message was: %s\n", file, line, condition,
            last_failure.message);
    abort();
}

bool succeeded(tenon_status status) {
    if (status == TENON_OK) {
        return true;
    }
    last_failure = fuzz_error;
    REQUIRE(status > TENON_OK && status <= TENON_NOT_FINITE);
    REQUIRE(fuzz_error.message[0] && !strpbrk(fuzz_error.message, "\r\n\033"));
    fuzz_error.message[0] = '\0';
    return false;
}

const char *last_message(void) {
    return last_failure.message;
}
