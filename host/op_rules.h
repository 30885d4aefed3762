/* What the host knows about ops: names, parameters and the shape rules of tenon/ops.h. */
#ifndef HOST_OP_RULES_H
#define HOST_OP_RULES_H

#include "common.h"

#include <tenon/node.h>

/* Returns what is wrong with the node, or null. `result` arrives as input 0's type and shape and
 * leaves as the output's; node->output is the destination, or null. */
typedef const char *shape_rule(const tenon_node *node, tenon_operand *result);

/* Parameters from `offset` on came with ABI 1.`minor`. */
struct params_growth {
    uint32_t minor;
    uint32_t offset;
};

enum {
    OP_NEEDS_DESTINATION = 1,
    OP_KEEPS_DESTINATION = 2, /* some of the output's values survive, or are read */
    OP_HEAVY = 4,             /* worth a warning when it falls back */
    OP_HAS_CELLS = 8, /* takes tenon_attention_params, and input 1 has a row for each cell */
    OP_MAY_LACK_PARAMS = 16
};

struct op_rule {
    const char *name;
    shape_rule *infer;
    uint8_t required_inputs;
    uint8_t inputs;
    uint8_t in_place; /* a bit for each input that may be exactly the output */
    uint8_t flags;
    uint16_t params_size;
    uint16_t since_minor;
    const struct params_growth *growth; /* oldest first, ending in zeros; may be null */
};

enum { MAX_PARAMS_SIZE = 128 };

/* A node in this host's own struct versions, with every input slot of its op. */
struct checked_node {
    tenon_node node;
    const tenon_operand *inputs[TENON_MAX_INPUTS];
    _Alignas(8) char params[MAX_PARAMS_SIZE];
    tenon_operand result; /* dense */
};

/* Null for an unknown op. */
const struct op_rule *op_rule(uint32_t op);
/* In any case; 0 if there is none. */
uint32_t op_from_name(const char *name);
/* The op's name, or a custom op's own. */
const char *node_op_name(const tenon_node *node);
/* The oldest minor version that has a checked node's op and types. */
uint32_t node_oldest_minor(const struct op_rule *rule, const tenon_node *node);
/* The newest minor version that added a parameter that is set, to an older op. */
uint32_t params_oldest_minor(const struct op_rule *rule, const void *params);

/* Validates a node whose layouts are valid and whose output may be null. Returns what is wrong
 * with it, or null. */
const char *check_node(const tenon_node *node, struct checked_node *checked);

#endif
