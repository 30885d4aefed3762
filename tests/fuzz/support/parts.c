#include "parts.h"

static char seed[1 << 15];
static size_t seed_size;

static bytes contents_from(const char *start, const char *end) {
    const char *next = memmem(start, end - start, PART_MARK, strlen(PART_MARK));
    return (bytes){start, (next ? next : end) - start};
}

bytes find_part(bytes input, const char *name) {
    char heading[64];
    size_t length = snprintf(heading, sizeof heading, PART_MARK "%s\n", name);
    const char *found = memmem(input.data, input.size, heading, length);
    return found ? contents_from(found + length, input.data + input.size) : (bytes){0};
}

bytes next_part(bytes *rest) {
    const char *end = rest->data + rest->size;
    const char *mark = memmem(rest->data, rest->size, PART_MARK, strlen(PART_MARK));
    const char *line_end = mark ? memchr(mark + 1, '\n', end - mark - 1) : NULL;
    if (!line_end) {
        return (bytes){0};
    }
    bytes contents = contents_from(line_end + 1, end);
    rest->data = contents.data + contents.size;
    rest->size = end - rest->data;
    return contents;
}

char *part_string(bytes input, const char *name) {
    bytes part = find_part(input, name);
    return part.data ? strndup(part.data, part.size) : NULL;
}

static void append(const char *data, size_t size) {
    REQUIRE(size <= sizeof seed - seed_size);
    memcpy(seed + seed_size, data, size);
    seed_size += size;
}

__attribute__((format(printf, 1, 0))) static void append_text(const char *format,
                                                              va_list arguments) {
    char *text;
    REQUIRE(vasprintf(&text, format, arguments) >= 0);
    for (const char *at = text; *at; at++) {
        append(*at == '\'' ? "\"" : *at == '`' ? "'" : at, 1);
    }
    free(text);
}

void seed_part(const char *name, bytes contents) {
    seed_more(PART_MARK "%s\n", name);
    append(contents.data, contents.size);
}

void seed_text(const char *name, const char *format, ...) {
    seed_more(PART_MARK "%s\n", name);
    va_list arguments;
    va_start(arguments, format);
    append_text(format, arguments);
    va_end(arguments);
}

void seed_more(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_text(format, arguments);
    va_end(arguments);
}

bytes seed_so_far(void) {
    return (bytes){seed, seed_size};
}

void end_seed(void) {
    fuzz_add_seed(seed_so_far());
    drop_seed();
}

void drop_seed(void) {
    seed_size = 0;
}
