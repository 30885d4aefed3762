/* Random graphs on random machines, against running their nodes in order on plain arrays. */
#include "kernels.h"
#include "rig.h"

enum { SIDE = 4, ROOT = SIDE * SIDE, BUFFERS = 6, CONSTANTS = 2, NODES = 24, SEEDS = 400 };
enum { BUFFER_VALUES = 2 * ROOT, LASTING = 2 * BUFFERS };

/* A tensor of the graph, and where the model keeps its values. */
struct twin {
    tenon_tensor *tensor;
    float *values;
};

struct model {
    uint64_t random;
    float buffers[BUFFERS][BUFFER_VALUES];
    float results[NODES][ROOT];
    tenon_buffer *real[BUFFERS];
    struct twin roots[LASTING + NODES]; /* the constant ones come first */
    uint32_t root_count;
};

static uint32_t below(struct model *model, uint64_t limit) {
    return (uint32_t)(random_bits(&model->random) % limit);
}

static uint64_t values_in(uint32_t buffer) {
    return buffer < CONSTANTS ? ROOT : BUFFER_VALUES; /* a weight fills its buffer */
}

static const uint32_t OPS[] = {TENON_OP_COPY,   TENON_OP_ADD,      TENON_OP_MUL,
                               TENON_OP_MATMUL, TENON_OP_GET_ROWS, TENON_OP_SET_ROWS};
enum { OP_COUNT = sizeof OPS / sizeof OPS[0] };

/* Takes any nodes, by their shapes, and would leave unwritten whatever has one reader. */
static uint32_t match_at_random(void *device, const tenon_segment *claim, uint64_t *inner) {
    const struct fake *fake = ((struct fake_device *)device)->fake;
    const tenon_node *last = claim->nodes[claim->node_count - 1];
    uint64_t seed = fake->claim_bid.nanoseconds + (uint64_t)tenon_elements(last->output) +
                    UINT64_C(64) * last->op + UINT64_C(4096) * claim->node_count;
    uint64_t bits = random_bits(&seed);
    for (uint32_t i = 0; i + 1 < claim->node_count; i++) {
        *inner |= (uint64_t)(claim->nodes[i]->output->readers == 1) << i;
    }
    return (bits % 4 ? TENON_CLAIM_OPEN : 0) |
           (bits / 4 % 2 && claim->node_count > 1 ? TENON_CLAIM_WHOLE : 0);
}

static void open_machine(struct model *model) {
    rig_reset();
    struct fake *fakes[] = {&cpu, &gpu, &npu};
    gpu.device_count = 2;
    for (int f = 0; f < 3; f++) {
        struct fake *fake = fakes[f];
        for (int i = 0; i < OP_COUNT; i++) {
            fake->op_nanoseconds[OPS[i]] = 1 + below(model, 1000);
            fake->refuses[OPS[i]] = below(model, 4) == 0;
        }
        fake->takes_segments = below(model, 2);
        fake->match = fake->takes_segments && below(model, 4) ? match_at_random : NULL;
        fake->claim_bid.nanoseconds = below(model, 2000);
        fake->spoiling_op = below(model, 4) ? 0 : OPS[below(model, OP_COUNT)];
        fake->packs = below(model, 2);
        fake->has_peers = below(model, 2);
        fake->is_visible = below(model, 2);
        fake->bid.workspace_bytes = below(model, 64);
        if (fake != &cpu) {
            fake->traits.memory_bytes = 256 + below(model, 2048);
            fake->true_memory_bytes = below(model, 4) ? 0 : 1 + below(model, 1024);
            fake->traits.link_bytes_per_second = UINT64_C(1000000000) * below(model, 3);
            fake->traits.switch_nanoseconds = below(model, 50);
        }
    }
    rig.config.ops = below(model, 3) ? NULL : "add=gpu:1,mul=gpu:0";
    ASSERT_OK(OPEN(&cpu, &gpu, &npu, &reference));
}

static void create_buffers(struct model *model) {
    for (uint32_t b = 0; b < BUFFERS; b++) {
        float first = (float)below(model, 900);
        new_group(below(model, 2) ? "group" : NULL);
        model->real[b] = counting_buffer("buffer", b < CONSTANTS ? TENON_BUFFER_CONSTANT : 0,
                                         (int64_t)values_in(b), first);
        for (uint32_t i = 0; i < values_in(b); i++) {
            model->buffers[b][i] = first + (float)i;
        }
    }
    new_group(NULL);
}

/* A view of one of the roots from `first` on: whole, transposed, with gaps, or broadcast. */
static struct twin pick(struct model *model, uint32_t first, int64_t columns, int64_t rows) {
    for (;;) {
        struct twin root = model->roots[first + below(model, model->root_count - first)];
        const tenon_operand *whole = tenon_tensor_layout(root.tensor);
        tenon_operand layout = tenon_dense(TENON_TYPE_F32, columns, rows, 1, 1);
        if (tenon_same_shape(whole, &layout) && below(model, 2)) {
            return root;
        }
        uint32_t kind = below(model, first ? 3 : 4);
        if (kind == 1) {
            layout.strides[0] = rows * (int64_t)sizeof(float);
            layout.strides[1] = sizeof(float);
        } else if (kind > 1) {
            layout.strides[1] = kind == 2 ? SIDE * sizeof(float) : 0;
        }
        if (tenon_span(&layout) <= tenon_span(whole)) {
            uint64_t spare = (tenon_span(whole) - tenon_span(&layout)) / sizeof(float);
            uint64_t start = below(model, 2) ? below(model, spare + 1) : 0;
            return (struct twin){
                tenon_graph_view(rig.graph, root.tensor, &layout, start * sizeof(float)),
                root.values + start};
        }
    }
}

