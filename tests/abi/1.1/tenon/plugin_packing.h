/* The optional table of a device that reads weights faster in an order of its own. */
#ifndef TENON_PLUGIN_PACKING_H
#define TENON_PLUGIN_PACKING_H

#include <tenon/plugin.h>

#define TENON_EXTENSION_PACKING "tenon.packing"

enum {
    TENON_PACKING_UNREADABLE = 0, /* this node needs the plain order */
    TENON_PACKING_READABLE = 1,
    TENON_PACKING_WANTED = 2
};

/* A weight is a dense operand that fills a constant buffer. Packing rearranges the bytes inside
 * each unit of consecutive rows, losslessly; rows after the last whole unit stay plain. The host
 * packs a weight once, when a node wants it and every node can read it, and unpacks it for any
 * other access. It may also not pack, so kernels must check TENON_OPERAND_PACKED; the two orders
 * may round differently. Any thread may call these functions, several at once. */
typedef struct tenon_packing_table {
    uint32_t size;

    /* TENON_PACKING_* for one input of a node that `query` accepted. */
    uint32_t (*use)(void *device, const tenon_node *node, uint32_t input);
    /* At least 1, for a weight that `use` wanted. */
    uint32_t (*unit_rows)(void *device, const tenon_operand *weight);
    /* One unit, between two ranges of host memory that do not overlap. */
    void (*pack)(void *device, const tenon_operand *weight, void *to, const void *from);
    void (*unpack)(void *device, const tenon_operand *weight, void *to, const void *from);

    /* 1.1. May be null. The bytes of a packed unit, if they are not those of its rows. Units and
     * then the plain rows still follow each other with no gap, whatever the operand's strides say.
     * A host whose ABI is 1.0 ignores this, so want no packing from it. */
    uint64_t (*unit_bytes)(void *device, const tenon_operand *weight);
} tenon_packing_table;

#endif
