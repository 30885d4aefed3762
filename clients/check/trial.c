#include "trial.h"

#include "drills.h"

static check_verdict run_and_judge(const check_data *it, check_execution *run, uint32_t threads) {
    tenon_error_format(it->why, "it succeeded");
    tenon_status status = check_execute(run, threads, it->why);
    if (status != it->c->status) {
        return TENON_FAIL(it->why, BROKEN, "the status is %d, not %d: %s", status, it->c->status,
                          it->why->message);
    }
    return check_judge(it, run, true);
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
