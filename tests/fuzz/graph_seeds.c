/* The graph target's seeds are small cases of `tenon check`, so a new op has seeds once it has
 * cases. */
#include "check/case.h"
#include "graph_program.h"

enum { MAX_VALUES = 2048, CHAIN_SEEDS = 32 };

typedef struct seed {
    program_heading heading;
    uint8_t steps[2048];
    size_t step_bytes;
    int number_count;
    bool fits;
} seed;

static uint8_t index_of(seed *s, int64_t value) {
    int index = 0;
    while (index < s->number_count && s->heading.numbers[index].base != value) {
        index++;
    }
    s->fits &= index < PROGRAM_NUMBERS && value <= MAX_VALUES;
    if (s->fits && index == s->number_count) {
        s->heading.numbers[s->number_count++].base = (int16_t)value;
    }
    return index;
}

static void add_step(seed *s, uint8_t kind, const void *step, size_t size) {
    s->steps[s->step_bytes] = kind;
    memcpy(s->steps + s->step_bytes + 1, step, size);
    s->step_bytes += 1 + size;
}

static void add_tensor(seed *s, const check_tensor *x) {
    tensor_step step = {.type = x->type,
                        .offset = index_of(s, 0),
                        .flags = x->role == WEIGHT ? BUFFER_CONSTANT | BUFFER_GROUPED : 0,
                        .fill = tenon_type_is_integer(x->type) ? FILL_INDICES : FILL_FLOATS};
    for (int d = 0; d < TENON_RANK; d++) {
        step.shape[d] = index_of(s, x->shape[d]);
        step.strides[d] = index_of(s, 1);
    }
    int64_t values = x->shape[0] * x->shape[1] * x->shape[2] * x->shape[3];
    s->fits &= values > 0 && values <= MAX_VALUES && !x->swapped;
    add_step(s, x->role == TRANSIENT ? STEP_TRANSIENT : STEP_LASTING, &step, sizeof step);
}

static void add_node(seed *s, const check_node *node) {
    node_step step = {node->op, node->output, check_input_count(node),
                      .params_size = node->params.size};
    for (int i = 0; i < TENON_MAX_INPUTS; i++) {
        step.inputs[i] = node->inputs[i];
    }
    if (node->params.size) {
        REQUIRE(node->params.size <= PROGRAM_PARAMS_BYTES);
        memcpy(step.params, &node->params.size + 1, node->params.size - sizeof(uint32_t));
    }
    add_step(s, STEP_NODE, &step, sizeof step);
}

/* False if the case is too large for a seed. */
static bool add_case(const check_case *c, uint8_t machine) {
    seed s = {.heading.machine = machine, .fits = c->status == TENON_OK};
    s.heading.bound_offset = index_of(&s, 0);
    s.heading.valid_length = index_of(&s, c->valid_length);
    for (int t = 1; t <= c->tensor_count; t++) {
        add_tensor(&s, &c->tensors[t]);
    }
    for (int n = 0; n < c->node_count; n++) {
        add_node(&s, &c->nodes[n]);
    }
    if (s.fits) {
        fuzz_add_seed((bytes){(const char *)&s, offsetof(seed, steps) + s.step_bytes});
    }
    return s.fits;
}

/* Cases of an op come in runs that differ only in their sizes, views and values. */
static bool is_like(const check_case *a, const check_case *b) {
    bool same =
        a->nodes->op == b->nodes->op && a->tensor_count == b->tensor_count &&
        a->nodes->params.size == b->nodes->params.size &&
        memcmp((const char *)&a->nodes->params, &b->nodes->params, a->nodes->params.size) == 0;
    for (int t = 1; t <= a->tensor_count && same; t++) {
        uint32_t x = a->tensors[t].type, y = b->tensors[t].type;
        same = x == y || (tenon_type_is_float(x) && tenon_type_is_float(y));
    }
    return same;
}

void fuzz_make_seeds(void) {
    static void (*const families[])(check_list *) = {
        check_list_moving,    check_list_elementwise, check_list_rows,    check_list_products,
        check_list_attention, check_list_sparse,      check_list_windows, check_list_recurrent,
        check_list_chains,    check_list_encoding};
    bool has_seed[TENON_OP_LIMIT] = {0};
    int chains = 0;
    check_list list = {0};
    for (size_t f = 0; f < COUNT(families); f++, list.count = 0) {
        families[f](&list);
        for (const check_case *c = list.cases, *last = NULL; c < list.cases + list.count; c++) {
            if (c->node_count > 1) {
                chains += chains < CHAIN_SEEDS && add_case(c, chains % 2 * 37 * chains);
            } else if (c->nodes->op != TENON_OP_CUSTOM && !(last && is_like(c, last)) &&
                       add_case(c, 0)) {
                has_seed[c->nodes->op] = true;
                last = c;
            }
        }
    }
    free(list.cases);
    for (uint32_t op = TENON_OP_CUSTOM + 1; op < TENON_OP_LIMIT; op++) {
        REQUIRE(!tenon_op_name(op) || has_seed[op]);
    }
}
