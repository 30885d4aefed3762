/* Cases of the search for blocks. */
#include "../case.h"

#include <math.h>

enum { WITH_IMPORTANCE = 1, WITH_FEEDBACK = 2, WITH_ORDER = 4, LENGTH = 512 };

/* What is on and below the diagonal must not be read. */
static double fading(check_spot *spot) {
    int64_t distance = spot->at[0] - spot->at[1];
    return distance > 0 ? pow(-0.6, (double)distance) : NAN;
}

/* Blocks change places, and so do the runs in each. */
static double shuffled(check_spot *spot) {
    return (double)(spot->index ^ 11);
}

static check_case search(uint32_t type, int64_t rows, int parts) {
    check_case c = {0};
    int x = TENSOR(&c, F32, SHAPE(LENGTH, rows));
    int importance =
        parts & WITH_IMPORTANCE ? TENSOR(&c, F32, SHAPE(LENGTH), .low = 0.01, .high = 9) : 0;
    int feedback =
        parts & WITH_FEEDBACK ? TENSOR(&c, F32, SHAPE(LENGTH, LENGTH), .value = fading) : 0;
    int order = parts & WITH_ORDER ? TENSOR(&c, I32, SHAPE(LENGTH / 32), .value = shuffled) : 0;
    int out = TENSOR(&c, type, SHAPE(LENGTH, rows), .role = OUTPUT);
    NODE(&c, TENON_OP_ENCODE, out, x, importance, feedback, order);
    return c;
}

static void list_faults(check_list *list) {
    static const double orders[][2] = {{0, 1}, {-1, -1}, {LENGTH / 32.0, LENGTH / 32.0}};
    for (size_t i = 0; i < COUNT(orders); i++) {
        check_case c = search(i ? TENON_TYPE_Q4_0 : TENON_TYPE_Q4_K, 2, WITH_ORDER);
        c.note = "the order is wrong";
        c.tensors[2].value = fill_list;
        c.tensors[2].list = orders[i];
        c.tensors[2].list_count = COUNT(*orders);
        c.status = TENON_OUT_OF_RANGE;
        check_add(list, c);
    }
    check_case c = search(TENON_TYPE_Q4_0, 2, 0);
    c.note = "a value is not finite";
    c.tensors[1].value = fill_constant;
    c.tensors[1].low = INFINITY;
    c.status = TENON_NOT_FINITE;
    check_add(list, c);
}

void check_list_encoding(check_list *list) {
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        if (check_is_quantized(type) && tenon_type(type)->block_length > 1 &&
            type != TENON_TYPE_Q8_1 && type != TENON_TYPE_Q8_K) {
            check_add(list, search(type, 3, type % 2 ? WITH_IMPORTANCE : 0));
            check_add(list, search(type, 2, WITH_IMPORTANCE | WITH_FEEDBACK | WITH_ORDER));
        }
    }
    check_case c = search(TENON_TYPE_Q4_0, check_draw(list, 17, 23), WITH_FEEDBACK);
    c.tensors[1].view = c.tensors[2].view = c.tensors[3].view = PADDED;
    check_add(list, c);
    list_faults(list);
}
