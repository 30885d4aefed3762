#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLANKS " \t\r"

char *text_trim(char *text) {
    text += strspn(text, BLANKS);
    for (char *end = strchr(text, '\0'); end > text && strchr(BLANKS, end[-1]); end--) {
        end[-1] = '\0';
    }
    return text;
}

char *text_split(char **left, const char *separator) {
    char *right = *left;
    *left = text_trim(strsep(&right, separator));
    return right ? text_trim(right) : NULL;
}

bool text_number(const char *text, uint32_t least, uint32_t most, uint32_t *number) {
    if (!*text || text[strspn(text, "0123456789")]) {
        return false;
    }
    unsigned long long value = strtoull(text, NULL, 10);
    *number = (uint32_t)value;
    return value >= least && value <= most;
}

/* Gives an errno. */
static int read_open_file(int file, size_t most_bytes, struct arena *arena, char **text) {
    struct stat facts;
    if (fstat(file, &facts) != 0) {
        return errno;
    }
    if (!S_ISREG(facts.st_mode) || (uint64_t)facts.st_size > most_bytes) {
        return S_ISREG(facts.st_mode) ? EFBIG : EINVAL;
    }
    *text = ARENA_NEW(arena, char, (size_t)facts.st_size + 1);
    if (!*text) {
        return ENOMEM;
    }
    ssize_t bytes = read(file, *text, (size_t)facts.st_size);
    return bytes < 0 ? errno : strlen(*text) < (size_t)bytes ? EILSEQ : 0;
}

char *text_read(const char *path, size_t most_bytes, struct arena *arena) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return NULL;
    }
    char *text = NULL;
    int failure = read_open_file(file, most_bytes, arena, &text);
    close(file);
    errno = failure;
    return failure ? NULL : text;
}
