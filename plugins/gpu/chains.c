#include "gpu/chains.h"

#include "gpu/common.h"
#include "gpu/nodes.h"

enum { MOST_ELEMENTS = 32768, SHORTEST_SHARE = 32, LONGEST_SHARE = 256 };

typedef struct search {
    chain found; /* its rows are 0 until a node needs its own kept whole */
    const tenon_node *const *nodes;
    const tenon_operand *held[CHAIN_SLOTS];
    uint32_t readers[CHAIN_LINKS];
    bool is_linked; /* the newest node reads a result */
} search;

/* The last link that wrote any of it, or -1. */
static int writer_of(const search *s, const tenon_operand *x) {
    int link = (int)s->found.code.link_count - 1;
    while (link >= 0 && !meets(x, s->nodes[link]->output)) {
        link--;
    }
    return link;
}

static bool new_slot(search *s, const tenon_operand *x, uint8_t *slot) {
    if (s->found.slot_count == CHAIN_SLOTS || tenon_elements(x) == 0 ||
        tenon_elements(x) > MOST_ELEMENTS) {
        return false;
    }
    s->held[s->found.slot_count] = x;
    *slot = (uint8_t)s->found.slot_count++;
    return true;
}

static void read_result(search *s, int link, uint8_t *slot) {
    *slot = s->found.code.links[link].result;
    s->readers[link]++;
    s->is_linked = true;
}

static bool keep_rows(search *s, int64_t rows) {
    s->found.rows = s->found.rows ? s->found.rows : rows;
    return s->found.rows == rows;
}

static bool load_input(search *s, const tenon_operand *x, const tenon_operand *like,
                       uint8_t *slot) {
    chain *it = &s->found;
    if (it->input_count == CHAIN_INPUTS || !tenon_type_is_float(x->type) ||
        !new_slot(s, like, slot)) {
        return false;
    }
    tenon_operand *input = &it->inputs[it->input_count];
    it->code.input_slots[it->input_count++] = *slot;
    *input = *x;
    for (int d = 0; d < TENON_RANK; d++) {
        if (x->shape[d] != 1 && x->shape[d] != like->shape[d]) {
            return false;
        }
        input->strides[d] = x->shape[d] < like->shape[d] ? 0 : x->strides[d];
        input->shape[d] = like->shape[d];
    }
    return true;
}

/* Finds a slot for `x` repeated to the shape of `like`. A result repeats only along its rows. */
static bool read_value(search *s, const tenon_operand *x, const tenon_operand *like,
                       uint8_t *slot) {
    int link = writer_of(s, x);
    if (link < 0) {
        return load_input(s, x, like, slot);
    }
    const tenon_operand *result = s->nodes[link]->output;
    read_result(s, link, slot);
    return x->type == TENON_TYPE_F32 && s->nodes[link]->op != TENON_OP_SET_ROWS &&
           (is_same(x, result) || is_reshaped(x, result)) &&
           (tenon_same_shape(x, like) || (x->shape[0] == 1 && tenon_rows(x) == tenon_rows(like) &&
                                          keep_rows(s, tenon_rows(like))));
}

/* Single values, picked by the first indices of an argsort, which cannot be out of range. */
static bool take_picks(search *s, const tenon_node *node, chain_link *link) {
    const tenon_operand *table = node->inputs[0], *picks = node->inputs[1];
    int sort = writer_of(s, picks);
    if (sort < 0 || s->nodes[sort]->op != TENON_OP_ARGSORT) {
        return false;
    }
    tenon_operand first = *s->nodes[sort]->output;
    first.shape[0] = MIN(first.shape[0], picks->shape[0]);
    read_result(s, sort, &link->b);
    return is_same(picks, &first) && table->shape[0] == 1 &&
           table->shape[1] >= s->nodes[sort]->inputs[0]->shape[0] &&
           table->shape[2] * table->shape[3] == s->found.rows &&
           read_value(s, table, table, &link->a);
}

static bool is_simple_elementwise(uint32_t op) {
    return family_of(op) == FAMILY_ELEMENTWISE && op != TENON_OP_DIAGONAL_MASK &&
           op != TENON_OP_XIELU && op != TENON_OP_CLAMPED_SWIGLU;
}

static bool is_outside(const search *s, const tenon_operand *x) {
    return !x || writer_of(s, x) < 0;
}

/* Sets the link's fields, and whether the op works on whole rows. */
static bool take_op(search *s, const tenon_node *node, chain_link *link, bool *needs_rows) {
    switch (node->op) {
    case TENON_OP_RMS_NORM:
    case TENON_OP_L2_NORM:
        memcpy(link->fields, &((const tenon_norm_params *)node->params)->epsilon, sizeof(float));
        return true;
    case TENON_OP_SUM_ROWS:
        return true;
    case TENON_OP_SOFTMAX:
        memcpy(link->fields, &((const tenon_softmax_params *)node->params)->scale, sizeof(float));
        return !node->inputs[1] && !node->inputs[2];
    case TENON_OP_ARGSORT:
        link->fields[0] = ((const tenon_argsort_params *)node->params)->order == TENON_DESCENDING;
        return true;
    case TENON_OP_ROPE:
        if (s->found.rope || !is_outside(s, node->inputs[1]) || !is_outside(s, node->inputs[2])) {
            return false;
        }
        s->found.rope = node;
        break;
    case TENON_OP_SET_ROWS:
        if (s->found.cells || !is_outside(s, node->inputs[1]) ||
            !tenon_type_is_float(node->output->type)) {
            return false;
        }
        s->found.cells = node->inputs[1];
        *needs_rows = false;
        break;
    default:
        return false;
    }
    link->fields[0] = (uint32_t)node->inputs[0]->shape[1];
    link->fields[1] = (uint32_t)node->inputs[0]->shape[2];
    return true;
}

