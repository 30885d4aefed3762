#include "common.h"

void format_error(tenon_error *error, const char *format, ...) {
    if (error) {
        char message[sizeof error->message]; /* an argument may be the previous message */
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        memcpy(error->message, message, strlen(message) + 1);
    }
}

#undef tenon_type

const tenon_type_info *find_type(uint32_t type) {
    return tenon_type(type);
}