static tenon_operand operand_over(const tenon_tensor *x, void *memory) {
    tenon_operand operand = *tenon_tensor_layout(x);
    operand.memory = memory;
    operand.offset = 0;
    return operand;
}

/* The node reads its inputs as they were before it. */
static void evaluate(uint32_t op, const struct twin *inputs, uint32_t count, struct twin out) {
    float before[2][ROOT];
    tenon_operand operands[2], output = operand_over(out.tensor, out.values);
    for (uint32_t i = 0; i < count; i++) {
        operands[i] = operand_over(inputs[i].tensor, before[i]);
        memcpy(before[i], inputs[i].values, tenon_span(&operands[i]));
    }
    const tenon_operand *list[] = {&operands[0], &operands[1]};
    tenon_node node = {.op = op, .output = &output, .inputs = list, .input_count = count};
    fake_require(fake_compute(&node, 0, &test_error) == TENON_OK, "the model's node runs");
}

static void add_random_node(struct model *model, uint32_t n) {
    uint32_t op = OPS[below(model, OP_COUNT)];
    int64_t columns = below(model, 2) ? SIDE : 1 + below(model, SIDE);
    int64_t rows = below(model, 2) ? SIDE : 1 + below(model, SIDE);
    int32_t index = (int32_t)below(model, (uint64_t)rows);
    struct twin in[2];
    if (op == TENON_OP_MATMUL) {
        int64_t depth = below(model, 2) ? SIDE : below(model, SIDE);
        in[0] = pick(model, 0, depth, columns);
        in[1] = pick(model, 0, depth, rows);
    } else if (op == TENON_OP_GET_ROWS || op == TENON_OP_SET_ROWS) {
        in[0] = pick(model, 0, columns, op == TENON_OP_GET_ROWS ? rows : 1);
        in[1] = (struct twin){row_index("index", index), (void *)&index};
        rows = op == TENON_OP_GET_ROWS ? 1 : rows;
    } else {
        in[0] = pick(model, 0, columns, rows);
        in[1] = pick(model, 0, columns, below(model, 2) ? rows : 1);
    }
    struct twin out = {NULL, model->results[n]};
    if (op == TENON_OP_SET_ROWS || below(model, 2)) {
        out = pick(model, 2 * CONSTANTS, columns, rows);
        if ((op == TENON_OP_ADD || op == TENON_OP_MUL) && below(model, 2)) {
            in[0] = out;
        }
    }
    uint32_t count = op == TENON_OP_COPY ? 1 : 2;
    tenon_tensor *result = tenon_graph_op(
        rig.graph, op, NULL, (tenon_tensor *[]){in[0].tensor, in[1].tensor}, count, out.tensor);
    if (!out.tensor) {
        out.tensor = result;
        model->roots[model->root_count++] = out;
    }
    evaluate(op, in, count, out);
}

/* Builds the graph of `seed`, and runs it on the model with its lasting tensors at the places that
 * `bindings` receives. Those are the graph's own unless `moves` is set. */
static void build(struct model *model, uint64_t seed, bool moves, tenon_binding *bindings) {
    new_graph();
    model->root_count = 0;
    for (uint32_t i = 0; i < LASTING; i++) {
        uint32_t b = i / 2;
        uint64_t start = b < CONSTANTS ? 0 : i % 2 * (b % 2 ? ROOT : ROOT / 2);
        tenon_tensor *x = matrix_in(model->real[b], SIDE, SIDE, start * sizeof(float));
        if (moves && below(model, 4) == 0) {
            uint32_t first = b < CONSTANTS ? 0 : CONSTANTS;
            b = first + below(model, BUFFERS - first);
            start = below(model, values_in(b) - ROOT + 1);
        }
        bindings[i].buffer = model->real[b];
        bindings[i].offset = start * sizeof(float);
        model->roots[model->root_count++] = (struct twin){x, model->buffers[b] + start};
    }
    uint64_t resumed = model->random;
    model->random = seed;
    for (uint32_t n = 0; n < NODES; n++) {
        add_random_node(model, n);
    }
    model->random = resumed;
}

static void compare(const struct model *model, uint64_t seed) {
    for (uint32_t b = 0; b < BUFFERS; b++) {
        float got[BUFFER_VALUES];
        uint64_t bytes = values_in(b) * sizeof(float);
        ASSERT_OK(tenon_buffer_read(model->real[b], 0, got, bytes, &test_error));
        ck_assert_msg(relative_error(got, model->buffers[b], values_in(b)) == 0,
                      "seed %d, buffer %u: %.1500s", (int)seed, b, steps());
    }
}

START_TEST(results_are_as_if_the_nodes_ran_in_order) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct model model = {.random = ~seed};
        open_machine(&model);
        create_buffers(&model);
        tenon_binding bindings[LASTING];
        const tenon_binding *list[LASTING];
        build(&model, seed, false, bindings);
        for (uint32_t i = 0; i < LASTING; i++) {
            bindings[i].size = sizeof bindings[i];
            bindings[i].tensor = model.roots[i].tensor;
            list[i] = &bindings[i];
        }
        ASSERT_OK(make_plan());
        ASSERT_OK(run_plan(NULL));
        compare(&model, seed);
        for (int round = 0; round < 2; round++) { /* the same plan, bound elsewhere and back */
            build(&model, seed, round == 0, bindings);
            ASSERT_OK(run_plan(&(tenon_run_config){sizeof(tenon_run_config), .bindings = list,
                                                   .binding_count = LASTING}));
            compare(&model, seed);
        }
    }
}
END_TEST

TCase *random_graph_tests(void) {
    TCase *tests = rig_case("random graphs");
    tcase_add_test(tests, results_are_as_if_the_nodes_ran_in_order);
    return tests;
}
