/* A program's tensors. */
#include "program.h"

#include "kernels.h"
#include "support/suite.h"

#include <stdlib.h>

enum { VARIABLE_VALUES = LONGEST_ROW * MOST_ROWS };

uint32_t below(uint64_t *random, uint64_t limit) {
    return (uint32_t)(random_bits(random) % limit);
}

static uint32_t add_store(struct program *program, const tenon_operand *layout, bool is_lasting,
                          uint64_t spare_bytes) {
    ck_assert(program->store_count < MOST_ROOTS && tenon_elements(layout) <= MOST_VALUES);
    uint64_t bytes = tenon_span(layout) + spare_bytes;
    ck_assert_uint_gt(bytes, 0);
    struct store *store = &program->stores[program->store_count];
    *store = (struct store){layout->type, bytes, spare_bytes, .is_lasting = is_lasting};
    store->is_wrapped = is_lasting && below(&program->random, 3) == 0;
    store->group = below(&program->random, GROUP_COUNT + 3);
    store->initial = calloc(1, bytes);
    store->judged = malloc(bytes);
    store->wrapped = malloc(bytes);
    return program->store_count++;
}

void program_destroy(struct program *program) {
    for (uint32_t i = 0; i < program->store_count; i++) {
        free(program->stores[i].initial);
        free(program->stores[i].judged);
        free(program->stores[i].wrapped);
    }
    free(program);
}

struct view whole(const struct program *program, uint32_t root) {
    return (struct view){root, program->roots[root].layout};
}

static struct view add_root(struct program *program, tenon_operand layout, struct place place) {
    ck_assert_uint_lt(program->root_count, MOST_ROOTS);
    program->roots[program->root_count] = (struct root){layout, .place = place};
    return whole(program, program->root_count++);
}

struct view add_transient(struct program *program, tenon_operand layout, bool is_implicit) {
    struct view x =
        add_root(program, layout, (struct place){add_store(program, &layout, false, 0), 0});
    program->roots[x.root].is_implicit = is_implicit;
    return x;
}

static bool can_encode(uint32_t type) {
    static float zeros[LONGEST_ROW], blocks[2 * LONGEST_ROW];
    tenon_operand from = tenon_dense(TENON_TYPE_F32, LONGEST_ROW, 1, 1, 1);
    tenon_operand to = tenon_dense(type, LONGEST_ROW, 1, 1, 1);
    from.memory = zeros;
    to.memory = blocks;
    return kernels_convert(&to, &from) == TENON_OK;
}

struct view add_lasting(struct program *program, tenon_operand layout, float scale,
                        bool is_constant) {
    static float values[MOST_VALUES];
    const int64_t *n = layout.shape;
    const tenon_type_info *type = tenon_type(layout.type);
    if (!type || tenon_type_is_integer(layout.type) || n[0] % type->block_length != 0 ||
        !can_encode(layout.type)) {
        layout = tenon_dense(TENON_TYPE_F16, n[0], n[1], n[2], 1);
    }
    bool has_spare = !is_constant && n[0] <= LONGEST_ROW;
    uint32_t index = add_store(program, &layout, true, has_spare ? layout.strides[1] : 0);
    program->stores[index].is_constant = is_constant;
    tenon_operand from = tenon_dense(TENON_TYPE_F32, n[0], n[1], n[2], 1), to = layout;
    for (int64_t i = 0; i < tenon_elements(&from); i++) {
        values[i] = scale * random_float(&program->random);
    }
    from.memory = values;
    to.memory = program->stores[index].initial;
    ASSERT_OK(kernels_convert(&to, &from));
    return add_root(program, layout, (struct place){index, 0});
}

struct view add_indices(struct program *program, int64_t columns, int64_t rows, int64_t limit) {
    tenon_operand layout = tenon_dense(TENON_TYPE_I32, columns, rows, 1, 1);
    uint32_t index = add_store(program, &layout, true, 0);
    int32_t *values = (int32_t *)program->stores[index].initial;
    int64_t first = below(&program->random, limit);
    for (int64_t i = 0; i < columns * rows; i++) {
        values[i] = (int32_t)((first + (columns * rows - i)) % limit);
    }
    return add_root(program, layout, (struct place){index, 0});
}