static bool take_inputs(search *s, const tenon_node *node, chain_link *link) {
    if (node->op == TENON_OP_GET_ROWS) {
        return tenon_type_is_float(node->output->type) && take_picks(s, node, link);
    }
    bool needs_rows = !is_simple_elementwise(node->op);
    if (needs_rows && !take_op(s, node, link, &needs_rows)) {
        return false;
    }
    const tenon_operand *x = node->inputs[0];
    if ((needs_rows && !keep_rows(s, tenon_rows(x))) || !read_value(s, x, x, &link->a)) {
        return false;
    }
    link->b = link->a;
    if (!is_simple_elementwise(node->op)) {
        return true;
    }
    uint32_t fields[4] = {0};
    read_elementwise_fields(node, fields);
    memcpy(link->fields, fields, sizeof link->fields);
    return node->input_count < 2 || read_value(s, node->inputs[1], x, &link->b);
}

static bool take(search *s) {
    chain_code *code = &s->found.code;
    const tenon_node *node = s->nodes[code->link_count];
    chain_link *link = &code->links[code->link_count];
    *link = (chain_link){(uint8_t)node->op, .output = CHAIN_OUTPUTS};
    s->is_linked = code->link_count == 0;
    if (!take_inputs(s, node, link) || !s->is_linked) {
        return false;
    }
    link->result = link->a;
    if (node->op != TENON_OP_SET_ROWS && !new_slot(s, node->output, &link->result)) {
        return false;
    }
    code->link_count++;
    return true;
}

/* Without a node that needs rows, any even division will do. */
static bool lay_out_slots(const search *s, chain *it) {
    int64_t elements = tenon_elements(s->held[0]);
    int64_t share = elements <= LONGEST_SHARE ? elements : MIN(elements & -elements, LONGEST_SHARE);
    if (!it->rows && share < MIN(SHORTEST_SHARE, elements)) {
        return false;
    }
    it->rows = it->rows ? it->rows : elements / share;
    for (uint32_t slot = 0; slot < it->slot_count; slot++) {
        it->code.lengths[slot] = (uint32_t)(tenon_elements(s->held[slot]) / it->rows);
        it->code.width = MAX(it->code.width, it->code.lengths[slot]);
    }
    return it->code.width <= CHAIN_WIDTH && it->code.width * it->slot_count <= CHAIN_VALUES;
}

static bool is_stored(const search *s, uint32_t link) {
    const tenon_node *node = s->nodes[link];
    for (uint32_t later = link + 1; later < s->found.code.link_count; later++) {
        if (s->nodes[later]->op != TENON_OP_SET_ROWS &&
            is_same(s->nodes[later]->output, node->output)) {
            return false;
        }
    }
    return node->op == TENON_OP_SET_ROWS || !is_private(node->output, s->readers[link]);
}

/* A block loads its inputs before it stores, so a result may replace one value for value. */
static bool has_hazard(const chain *it, const tenon_node *writer) {
    const tenon_operand *result = writer->output;
    bool is_met =
        meets(result, it->cells) ||
        (it->rope && (meets(result, it->rope->inputs[1]) || meets(result, it->rope->inputs[2])));
    for (const tenon_operand *x = it->inputs; x < it->inputs + it->input_count; x++) {
        is_met |= meets(result, x) && (writer->op == TENON_OP_SET_ROWS ||
                                       !(is_same(result, x) || is_reshaped(result, x)));
    }
    for (size_t i = 0; i < CHAIN_OUTPUTS; i++) {
        is_met |= meets(result, it->outputs[i]);
    }
    return is_met;
}

static bool choose_outputs(const search *s, chain *it) {
    for (uint32_t link = 0, count = 0; link < it->code.link_count; link++) {
        const tenon_node *node = s->nodes[link];
        if (!is_stored(s, link)) {
            it->run.inner |= (uint64_t)is_private(node->output, s->readers[link]) << link;
        } else if (count == CHAIN_OUTPUTS || has_hazard(it, node)) {
            return false;
        } else {
            it->code.links[link].output = count;
            it->outputs[count++] = node->output;
        }
    }
    return true;
}

chain find_chain(const tenon_node *const *nodes, uint32_t count) {
    search s = {.nodes = nodes};
    chain longest = {0};
    const uint32_t *taken = &s.found.code.link_count;
    while (*taken < MIN(count, CHAIN_LINKS) && take(&s)) {
        chain whole = s.found;
        if (*taken > 1 && lay_out_slots(&s, &whole) && choose_outputs(&s, &whole)) {
            longest = whole;
            longest.run.taken = *taken;
        }
    }
    longest.run.fitting = *taken;
    longest.run.is_full = *taken == CHAIN_LINKS;
    return longest;
}

uint32_t list_chain_operands(const chain *it, const tenon_operand *operands[MOST_OPERANDS]) {
    enum { CELLS = CHAIN_OUTPUTS + CHAIN_INPUTS };
    memcpy(operands, it->outputs, sizeof it->outputs);
    for (uint32_t i = 0; i < it->input_count; i++) {
        operands[CHAIN_OUTPUTS + i] = &it->inputs[i];
    }
    operands[CELLS] = it->cells;
    operands[CELLS + 1] = it->rope ? it->rope->inputs[1] : NULL;
    operands[CELLS + 2] = it->rope ? it->rope->inputs[2] : NULL;
    return (1u << CHAIN_OUTPUTS) - 1;
}
