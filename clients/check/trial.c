#include "trial.h"

#include "drills.h"

#include <stdlib.h>

static check_verdict run_and_judge(const check_data *it, check_execution *run, uint32_t threads) {
    tenon_error_format(it->why, "it succeeded");
    tenon_status status = check_execute(run, threads, it->why);
    if (status != it->c->status) {
        return TENON_FAIL(it->why, BROKEN, "the status is %d, not %d: %s", status, it->c->status,
                          it->why->message);
    }
    return check_judge(it, run, true);
}

static check_verdict compare_part(const check_tensor *it, const tenon_operand *part,
                                  const tenon_operand *whole, tenon_error *why) {
    const int64_t *n = part->shape;
    for (int64_t row = 0; row < tenon_rows(part); row++) {
        int64_t at[TENON_RANK] = {0, row % n[1], row / n[1] % n[2], row / n[1] / n[2]};
        const void *own = tenon_row_at(part, at[1], at[2], at[3]);
        at[it->part_axis] += it->part_start;
        if (memcmp(own, tenon_row_at(whole, at[1], at[2], at[3]),
                   (size_t)tenon_row_bytes(part->type, n[0])) != 0) {
            return TENON_FAIL(why, WRONG,
                              "#%d [%d, %d, %d] has other bits in a smaller batch, though the "
                              "device has TENON_DEVICE_SAME_BITS",
                              it->part_of, (int)at[1], (int)at[2], (int)at[3]);
        }
    }
    return PASSED;
}

static check_verdict compare_parts(const check_execution *run, const check_device *device,
                                   tenon_error *why) {
    tenon_device_report report = TENON_INIT(tenon_device_report);
    tenon_context_device(device->context, device->index, &report);
    check_verdict verdict = PASSED;
    for (int t = 1;
         t <= run->c->tensor_count && verdict == PASSED && report.flags & TENON_DEVICE_SAME_BITS;
         t++) {
        const check_tensor *it = &run->c->tensors[t];
        check_image part = {0}, whole = {0};
        if (it->part_of) {
            verdict = check_execution_read(run, t, &part, why) ||
                              check_execution_read(run, it->part_of, &whole, why)
                          ? BROKEN
                          : compare_part(it, &part.layout, &whole.layout, why);
        }
        free(part.layout.memory);
        free(whole.layout.memory);
    }
    return verdict;
}

/* A plan is run twice, since a device may record it the second time. */
static check_verdict run_on_device(const check_data *it, const check_device *device) {
    check_execution run;
    tenon_status status = check_execution_begin(&run, device, it->c, it->before, it->why);
    check_verdict verdict = status == TENON_UNSUPPORTED ? SKIPPED : BROKEN;
    if (status == TENON_OK) {
        verdict = run_and_judge(it, &run, 0);
    }
    if (verdict == PASSED) {
        verdict = run_and_judge(it, &run, 1);
        tenon_error_format(it->why, "on a second run, with one thread, %s", it->why->message);
    }
    if (verdict == PASSED) {
        verdict = compare_parts(&run, device, it->why);
    }
    if (verdict == PASSED && it->c->is_drilled) {
        verdict = check_drill(it, &run, device);
    }
    check_execution_end(&run);
    return verdict;
}

check_verdict check_ask(const check_device *device, const check_case *c, tenon_error *why) {
    uint32_t op = 0;
    tenon_status status = check_query(device, c, &op, why);
    if (status == TENON_UNSUPPORTED && c->node_count > 1 && check_is_claimed(device, c)) {
        return PASSED;
    }
    if (status == TENON_UNSUPPORTED) {
        return TENON_FAIL(why, SKIPPED, "%s: %s", tenon_op_name(op), why->message);
    }
    return status == TENON_OK ? PASSED : BROKEN;
}

check_verdict check_try(const check_device *device, const check_device *reference,
                        const check_case *c, uint64_t seed, tenon_error *why) {
    check_verdict verdict = check_ask(device, c, why);
    if (c->status == TENON_UNSUPPORTED && verdict != BROKEN) {
        return verdict == SKIPPED ? PASSED : TENON_FAIL(why, WRONG, "it was not refused");
    }
    if (verdict != PASSED) {
        return verdict;
    }
    check_data it = {reference, c, seed, .why = why};
    verdict = check_data_make(&it) == TENON_OK ? run_on_device(&it, device) : BROKEN;
    check_data_free(&it);
    return verdict;
}
