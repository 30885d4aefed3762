/* Variables, strings and patterns. */
#include "wide.h"

#include <fnmatch.h>

/* A value must outlive its caller, so each one that has been seen is kept. */
static char *kept(char *value) {
    static struct known {
        struct known *next;
        char *value;
    } * all;
    static SRWLOCK lock = SRWLOCK_INIT;
    AcquireSRWLockExclusive(&lock);
    struct known *it = all;
    while (it && strcmp(it->value, value) != 0) {
        it = it->next;
    }
    if (!it && (it = malloc(sizeof *it))) {
        *it = (struct known){all, value};
        all = it;
        value = NULL;
    }
    ReleaseSRWLockExclusive(&lock);
    free(value);
    return it ? it->value : NULL;
}

char *getenv(const char *name) {
    wchar_t wide[PATH_MAX];
    DWORD room = widen(wide, name) ? GetEnvironmentVariableW(wide, NULL, 0) : 0;
    wchar_t *value = room ? calloc(room, sizeof *value) : NULL;
    char *text =
        value && GetEnvironmentVariableW(wide, value, room) < room ? narrow_copy(value) : NULL;
    free(value);
    return text ? kept(text) : NULL;
}

int setenv(const char *name, const char *value, int overwrites) {
    const int room = (int)strlen(value) + 1;
    wchar_t wide_name[PATH_MAX], *wide_value = calloc(room, sizeof *wide_value);
    bool is_set = (!overwrites && getenv(name)) ||
                  (wide_value && widen(wide_name, name) &&
                   MultiByteToWideChar(CP_UTF8, 0, value, -1, wide_value, room) &&
                   SetEnvironmentVariableW(wide_name, wide_value));
    free(wide_value);
    return is_set ? 0 : -1;
}

int unsetenv(const char *name) {
    wchar_t wide[PATH_MAX];
    return widen(wide, name) && SetEnvironmentVariableW(wide, NULL) ? 0 : -1;
}

/* A console gives zeros for what is not ASCII, unless it is read in UTF-16. Ctrl-Z ends the input.
 */
static ssize_t read_typed_line(char **line, size_t *room, HANDLE console) {
    enum { LONGEST_LINE = 8192, END_OF_INPUT = 0x1a };
    wchar_t typed[LONGEST_LINE + 1] = {0};
    DWORD length = 0;
    bool is_read = ReadConsoleW(console, typed, LONGEST_LINE, &length, NULL) && length > 0;
    char *text = is_read && *typed != END_OF_INPUT ? narrow_copy(typed) : NULL;
    if (!text) {
        return -1;
    }
    free(*line);
    *line = text;
    *room = strlen(text) + 1;
    return (ssize_t)strlen(text);
}

ssize_t getline(char **line, size_t *room, FILE *file) {
    if (GetConsoleMode(handle_of(fileno(file)), &(DWORD){0})) {
        return read_typed_line(line, room, handle_of(fileno(file)));
    }
    size_t length = 0;
    for (int byte = 0; byte != '\n' && (byte = getc(file)) != EOF;) {
        if (!*line || length + 2 > *room) {
            char *longer = realloc(*line, 2 * length + 128);
            if (!longer) {
                return -1;
            }
            *line = longer;
            *room = 2 * length + 128;
        }
        (*line)[length++] = (char)byte;
        (*line)[length] = '\0';
    }
    return length > 0 ? (ssize_t)length : -1;
}

char *strsep(char **text, const char *separators) {
    char *start = *text, *end = start ? strpbrk(start, separators) : NULL;
    if (end) {
        *end++ = '\0';
    }
    *text = end;
    return start;
}

/* By a rolling hash, since a chat template chooses both arguments. */
void *memmem(const void *bytes, size_t length, const void *part, size_t part_length) {
    const uint64_t base = 257, modulus = 4294967291;
    const uint8_t *text = bytes, *wanted = part;
    if (part_length > length) {
        return NULL;
    }
    uint64_t goal = 0, window = 0, power = 1;
    for (size_t i = 0; i < part_length; i++) {
        goal = (goal * base + wanted[i]) % modulus;
        window = (window * base + text[i]) % modulus;
        power = power * base % modulus;
    }
    for (size_t at = 0;; at++) {
        if (window == goal && memcmp(text + at, wanted, part_length) == 0) {
            return (void *)(text + at);
        }
        if (at + part_length == length) {
            return NULL;
        }
        window = (window * base + text[at + part_length] + (modulus - power) * text[at]) % modulus;
    }
}

char *strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

char *stpcpy(char *to, const char *from) {
    size_t length = strlen(from);
    return (char *)memcpy(to, from, length + 1) + length;
}

/* POSIX gives the constants, so a seed makes the same model everywhere. */
long nrand48(unsigned short state[3]) {
    uint64_t x =
        (state[0] | (uint64_t)state[1] << 16 | (uint64_t)state[2] << 32) * 0x5deece66d + 0xb;
    for (int i = 0; i < 3; i++) {
        state[i] = (unsigned short)(x >> 16 * i);
    }
    return (long)(x >> 17 & INT32_MAX);
}

/* The pattern after its first item, if that takes the byte; or else null. */
static const char *after_item(const char *pattern, char byte) {
    const char *end = *pattern == '[' ? strchr(pattern, ']') : NULL;
    if (!end) {
        return *pattern == '?' || *pattern == byte ? pattern + 1 : NULL;
    }
    for (const char *at = pattern + 1; at < end; at++) {
        const char least = *at;
        at += at[1] == '-' && at + 2 < end ? 2 : 0;
        if (byte >= least && byte <= *at) {
            return end + 1;
        }
    }
    return NULL;
}

int fnmatch(const char *pattern, const char *text, int flags) {
    (void)flags;
    const char *after_star = NULL, *retry = NULL, *rest;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if ((rest = after_item(pattern, *text))) {
            pattern = rest;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return 1;
        }
    }
    return pattern[strspn(pattern, "*")] != '\0';
}
