/* A use of the libraries from start to end, which can be told with any one thing going wrong. */
#ifndef TESTS_ENDURANCE_STORY_H
#define TESTS_ENDURANCE_STORY_H

#include "faults.h"

/* A status that no call of Tenon's gives. */
enum { WRONG_RESULT = -1 };

/* A step checks its own results, and is taken again if it fails. */
typedef tenon_status story_step(void *state, tenon_error *error);

struct story {
    char name[64];
    void *state;
    story_step *const *steps; /* ends with null */
    void (*end)(void *state); /* releases everything, after all the steps or any failure */
};

/* Fails the test unless each step succeeds. Does not end the story. */
void story_tell(const struct story *story);

/* Tells it once for each allocation or call, with that one failing. The failure must be overcome or
 * reported, the step must then work on the same objects, and nothing may be left allocated. With a
 * fault that persists, it is also ended at each failure. */
void story_fail_each(const struct story *story, struct fault fault);

#endif
