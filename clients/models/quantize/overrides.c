#include "overrides.h"

#include "choice.h"
#include "support/failure.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <tenon/tenon.h>

enum { LONGEST_PATTERN = 255 };

static tenon_status apply_rule(const char *rule, planned_tensor *tensors, uint32_t count,
                               tenon_error *error) {
    const char *sign = strrchr(rule, '=');
    uint32_t type;
    if (!sign || sign == rule || sign - rule > LONGEST_PATTERN) {
        return TENON_FAIL(error, TENON_INVALID, "'%.64s' is not PATTERN=TYPE", rule);
    }
    if (tenon_type_from_name(sign + 1, &type) != TENON_OK || tenon_type_is_integer(type)) {
        return TENON_FAIL(error, TENON_INVALID,
                          "'%.32s' is not the type of one tensor, such as q4_K or f16", sign + 1);
    }
    char pattern[LONGEST_PATTERN + 1], reason[100];
    snprintf(pattern, sizeof pattern, "%.*s", (int)(sign - rule), rule);
    int fault;
    PCRE2_SIZE offset;
    pcre2_code *compiled = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_CASELESS,
                                         &fault, &offset, NULL);
    if (!compiled) {
        pcre2_get_error_message(fault, (PCRE2_UCHAR *)reason, sizeof reason);
        return TENON_FAIL(error, TENON_INVALID, "'%.64s' is not a regular expression: %s", pattern,
                          reason);
    }
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    if (!match) {
        pcre2_code_free(compiled);
        return fail_memory(error, pattern);
    }
    bool matches = false;
    for (planned_tensor *t = tensors; t < tensors + count; t++) {
        if (is_weight_matrix(t) && pcre2_match(compiled, (PCRE2_SPTR)t->name, PCRE2_ZERO_TERMINATED,
                                               0, 0, match, NULL) >= 0) {
            matches = true;
            t->wanted_type = t->is_overridden ? t->wanted_type : type;
            t->type = type_for_rows(t->wanted_type, t->shape[0]);
            t->is_overridden = true;
        }
    }
    pcre2_match_data_free(match);
    pcre2_code_free(compiled);
    return matches ? TENON_OK
                   : TENON_FAIL(error, TENON_INVALID, "'%.64s' matches no weight matrix", pattern);
}

tenon_status override_types(const char *const *rules, uint32_t rule_count, planned_tensor *tensors,
                            uint32_t count, tenon_error *error) {
    for (uint32_t i = 0; i < rule_count; i++) {
        TRY(apply_rule(rules[i], tensors, count, error));
    }
    return TENON_OK;
}