void add_variables(struct program *program) {
    static const uint32_t types[] = {TENON_TYPE_F32, TENON_TYPE_F32, TENON_TYPE_F32, TENON_TYPE_F16,
                                     TENON_TYPE_BF16};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        struct view all =
            add_lasting(program, tenon_dense(types[i], VARIABLE_VALUES, 1, 1, 1), 1, false);
        tenon_operand part = tenon_dense(types[i], VARIABLE_VALUES / 8, 1, 1, 1);
        struct place place = program->roots[all.root].place;
        place.offset = below(&program->random, 512) * (uint64_t)part.strides[0];
        add_root(program, part, place);
    }
}

static tenon_operand random_layout(uint64_t *random, uint32_t type, const int64_t *n,
                                   bool is_written) {
    static const int orders[][3] = {{0, 1, 2}, {0, 1, 2}, {0, 1, 2}, {0, 2, 1}, {1, 0, 2}};
    const int *order = orders[below(random, sizeof orders / sizeof *orders)];
    tenon_operand layout = tenon_dense(type, n[0], n[1], n[2], 1);
    int64_t stride = layout.strides[0];
    for (int i = 0; i < 3; i++) {
        layout.strides[order[i]] = !is_written && i > 0 && below(random, 16) == 0 ? 0 : stride;
        stride *= n[order[i]] + (below(random, 6) == 0);
    }
    return layout;
}

/* An earlier node's input, whose copies on other devices are the ones that can go stale. */
static const struct view *earlier_input(struct program *program, const tenon_operand *shape,
                                        bool is_written) {
    for (uint32_t n = program->node_count; n-- > 0;) {
        const struct view *x = &program->nodes[n].inputs[below(&program->random, 2)];
        bool is_constant = program->stores[program->roots[x->root].place.store].is_constant;
        if (tenon_type_is_float(x->layout.type) && tenon_same_shape(&x->layout, shape) &&
            !(is_written && (is_constant || !tenon_is_dense(&x->layout))) &&
            below(&program->random, 3) == 0) {
            return x;
        }
    }
    return NULL;
}

struct view pick(struct program *program, int64_t n0, int64_t n1, int64_t n2, bool is_written) {
    uint64_t *random = &program->random;
    const tenon_operand shape = tenon_dense(TENON_TYPE_F32, n0, n1, n2, 1);
    const struct view *earlier = earlier_input(program, &shape, is_written);
    if (earlier) {
        return *earlier;
    }
    for (;;) {
        uint32_t index = below(random, program->root_count);
        const struct root *root = &program->roots[index];
        uint32_t type = root->layout.type;
        if (!tenon_type_is_float(type) ||
            (is_written && program->stores[root->place.store].is_constant)) {
            continue;
        }
        tenon_operand layout = random_layout(random, type, (int64_t[]){n0, n1, n2}, is_written);
        if (tenon_span(&layout) <= tenon_span(&root->layout)) {
            uint64_t width = tenon_type(type)->block_bytes;
            uint64_t spare = (tenon_span(&root->layout) - tenon_span(&layout)) / width;
            /* Near the start, so that views often meet. */
            layout.offset = below(random, 2) * width * below(random, spare < 300 ? spare + 1 : 300);
            return (struct view){index, layout};
        }
    }
}

struct place program_other_place(const struct program *program, const struct root *root,
                                 uint64_t *random) {
    uint32_t index = below(random, program->store_count);
    const struct store *store = &program->stores[index];
    uint64_t bytes = tenon_span(&root->layout), width = tenon_type(store->type)->block_bytes;
    if (!store->is_lasting || store->type != root->layout.type || store->bytes < bytes ||
        tenon_type_is_integer(store->type) || (root->is_written && store->is_constant)) {
        return root->place;
    }
    return (struct place){index, below(random, (store->bytes - bytes) / width + 1) * width};
}
