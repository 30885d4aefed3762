/* Every step of a plan, with every device's answer, as JSON. */
#include "explain.h"

static json_t *operand_json(const tenon_operand *x) {
    if (!x) {
        return json_null();
    }
    return json_pack("{ss s[IIII]}", "type", tenon_type(x->type)->name, "shape",
                     (json_int_t)x->shape[0], (json_int_t)x->shape[1], (json_int_t)x->shape[2],
                     (json_int_t)x->shape[3]);
}

static json_t *bid_json(const explained_plan *p, uint32_t device, const tenon_node *node) {
    tenon_error reason = TENON_INIT(tenon_error);
    tenon_bid bid = TENON_INIT(tenon_bid);
    json_t *name = cli_json_text(explained_device(p, device));
    if (tenon_device_query(p->context, device, node, &bid, &reason) != TENON_OK) {
        return json_pack("{so so}", "device", name, "refusal", cli_json_text(reason.message));
    }
    return json_pack("{so sI}", "device", name, "nanoseconds", (json_int_t)bid.nanoseconds);
}

static json_t *node_json(const explained_plan *p, const tenon_step_report *step) {
    const tenon_node *node = step->node;
    json_t *inputs = json_array();
    json_t *producers = json_array();
    json_t *bids = json_array();
    for (uint32_t i = 0; i < node->input_count; i++) {
        cli_json_append(&inputs, operand_json(node->inputs[i]));
        cli_json_append(&producers, json_integer(step->producers[i]));
    }
    for (uint32_t device = 0; device < tenon_context_device_count(p->context); device++) {
        cli_json_append(&bids, bid_json(p, device, node));
    }
    /* clang-format off */
    return json_pack("{ss so ss so si si sI sI so so so so}",
                     "kind", "node",
                     "name", cli_json_text(step->name),
                     "op", tenon_op_name(node->op),
                     "device", cli_json_text(explained_device(p, step->device)),
                     "segment", step->segment,
                     "claim_length", step->claim_length,
                     "nanoseconds", (json_int_t)step->nanoseconds,
                     "first_nanoseconds", (json_int_t)step->first_nanoseconds,
                     "output", operand_json(node->output),
                     "inputs", inputs,
                     "producers", producers,
                     "bids", bids);
    /* clang-format on */
}

static json_t *transfer_json(const tenon_step_report *step) {
    /* clang-format off */
    return json_pack("{ss so so so sI sI s[i]}",
                     "kind", "transfer",
                     "name", cli_json_text(step->name),
                     "from", cli_json_text(step->from),
                     "to", cli_json_text(step->to),
                     "bytes", (json_int_t)step->bytes,
                     "nanoseconds", (json_int_t)step->nanoseconds,
                     "producers", step->producers[0]);
    /* clang-format on */
}

json_t *explain_as_json(const explained_plan *p) {
    json_t *steps = json_array();
    tenon_step_report step;
    for (uint32_t i = 0; explained_step(p, i, &step); i++) {
        cli_json_append(&steps, step.node ? node_json(p, &step) : transfer_json(&step));
    }
    return json_pack("{ss si so}", "name", p->name, "tokens", p->token_count, "steps", steps);
}
