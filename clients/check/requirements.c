/* A backend's list of what it must support. Each line is `OP... : TYPE...`; see docs/plugins.md. */
#include "session.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#define SPACES " \t\r\n,"

uint32_t check_op_from_name(const char *name) {
    for (uint32_t op = 1; op < TENON_OP_LIMIT; op++) {
        if (tenon_op_name(op) && strcasecmp(tenon_op_name(op), name) == 0) {
            return op;
        }
    }
    return 0;
}

static bool add_ops(check_requirement *line, const char *word) {
    if (strcasecmp(word, "all") == 0) {
        memset(line->ops, true, sizeof line->ops);
        return true;
    }
    uint32_t op = check_op_from_name(word);
    line->ops[op] = true;
    return op != 0;
}

static bool add_types(check_requirement *line, const char *word) {
    bool is_known = strcasecmp(word, "strided") == 0;
    line->covers_strided_rows |= is_known;
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        const char *family = tenon_type_is_float(type)     ? "floats"
                             : tenon_type_is_integer(type) ? "integers"
                                                           : "quantized";
        if (tenon_type(type) &&
            (!strcasecmp(word, family) || !strcasecmp(word, tenon_type(type)->name))) {
            is_known = line->types[type] = true;
        }
    }
    return is_known;
}

bool check_has_dense_rows(const check_case *c) {
    for (int t = 1; t <= c->tensor_count; t++) {
        if (c->tensors[t].view >= STRIDED) {
            return false;
        }
    }
    return true;
}

static bool covers(const check_requirement *line, const check_case *c, const check_node *node) {
    bool is_covered = line->ops[node->op] && line->types[c->tensors[node->output].type] &&
                      (line->covers_strided_rows || check_has_dense_rows(c));
    for (int i = 0; i < TENON_MAX_INPUTS; i++) {
        uint32_t type = c->tensors[node->inputs[i]].type;
        bool is_index = i > 0 && tenon_type_is_integer(type);
        is_covered &= !node->inputs[i] || is_index || line->types[type];
    }
    return is_covered;
}

static bool covers_any(const check_requirement *line, const check_list *list) {
    for (const check_case *c = list->cases; c < list->cases + list->count; c++) {
        for (int n = 0; n < c->node_count; n++) {
            if (covers(line, c, &c->nodes[n])) {
                return true;
            }
        }
    }
    return false;
}

static bool read_line(check_session *session, char *text, tenon_error *error) {
    text[strcspn(text, "#")] = '\0';
    if (!text[strspn(text, SPACES)]) {
        return true;
    }
    if (!strchr(text, ':') || session->requirement_count == REQUIREMENT_LIMIT) {
        return TENON_FAIL(error, false, "expected at most %d lines of the form OP... : TYPE...",
                          REQUIREMENT_LIMIT);
    }
    check_requirement *line = &session->requirements[session->requirement_count++];
    char *sides[2];
    sides[0] = strsep(&text, ":");
    sides[1] = text;
    for (int side = 0; side < 2; side++) {
        for (const char *word; (word = strsep(&sides[side], SPACES));) {
            if (*word && !(side ? add_types : add_ops)(line, word)) {
                return TENON_FAIL(error, false, "unknown %s '%s'", side ? "type" : "op", word);
            }
        }
    }
    return covers_any(line, &session->list) ||
           TENON_FAIL(error, false,
                      "it covers no case; name the ops, and the types of all their operands");
}

bool check_read_requirements(check_session *session, tenon_error *error) {
    const char *path = session->requirements_path;
    FILE *file = fopen(path, "re");
    if (!file) {
        return TENON_FAIL(error, false, "%s: %s", path, strerror(errno));
    }
    char *text = NULL;
    size_t capacity = 0;
    bool is_sound = true;
    for (int number = 1; is_sound && getline(&text, &capacity, file) >= 0; number++) {
        size_t mark = strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
        is_sound = read_line(session, text + mark, error) ||
                   TENON_FAIL(error, false, "%s:%d: %s", path, number, error->message);
    }
    if (is_sound && (ferror(file) || !session->requirement_count)) {
        is_sound = TENON_FAIL(error, false, "%s: %s", path,
                              ferror(file) ? strerror(errno) : "it requires nothing");
    }
    free(text);
    fclose(file);
    return is_sound;
}

bool check_is_required(const check_session *session, const check_case *c) {
    for (int n = 0; n < c->node_count; n++) {
        bool is_covered = false;
        for (size_t i = 0; i < session->requirement_count; i++) {
            is_covered |= covers(&session->requirements[i], c, &c->nodes[n]);
        }
        if (!is_covered) {
            return false;
        }
    }
    return true;
}
