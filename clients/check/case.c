/* Building cases, and the variants that every op gets. */
#include "case.h"

#include <stdlib.h>

const uint32_t check_floats[3] = {F32, F16, BF16};

bool check_is_quantized(uint32_t type) {
    const tenon_type_info *info = tenon_type(type);
    return info && !tenon_type_is_float(type) && !tenon_type_is_integer(type);
}

bool check_is_numeric(uint32_t type) {
    return tenon_type_is_float(type) || check_is_quantized(type);
}

bool check_is_written(const check_case *c, int tensor) {
    for (int n = 0; n < c->node_count; n++) {
        if (c->nodes[n].output == tensor) {
            return true;
        }
    }
    return false;
}

uint32_t check_input_count(const check_node *node) {
    uint32_t count = TENON_MAX_INPUTS;
    while (count && !node->inputs[count - 1]) {
        count--;
    }
    return count;
}

int check_add_tensor(check_case *c, const check_tensor *tensor) {
    c->tensors[++c->tensor_count] = *tensor;
    return c->tensor_count;
}

check_params *check_add_node(check_case *c, const check_node *node) {
    c->nodes[c->node_count] = *node;
    return &c->nodes[c->node_count++].params;
}

int check_add_like(check_case *c, int model, check_role role) {
    const int64_t *n = c->tensors[model].shape;
    return TENSOR(c, c->tensors[model].type, SHAPE(n[0], n[1], n[2], n[3]), .role = role);
}

int check_add_binary(check_case *c, uint32_t op, int a, int b, check_role role) {
    int out = check_add_like(c, a, role);
    NODE(c, op, out, a, b);
    return out;
}

check_tensor *check_result(check_case *c) {
    return &c->tensors[c->nodes[c->node_count - 1].output];
}

void check_add(check_list *list, check_case c) {
    if (list->count == list->capacity) {
        size_t capacity = list->capacity + 1024;
        check_case *grown = realloc(list->cases, capacity * sizeof *grown);
        if (!grown) {
            list->lacks_memory = true;
            return;
        }
        list->cases = grown;
        list->capacity = capacity;
    }
    list->cases[list->count++] = c;
}

void check_add_drilled(check_list *list, check_case c) {
    c.note = "the rules of memory, queues and streams";
    c.is_drilled = true;
    check_add(list, c);
}

int64_t check_draw(check_list *list, int64_t low, int64_t high) {
    return low + (int64_t)(check_random(&list->random) % (uint64_t)(high - low + 1));
}

/* Or the nearest view that the tensor can have. */
static void set_view(check_case *c, int number, check_view view) {
    check_tensor *x = &c->tensors[number];
    bool may_repeat = !check_is_written(c, number) && x->value != fill_distinct;
    if (view == BROADCAST && !may_repeat) {
        view = DENSE;
    }
    x->view = view >= STRIDED && tenon_type(x->type)->block_length > 1 ? PADDED : view;
}

void check_add_views(check_list *list, check_case c) {
    for (int view = SHIFTED; view <= VIEW_COUNT; view++) {
        for (int t = 1; t <= c.tensor_count; t++) {
            set_view(&c, t, view < VIEW_COUNT ? view : check_draw(list, DENSE, TRANSPOSED));
        }
        check_add(list, c);
    }
}

void check_add_in_place(check_list *list, check_case c, int input) {
    c.tensor_count -= c.nodes[0].output == c.tensor_count;
    c.nodes[0].output = c.nodes[0].inputs[input];
    check_add(list, c);
}

void check_add_op(check_list *list, check_maker *make, uint32_t op, int in_place) {
    for (size_t i = 0; i < COUNT(check_floats); i++) {
        check_add(list, make(op, check_floats[i], check_draw(list, 1, 3)));
        check_case c = make(op, check_floats[i], 2 * check_draw(list, 9, 35) + 1);
        check_add(list, c);
        for (int input = 0; input < in_place; input++) {
            check_add_in_place(list, c, input);
        }
        if (tenon_type_is_float(check_result(&c)->type) && op != TENON_OP_REPEAT) {
            check_result(&c)->type = check_floats[(i + 1) % COUNT(check_floats)];
            check_add(list, c);
        }
    }
    check_add_views(list, make(op, F32, 17));
    check_add_views(list, make(op, F16, 9));
    check_add(list, make(op, F32, 0));
    check_add_drilled(list, make(op, F32, 17));
}
