#include "story.h"

#include "allocator.h"
#include "cards.h"
#include "support/suite.h"

#include <inttypes.h>

void story_tell(const struct story *story) {
    for (int i = 0; story->steps[i]; i++) {
        tenon_status status = story->steps[i](story->state, &test_error);
        ck_assert_msg(status == TENON_OK, "%s, step %d: %s", story->name, i, test_error.message);
    }
}

/* A device that would not open is not found, nor is a plugin that dlopen had no memory for. */
static bool is_reported(struct fault fault, tenon_status status, const char *message) {
    const char *cause = fault.site == CALLS ? CARD_FAULT : "memory";
    if (status == TENON_NOT_FOUND) {
        return strcasestr(message, cause) || (fault.site == ALLOCATIONS && strstr(message, ".so"));
    }
    return status == fault.status && strcasestr(message, cause);
}

/* Returns whether the fault struck. `stops` gives up at the failure. */
static bool tell_with(const struct story *story, struct fault fault, bool stops, bool *failed) {
    fault_arm(fault);
    for (int i = 0; story->steps[i] && !(*failed && stops); i++) {
        tenon_error error = TENON_INIT(tenon_error);
        tenon_status status = story->steps[i](story->state, &error);
        if (status == TENON_OK) {
            continue;
        }
        *failed = true;
        if (!fault_disarm() || !is_reported(fault, status, error.message)) {
            ck_abort_msg("%s, fault %" PRIu64 ", step %d gives status %d: %s", story->name,
                         fault.nth, i, status, error.message);
        }
        if (!stops && story->steps[i](story->state, &error) != TENON_OK) {
            ck_abort_msg("%s, after fault %" PRIu64 ", step %d still fails: %s", story->name,
                         fault.nth, i, error.message);
        }
    }
    story->end(story->state);
    return fault_disarm();
}

/* The C library keeps some things that it makes at first use, so only a leak that repeats counts.
 */
static bool tell_without_leak(const struct story *story, struct fault fault, bool stops,
                              bool *failed) {
    for (int tries = 1;; tries++) {
        allocator_watch();
        *failed = false;
        bool struck = tell_with(story, fault, stops, failed);
        struct holdings left = allocator_holdings();
        if (!left.blocks && !left.mapped_bytes) {
            return struck;
        }
        ck_assert_msg(tries < 3, "%s, fault %" PRIu64 " leaks %" PRId64 " bytes", story->name,
                      fault.nth, left.heap_bytes + left.mapped_bytes);
    }
}

void story_fail_each(const struct story *story, struct fault fault) {
    bool failed;
    for (fault.nth = 1; tell_without_leak(story, fault, false, &failed); fault.nth++) {
        if (failed && fault.persists) {
            tell_without_leak(story, fault, true, &failed);
        }
    }
    printf("%s: %" PRIu64 " %s failed in turn\n", story->name, fault.nth - 1,
           fault.site == CALLS ? "calls" : "allocations");
    ck_assert_uint_gt(fault.nth, CARD_COUNT);
}
