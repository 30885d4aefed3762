#include "formats/fit.h"

#include "formats/scale.h"

struct line {
    float scale, offset, error;
};

static float stretch(const struct fit_rules *rules, int step, int steps) {
    return rules->tightest + (rules->loosest - rules->tightest) * (float)step / (float)(steps - 1);
}

/* Stores a block's scale and returns its value. It rounds away from 0: the groups can take a
 * smaller integer but not a larger one, and small f16 values are far apart. */
static float store_unit(uint16_t *to, float unit) {
    unit = clamp_float(unit, -HALF_MAX, HALF_MAX);
    *to = float_to_half(unit);
    *to += fabsf(half_to_float(*to)) < fabsf(unit) * (1 - 0x1p-10f);
    return half_to_float(*to);
}

/* The least-squares line through 0, for the levels that trial t chose. */
static struct line refit_scale(const struct lines *lines, const struct trials *trials, int t) {
    float pull = trials->error_levels[t] + lines->offset[t] * trials->levels[t];
    float change = pull * reciprocal(trials->level_squares[t]);
    return (struct line){lines->scale[t] + change, 0, trials->error_squares[t] - change * pull};
}

float fit_free_scale(const struct fit_rules *rules, const struct group *group) {
    float extreme = group->highest > -group->lowest ? group->highest : group->lowest;
    struct line best = {.error = INFINITY};
    for (int side = 0; side < 2; side++) {
        float reaching = extreme / (float)(side ? rules->ladder.high : rules->ladder.low);
        struct lines lines = {0};
        for (int t = 0; t < TRIALS; t++) {
            lines.scale[t] = reaching * stretch(rules, t, TRIALS);
        }
        struct trials trials;
        ladder_try(&trials, &rules->ladder, group, &lines);
        for (int t = 0; t < TRIALS; t++) {
            struct line line = refit_scale(&lines, &trials, t);
            best = line.error < best.error ? line : best;
        }
    }
    return best.scale;
}

void fit_signed(struct fit *fit, const struct fit_rules *rules, const float *values) {
    size_t length = (size_t)rules->group_length, count = 256 / length;
    struct group groups[16];
    float wishes[16];
    for (size_t g = 0; g < count; g++) {
        group_load(&groups[g], values + g * length, rules->group_length);
        wishes[g] = fit_free_scale(rules, &groups[g]);
    }
    float zero = (float)(1 << (rules->scale_bits - 1));
    float unit = store_unit(&fit->scale, extreme_value(wishes, (int)count) / -zero);
    for (size_t g = 0; g < count; g++) {
        /* The last three trials have the other sign, which turns the ladder over. */
        static const float steps[TRIALS] = {0, -1, 1, -2, 2, 0, -1, 1};
        float wish = wishes[g] * reciprocal(unit);
        uint8_t stored[TRIALS];
        struct lines lines = {0};
        for (int t = 0; t < TRIALS; t++) {
            stored[t] = offset_code((t < 5 ? wish : -wish) + steps[t], zero);
            lines.scale[t] = unit * ((float)stored[t] - zero);
        }
        int best = ladder_best(&rules->ladder, &groups[g], &lines);
        fit->scales[g] = stored[best];
        ladder_codes(fit->codes + g * length, &rules->ladder, &groups[g], lines.scale[best], 0);
    }
}

/* The least-squares line for the levels that trial t chose, whose offset is at most 0. */
static struct line refit_line(const struct lines *lines, const struct trials *trials, int t,
                              float length) {
    float mean_level = trials->levels[t] / length;
    float spread = trials->level_squares[t] - mean_level * trials->levels[t];
    float pull = trials->error_levels[t] - mean_level * trials->errors[t];
    float tilt = spread > 0.25f ? pull / spread : 0; /* any two levels that differ give 1/2 */
    float lift = trials->errors[t] / length - tilt * mean_level;
    if (lines->offset[t] + lift > 0) {
        lift = -lines->offset[t];
        tilt = (trials->error_levels[t] - lift * trials->levels[t]) *
               reciprocal(trials->level_squares[t]);
    }
    float gain = tilt * (2 * trials->error_levels[t] - tilt * trials->level_squares[t]) +
                 lift * (2 * (trials->errors[t] - tilt * trials->levels[t]) - lift * length);
    return (struct line){lines->scale[t] + tilt, lines->offset[t] + lift,
                         trials->error_squares[t] - gain};
}

/* Starts from ladders that share the group's lowest value or its highest, then alternates between
 * choosing levels and fitting a line to them. */
static struct line free_line(const struct fit_rules *rules, const struct group *group) {
    float lowest = group->lowest < 0 ? group->lowest : 0, range = group->highest - lowest;
    struct lines lines;
    for (int t = 0; t < TRIALS; t++) {
        float span = range * stretch(rules, t, TRIALS);
        lines.scale[t] = span / (float)rules->ladder.high;
        lines.offset[t] = t % 2 ? lowest : group->highest - span;
    }
    struct line best = {.error = INFINITY};
    for (int round = 0; round < 3; round++) {
        struct trials trials;
        ladder_try(&trials, &rules->ladder, group, &lines);
        for (int t = 0; t < TRIALS; t++) {
            struct line line = refit_line(&lines, &trials, t, (float)group->length);
            lines.scale[t] = line.scale;
            lines.offset[t] = line.offset;
            best = line.error < best.error ? line : best;
        }
    }
    return best;
}

void fit_offset(struct fit *fit, const struct fit_rules *rules, const float *values) {
    size_t length = (size_t)rules->group_length, count = 256 / length;
    struct group groups[16];
    float scales[16], offsets[16];
    for (size_t g = 0; g < count; g++) {
        group_load(&groups[g], values + g * length, rules->group_length);
        struct line wish = free_line(rules, &groups[g]);
        scales[g] = wish.scale;
        offsets[g] = wish.offset;
    }
    float top = (float)((1 << rules->scale_bits) - 1), middle = (float)rules->ladder.high / 2;
    float unit = store_unit(&fit->scale, fabsf(extreme_value(scales, (int)count)) / top);
    float drop = store_unit(&fit->minimum, fabsf(extreme_value(offsets, (int)count)) / top);
    for (size_t g = 0; g < count; g++) {
        /* Four scales, each with the two minimums that move the ladder's middle least. */
        static const float steps[TRIALS / 2] = {0, 1, -1, 2};
        uint8_t scale[TRIALS], minimum[TRIALS];
        struct lines lines;
        for (int t = 0; t < TRIALS; t++) {
            scale[t] = (uint8_t)clamp_float(scales[g] * reciprocal(unit) + steps[t / 2], 0, top);
            lines.scale[t] = unit * (float)scale[t];
            float depth = (lines.scale[t] - scales[g]) * middle - offsets[g];
            minimum[t] = (uint8_t)clamp_float(depth * reciprocal(drop) + (float)(t % 2), 0, top);
            lines.offset[t] = -drop * (float)minimum[t];
        }
        int best = ladder_best(&rules->ladder, &groups[g], &lines);
        fit->scales[g] = scale[best];
        fit->minimums[g] = minimum[best];
        ladder_codes(fit->codes + g * length, &rules->ladder, &groups[g], lines.scale[best],
                     lines.offset[best]);
    }
}
