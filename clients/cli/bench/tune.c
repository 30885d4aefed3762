#include "tune.h"

#include "support/failure.h"

#include <stdlib.h>

/* A smaller gain is taken for noise. */
static const double LEAST_GAIN = 1.01;

enum { TEXT_BYTES = 768 };

typedef struct tuner {
    tune_trial *trial;
    void *user;
    char plugin[64], tunables[TEXT_BYTES];
    char chosen[TEXT_BYTES]; /* the options that have changed, each after a comma */
    tuned_speeds best;
} tuner;

static tenon_status find_tunables(tuner *it, tenon_error *error) {
    tenon_context *context;
    TRY(cli_context_create(0, &context, error));
    tenon_device_report device = TENON_INIT(tenon_device_report);
    for (uint32_t i = 0; !*it->tunables && tenon_context_device(context, i, &device) == TENON_OK;
         i++) {
        snprintf(it->tunables, sizeof it->tunables, "%s", device.tunables);
        snprintf(it->plugin, sizeof it->plugin, "%.*s", (int)strcspn(device.name, ":"),
                 device.name);
        if (*it->tunables) {
            cli_print_name(device.name, 0);
            fputs(": ", stdout);
            cli_print_name(device.description, 0);
            putchar('\n');
        }
    }
    tenon_context_destroy(context);
    return *it->tunables
               ? TENON_OK
               : TENON_FAIL(error, TENON_NOT_FOUND, "no selected device has options to tune");
}

/* The product of the two speeds' ratios, so that neither is traded for less of the other. */
static double gain_over(tuned_speeds speeds, tuned_speeds other) {
    return (other.prompt > 0 ? speeds.prompt / other.prompt : 1) *
           (other.generation > 0 ? speeds.generation / other.generation : 1);
}

static tenon_status print_row(const char *setting, tuned_speeds speeds, tenon_error *error) {
    fputs("  ", stdout);
    cli_print_name(setting, 32);
    printf(" %12.2f %12.2f\n", speeds.prompt, speeds.generation);
    return cli_flush_stdout(error);
}

/* `values` starts with the present one. A value that the device refuses is passed over. */
static tenon_status tune_option(tuner *it, const char *key, char *values, tenon_error *error) {
    const char *present = strsep(&values, ",");
    size_t kept = strlen(it->chosen);
    char options[TEXT_BYTES];
    memcpy(options, it->chosen, sizeof options);
    for (const char *value; (value = strsep(&values, ","));) {
        if (strcmp(value, present) == 0) {
            continue;
        }
        snprintf(options + kept, sizeof options - kept, ",%s.%s=%s", it->plugin, key, value);
        tuned_speeds speeds = {0};
        tenon_status status = it->trial(it->user, options, &speeds, error);
        if (status == TENON_CANCELLED) {
            return status;
        }
        if (status != TENON_OK) {
            cli_note("%s: %s", options + kept + 1, error->message);
            continue;
        }
        TRY(print_row(options + kept + 1, speeds, error));
        if (gain_over(speeds, it->best) > LEAST_GAIN) {
            it->best = speeds;
            memcpy(it->chosen, options, sizeof options);
        }
    }
    return TENON_OK;
}

tenon_status bench_tune(tune_trial *trial, void *user, tenon_error *error) {
    tuner it = {trial, user, .plugin = ""};
    TRY(find_tunables(&it, error));
    printf("  %-32s %12s %12s\n", "tokens a second with", "prompt", "generation");
    TRY(trial(user, "", &it.best, error));
    TRY(print_row("the present values", it.best, error));
    for (char *rest = it.tunables, *values; (values = strsep(&rest, " "));) {
        const char *key = strsep(&values, "=");
        TRY(values ? tune_option(&it, key, values, error) : TENON_OK);
    }
    TRY(print_row("the best", it.best, error));
    fputs(*it.chosen ? "TENON_OPTIONS=" : "the present values are the best", stdout);
    cli_print_name(it.chosen + (*it.chosen != '\0'), 0);
    putchar('\n');
    return cli_flush_stdout(error);
}
