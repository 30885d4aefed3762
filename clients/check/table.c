/* The table of ops and types by backend, in Markdown, from what devices say about the cases. */
#include "session.h"

#include <stdlib.h>

enum { ACCEPTED = 1, REFUSED = 2 };

typedef struct answers {
    uint8_t types[TENON_OP_LIMIT][TENON_TYPE_LIMIT]; /* for consecutive rows */
    uint8_t strided[TENON_OP_LIMIT];
    bool has_failed;
} answers;

/* Indices aside, the type of the first operand that is no float, or else that is not f32. */
static uint32_t type_under_test(const check_case *c) {
    const check_node *node = c->nodes;
    uint32_t found = F32;
    for (uint32_t i = 0, count = check_input_count(node); i <= count; i++) {
        int t = i < count ? node->inputs[i] : node->output;
        uint32_t type = c->tensors[t].type;
        bool is_index = i > 0 && tenon_type_is_integer(type) && node->op != TENON_OP_COPY;
        if (!is_index && !tenon_type_is_float(type)) {
            return type;
        }
        found = found == F32 && !is_index ? type : found;
    }
    return found;
}

static void hear(void *user, const check_case *c, check_verdict verdict, const char *why) {
    answers *it = user;
    if (verdict == BROKEN) {
        fprintf(stderr, "%s\n", why);
        it->has_failed = true;
        return;
    }
    check_image result = check_image_of(c, c->nodes->output);
    if (c->node_count == 1 && tenon_elements(&result.layout)) {
        uint32_t op = c->nodes->op;
        *(check_has_dense_rows(c) ? &it->types[op][type_under_test(c)] : &it->strided[op]) |=
            verdict == PASSED ? ACCEPTED : REFUSED;
    }
}

static int is_quantized(uint32_t type) {
    return check_is_quantized(type);
}

static void print_cell(const answers *it, uint32_t op) {
    static const struct {
        const char *name;
        int (*has)(uint32_t type);
    } families[] = {{"floats", tenon_type_is_float},
                    {"integers", tenon_type_is_integer},
                    {"quantized", is_quantized}};
    const uint8_t *types = it->types[op];
    bool takes_any = false;
    for (size_t f = 0; f < COUNT(families); f++) {
        bool is_whole = true;
        for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
            is_whole &= !families[f].has(type) || types[type] == ACCEPTED;
        }
        for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
            if (families[f].has(type) && types[type] & ACCEPTED) {
                printf("%s %s%s", takes_any ? "," : "",
                       is_whole ? families[f].name : tenon_type(type)->name,
                       types[type] & REFUSED ? "†" : "");
                takes_any = true;
                if (is_whole) {
                    break;
                }
            }
        }
    }
    printf("%s |", !takes_any ? " none" : it->strided[op] & REFUSED ? " ‡" : "");
}

static void print_bound(check_bound bound) {
    const double terms[] = {bound.relative, bound.spread, bound.absolute};
    const char *const factors[] = {" x", " rms", ""};
    bool is_exact = true;
    for (size_t i = 0; i < COUNT(terms); i++) {
        if (terms[i] > 0) {
            printf("%s %.0e%s", is_exact ? "" : " +", terms[i], factors[i]);
            is_exact = false;
        }
    }
    printf("%s |", is_exact ? " exact" : "");
}

static void print_table(const check_session *session, const answers *devices) {
    fputs("| op | error bound |", stdout);
    for (size_t d = 0; d < session->device_count; d++) {
        printf(" %s |", session->names[d]);
    }
    fputs("\n|---|---|", stdout);
    for (size_t d = 0; d < session->device_count; d++) {
        fputs("---|", stdout);
    }
    putchar('\n');
    for (uint32_t op = TENON_OP_CUSTOM + 1; op < TENON_OP_LIMIT; op++) {
        if (tenon_op_name(op) && (!session->op || session->op == op)) {
            printf("| `%s` |", tenon_op_name(op));
            print_bound(check_op_bound(op));
            for (size_t d = 0; d < session->device_count; d++) {
                print_cell(&devices[d], op);
            }
            putchar('\n');
        }
    }
}

bool check_print_table(const check_session *session) {
    answers *devices = calloc(session->device_count, sizeof *devices);
    if (!devices) {
        fprintf(stderr, "%s: out of memory\n", session->command);
        return false;
    }
    bool has_failed = false;
    for (size_t d = 0; d < session->device_count; d++) {
        check_sweep(session, session->names[d], hear, &devices[d]);
        has_failed |= devices[d].has_failed;
    }
    if (!has_failed) {
        print_table(session, devices);
    }
    free(devices);
    return !has_failed;
}
