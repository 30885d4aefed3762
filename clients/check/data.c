#include "data.h"

#include "judge.h"

#include <stdlib.h>

static void free_images(check_image *images, int count) {
    for (int t = 0; t < count; t++) {
        free(images[t].layout.memory);
    }
}

bool check_is_result(const check_case *c, int t) {
    return check_is_lasting(&c->tensors[t]) && check_is_written(c, t);
}

static tenon_status fill(check_image *image, const check_tensor *tensor, uint64_t seed,
                         tenon_error *error) {
    return check_image_fill(image, tensor, check_random(&seed))
               ? TENON_OK
               : TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for the case's data");
}

static tenon_status fill_inputs(check_data *it) {
    tenon_status status = TENON_OK;
    for (int t = 1; t <= it->c->tensor_count && !status; t++) {
        it->before[t] = check_image_of(it->c, t);
        if (check_is_lasting(&it->c->tensors[t])) {
            uint64_t turn = it->c->tensors[t].role == WEIGHT ? 0 : it->variant << 32;
            status =
                fill(&it->before[t], &it->c->tensors[t], it->seed + turn + (uint64_t)t, it->why);
        }
    }
    return status;
}

static tenon_status compute_wanted(check_data *it) {
    check_execution run;
    tenon_status status = check_execution_begin(&run, it->reference, it->c, it->before, it->why);
    status = status ? status : check_execute(&run, 0, it->why);
    for (int t = 1; t <= it->c->tensor_count && !status; t++) {
        if (check_is_result(it->c, t)) {
            status = check_execution_read(&run, t, &it->wanted[t], it->why);
        }
    }
    check_execution_end(&run);
    if (status != TENON_OK) {
        tenon_error_format(it->why, "the reference failed: %s", it->why->message);
    }
    return status;
}

static tenon_status find_wanted(check_data *it) {
    int t = it->c->nodes[it->c->node_count - 1].output;
    check_tensor known = it->c->tensors[t];
    if (!known.known) {
        return compute_wanted(it);
    }
    known.role = INPUT;
    known.value = known.known;
    it->wanted[t] = it->before[t];
    return fill(&it->wanted[t], &known, 0, it->why);
}

/* The caller frees the memory of `values`. */
static tenon_status decode(const check_data *it, const check_image *blocks, check_image *values) {
    const int64_t *n = blocks->layout.shape;
    check_case c = {0};
    int from = TENSOR(&c, blocks->layout.type, SHAPE(n[0], n[1], n[2], n[3]));
    int to = TENSOR(&c, F32, SHAPE(n[0], n[1], n[2], n[3]), .role = OUTPUT);
    NODE(&c, TENON_OP_COPY, to, from);
    check_data copy = {it->reference, &c, .why = it->why};
    copy.before[from] = *blocks;
    copy.before[to] = check_image_of(&c, to);
    tenon_status status = fill(&copy.before[to], &c.tensors[to], 0, it->why);
    status = status ? status : compute_wanted(&copy);
    free(copy.before[to].layout.memory);
    *values = copy.wanted[to];
    return status;
}

/* Encoders may differ, so both are measured against the case's result in f32. */
static bool blocks_agree(const check_data *it, int t, const check_image *got) {
    check_case widened = *it->c;
    widened.tensors[t].type = F32;
    check_data source = {it->reference, &widened, it->seed, it->variant, .why = it->why};
    check_image values[2] = {0};
    bool agrees = fill_inputs(&source) == TENON_OK && compute_wanted(&source) == TENON_OK &&
                  decode(it, got, &values[0]) == TENON_OK &&
                  decode(it, &it->wanted[t], &values[1]) == TENON_OK &&
                  check_encodings_agree((check_encoding){&got->layout, &values[0].layout},
                                        (check_encoding){&it->wanted[t].layout, &values[1].layout},
                                        &source.wanted[t].layout, it->why);
    free_images(values, 2);
    check_data_free(&source);
    return agrees;
}

static bool searches_agree(const check_data *it, int t, const check_image *got) {
    const tenon_operand *inputs[4];
    for (size_t i = 0; i < COUNT(inputs); i++) {
        int input = it->c->nodes->inputs[i];
        inputs[i] = input ? &it->before[input].layout : NULL;
    }
    check_image values[2] = {0};
    bool agrees = decode(it, got, &values[0]) == TENON_OK &&
                  decode(it, &it->wanted[t], &values[1]) == TENON_OK &&
                  check_searches_agree(&values[0].layout, &values[1].layout, inputs, it->why);
    free_images(values, 2);
    return agrees;
}

static bool result_agrees(const check_data *it, int t, const check_image *got) {
    const tenon_operand *wanted = &it->wanted[t].layout;
    if (!wanted->memory || memcmp(got->layout.memory, wanted->memory, got->bytes) == 0) {
        return true; /* a run that must fail has no wanted result */
    }
    if (it->c->nodes->op == TENON_OP_ENCODE) {
        return searches_agree(it, t, got);
    }
    return check_is_quantized(wanted->type)
               ? blocks_agree(it, t, got)
               : check_values_agree(&got->layout, wanted, check_case_bound(it->c), it->why);
}

static check_verdict judge_result(const check_data *it, const check_execution *run, int t) {
    check_image got;
    check_verdict verdict = BROKEN;
    if (check_execution_read(run, t, &got, it->why) == TENON_OK) {
        verdict = result_agrees(it, t, &got) ? PASSED : WRONG;
        verdict = check_guards_hold(&got, &it->before[t], it->why) ? verdict : BROKEN;
    }
    free(got.layout.memory);
    return verdict;
}

/* A packed weight is read through the device's `unpack`. */
static check_verdict judge_input(const check_data *it, const check_execution *run, int t) {
    static uint8_t piece[1 << 20];
    const check_image *before = &it->before[t];
    for (uint64_t at = 0; at < before->bytes; at += sizeof piece) {
        size_t bytes = before->bytes - at < sizeof piece ? before->bytes - at : sizeof piece;
        if (tenon_buffer_read(run->buffers[t], at, piece, bytes, it->why) != TENON_OK) {
            return BROKEN;
        }
        if (memcmp(piece, (const uint8_t *)before->layout.memory + at, bytes) != 0) {
            return TENON_FAIL(it->why, BROKEN, "is an input, and has changed");
        }
    }
    return PASSED;
}

check_verdict check_judge(const check_data *it, const check_execution *run, bool inputs) {
    for (int t = 1; t <= it->c->tensor_count; t++) {
        check_verdict verdict = check_is_result(it->c, t)   ? judge_result(it, run, t)
                                : inputs && run->buffers[t] ? judge_input(it, run, t)
                                                            : PASSED;
        if (verdict != PASSED) {
            return TENON_FAIL(it->why, verdict, "#%d %s", t, it->why->message);
        }
    }
    return PASSED;
}

tenon_status check_data_make(check_data *it) {
    tenon_status status = fill_inputs(it);
    return status || it->c->status != TENON_OK ? status : find_wanted(it);
}

void check_data_free(check_data *it) {
    free_images(it->before, TENSOR_LIMIT);
    free_images(it->wanted, TENSOR_LIMIT);
}
