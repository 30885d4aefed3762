#include "exec.h"

static const ledger_row *first_of(const ledger *counts, ledger_kind kind) {
    for (const ledger_row *row = counts->rows; row < counts->rows + LEDGER_ROWS; row++) {
        if (row->kind == kind && row->count > 0) {
            return row;
        }
    }
    return NULL;
}

/* The program could have written anything over the ledger. */
#define FIELD(text) (int)strnlen(text, sizeof(text)), text
#define JSON_FIELD(text) cli_json_string(text, strnlen(text, sizeof(text)))

void exec_explain(const ledger *counts, const char *program) {
    const ledger_row *fault = first_of(counts, LEDGER_FAULT),
                     *declined = first_of(counts, LEDGER_DECLINED);
    bool ran = first_of(counts, LEDGER_RAN);
    if (fault) {
        cli_note("%s%s did not use Tenon: %.*s", ran ? "part of " : "", program,
                 FIELD(fault->text));
    } else if (declined) {
        cli_note("%s%s did not use Tenon, which declined nodes such as %.*s: %.*s",
                 ran ? "part of " : "", program, FIELD(declined->op), FIELD(declined->text));
    } else if (ran) {
        return;
    } else if (first_of(counts, LEDGER_REFUSED)) {
        cli_note("%s did not use Tenon: its ggml refused the adapter, whose interface has another "
                 "version",
                 program);
    } else if (first_of(counts, LEDGER_LOADED)) {
        cli_note("%s did not use Tenon: it was offered the device, and computed nothing on it",
                 program);
    } else {
        cli_note(
            "%s did not use Tenon: it never asked a shared ggml library for its devices, so it "
            "has no ggml, has it linked in statically, or ended first",
            program);
    }
}

/* Gives the object that `parent` has under `key`, which is added if need be. Takes the key. */
static json_t *member(json_t *parent, json_t *key) {
    json_t *found = json_object_get(parent, json_string_value(key));
    if (!found && json_object_set_new(parent, json_string_value(key), json_object()) == 0) {
        found = json_object_get(parent, json_string_value(key));
    }
    json_decref(key);
    return found;
}

/* {op: {text: count}}, or null without memory. */
static json_t *totals_of(const ledger *counts, ledger_kind kind) {
    json_t *totals = json_object();
    for (const ledger_row *row = counts->rows; totals && row < counts->rows + LEDGER_ROWS; row++) {
        if (row->kind == kind && row->count > 0) {
            json_t *op = member(totals, JSON_FIELD(row->op)), *text = JSON_FIELD(row->text);
            json_int_t earlier = json_integer_value(json_object_get(op, json_string_value(text)));
            if (json_object_set_new(op, json_string_value(text),
                                    json_integer(earlier + (json_int_t)row->count))) {
                json_decref(totals);
                totals = NULL;
            }
            json_decref(text);
        }
    }
    return totals;
}

static json_t *list_declined(const ledger *counts) {
    json_t *totals = totals_of(counts, LEDGER_DECLINED), *list = totals ? json_array() : NULL,
           *reasons, *count;
    const char *op, *reason;
    json_object_foreach(totals, op, reasons) {
        json_object_foreach(reasons, reason, count) {
            cli_json_append(&list, json_pack("{ss ss}", "op", op, "reason", reason));
        }
    }
    json_decref(totals);
    return list;
}

tenon_status exec_write_report(const ledger *counts, FILE *file, tenon_error *error) {
    json_t *report = json_pack("{so so}", "ran", totals_of(counts, LEDGER_RAN), "declined",
                               list_declined(counts));
    if (!report) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
    }
    json_dumpf(report, file,
               JSON_INDENT(2) | JSON_SORT_KEYS | JSON_ENSURE_ASCII); /* closing checks it */
    fputc('\n', file);
    json_decref(report);
    return TENON_OK;
}

bool exec_is_report(const char *start) {
    int end = 0;
    (void)sscanf(start, " { \"declined\"%n", &end);
    return end > 0;
}
