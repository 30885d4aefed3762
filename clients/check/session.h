/* One run of the command: its settings, its devices and its report. */
#ifndef CHECK_SESSION_H
#define CHECK_SESSION_H

#include "child.h"
#include "trial.h"

/* What a backend must not refuse: for each line of its file, sets of ops and of types. */
typedef struct check_requirement {
    bool ops[TENON_OP_LIMIT], types[TENON_TYPE_LIMIT];
    bool covers_strided_rows;
} check_requirement;

enum { REQUIREMENT_LIMIT = 64, DEVICE_LIMIT = 64, DEFAULT_SECONDS = 60 };

typedef struct check_session {
    const char *command;
    const char *plugin, *devices, *requirements_path; /* each may be null */
    uint32_t op;                                      /* 0 for all */
    uint64_t seed, only_case, seconds;                /* cases count from 1; 0 for all */
    uint64_t shard, shard_count;                      /* the first case, and the step */
    bool large, verbose, table;

    check_list list;
    check_requirement requirements[REQUIREMENT_LIMIT];
    size_t requirement_count;
    char names[DEVICE_LIMIT][NAME_LIMIT]; /* of the devices under test */
    size_t device_count;
} check_session;

/* devices.c */

/* Fills the session's names, through a child. */
bool check_find_devices(check_session *session, tenon_error *error);
/* That child's part. */
void check_send_devices(const check_session *session, int pipe);
/* Loads plugins, so call these in a child. The caller destroys the context, which may be null. */
bool check_open_device(const check_session *session, const char *name, check_device *device,
                       tenon_error *error);
bool check_open_reference(check_device *device, tenon_error *error);

/* sweep.c */

/* `c` is null for a failure outside any case. */
typedef void check_listener(void *user, const check_case *c, check_verdict verdict,
                            const char *why);
/* Tries each selected case on a device, or for the table only asks. */
void check_sweep(const check_session *session, const char *device, check_listener *listen,
                 void *user);
/* Its child's part: sends a verdict on opening the device, and then one for each case. */
void check_try_cases(const check_session *session, const check_order *order, int pipe);

/* requirements.c */

/* 0 if there is no op of that name, in any case. */
uint32_t check_op_from_name(const char *name);
bool check_read_requirements(check_session *session, tenon_error *error);
bool check_is_required(const check_session *session, const check_case *c);
/* Whether each row of every tensor is consecutive. */
bool check_has_dense_rows(const check_case *c);

/* report.c and table.c: each prints its result, and returns whether nothing failed. */

bool check_report(const check_session *session);
bool check_print_table(const check_session *session);

#endif
