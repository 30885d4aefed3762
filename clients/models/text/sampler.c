/* Sampling in expected linear time: top-k and top-p both select a set, and never sort it. */
#include "support/failure.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <tenon/models/sampler.h>

typedef struct choice {
    float logit;
    float weight;
    int32_t token;
} choice;

struct tenon_sampler {
    tenon_sampler_config config;
    uint64_t random_state;
    uint32_t token_count;
    choice *choices;

    /* These are null without a penalty. */
    int32_t *recent; /* a ring */
    uint64_t accepted;
    uint32_t *counts; /* in the ring, by token */
    float *penalized;
};

/* SplitMix64. */
static uint64_t next_random(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

static tenon_status check_config(const tenon_sampler_config *config, uint32_t token_count,
                                 tenon_error *error) {
    if (!isfinite(config->temperature) || config->temperature < 0) {
        return TENON_FAIL(error, TENON_INVALID, "the temperature must be 0 or more, not %g",
                          config->temperature);
    }
    if (!(config->top_p >= 0 && config->top_p <= 1)) {
        return TENON_FAIL(error, TENON_INVALID, "top-p must be from 0 to 1, not %g", config->top_p);
    }
    if (!(config->min_p >= 0 && config->min_p <= 1)) {
        return TENON_FAIL(error, TENON_INVALID, "min-p must be from 0 to 1, not %g", config->min_p);
    }
    if (config->repeat_penalty < 0 ||
        !isfinite(config->repeat_penalty + config->presence_penalty + config->frequency_penalty)) {
        return TENON_FAIL(error, TENON_INVALID,
                          "a penalty is not finite, or the repeat penalty is negative");
    }
    if (config->flags & ~(uint32_t)TENON_SAMPLER_TEMPERATURE_LAST) {
        return TENON_FAIL(error, TENON_INVALID, "unknown sampling flags 0x%x", config->flags);
    }
    if (token_count == 0 || token_count > INT32_MAX) {
        return TENON_FAIL(error, TENON_INVALID, "cannot sample from %u tokens", token_count);
    }
    return TENON_OK;
}

tenon_status tenon_sampler_create(const tenon_sampler_config *config, uint32_t token_count,
                                  tenon_sampler **sampler, tenon_error *error) {
    TRY(tenon_check_sized(config, "tenon_sampler_config", error));
    tenon_sampler_config settings;
    tenon_read_sized(&settings, sizeof settings, config);
    TRY(check_config(&settings, token_count, error));
    settings.repeat_penalty = settings.repeat_penalty > 0 ? settings.repeat_penalty : 1;
    bool penalizes = settings.penalty_window > 0 &&
                     (settings.repeat_penalty != 1 || settings.presence_penalty != 0 ||
                      settings.frequency_penalty != 0);
    tenon_sampler *made = malloc(sizeof *made);
    if (made) {
        *made = (tenon_sampler){settings, settings.seed, token_count,
                                .choices = calloc(token_count, sizeof *made->choices)};
    }
    if (made && penalizes) {
        made->recent = calloc(settings.penalty_window, sizeof *made->recent);
        made->counts = calloc(token_count, sizeof *made->counts);
        made->penalized = calloc(token_count, sizeof *made->penalized);
    }
    if (!made || !made->choices ||
        (penalizes && !(made->recent && made->counts && made->penalized))) {
        tenon_sampler_destroy(made);
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for the sampler");
    }
    *sampler = made;
    return TENON_OK;
}

void tenon_sampler_destroy(tenon_sampler *sampler) {
    if (sampler) {
        free(sampler->choices);
        free(sampler->recent);
        free(sampler->counts);
        free(sampler->penalized);
        free(sampler);
    }
}

void tenon_sampler_accept(tenon_sampler *sampler, int32_t token) {
    if (sampler->recent && (uint32_t)token < sampler->token_count) {
        int32_t *oldest = &sampler->recent[sampler->accepted % sampler->config.penalty_window];
        sampler->counts[*oldest] -= sampler->accepted++ >= sampler->config.penalty_window;
        sampler->counts[token]++;
        *oldest = token;
    }
}

static const float *penalize(const tenon_sampler *sampler, const float *logits) {
    const tenon_sampler_config *config = &sampler->config;
    memcpy(sampler->penalized, logits, sampler->token_count * sizeof *logits);
    for (uint64_t i = 0; i < sampler->accepted && i < config->penalty_window; i++) {
        int32_t token = sampler->recent[i];
        float logit = logits[token] > 0 ? logits[token] / config->repeat_penalty
                                        : logits[token] * config->repeat_penalty;
        sampler->penalized[token] =
            logit -
            ((float)sampler->counts[token] * config->frequency_penalty + config->presence_penalty);
    }
    return sampler->penalized;
}

static void swap(choice *a, choice *b) {
    choice first = *a;
    *a = *b;
    *b = first;
}

/* Moves the choices that outrank the last one before it. Gives its new place and their weight. */
static uint32_t partition(choice *choices, uint32_t low, uint32_t high, double *weight) {
    choice pivot = choices[high - 1];
    uint32_t place = low;
    double sum = 0;
    for (uint32_t i = low; i < high - 1; i++) {
        if (choices[i].logit > pivot.logit ||
            (choices[i].logit == pivot.logit && choices[i].token < pivot.token)) {
            sum += choices[i].weight;
            swap(&choices[i], &choices[place++]);
        }
    }
    swap(&choices[place], &choices[high - 1]);
    *weight = sum;
    return place;
}

/* Moves to the front the fewest best choices whose weights reach `wanted`, which is positive, with
 * the worst of them last. Gives their number. */
static uint32_t keep_best(choice *choices, uint32_t count, double wanted) {
    uint64_t pivots = 0;
    uint32_t low = 0;
    uint32_t high = count;
    while (low < high) {
        swap(&choices[low + next_random(&pivots) % (high - low)], &choices[high - 1]);
        double above;
        uint32_t place = partition(choices, low, high, &above);
        if (above >= wanted) {
            high = place;
            continue;
        }
        wanted -= above + choices[place].weight;
        low = place + 1;
        if (wanted <= 0) {
            break;
        }
    }
    return low;
}

/* Whenever twice `top_k` have gathered the worse half goes, and the bar for entry rises. */
static uint32_t gather_top_k(tenon_sampler *sampler, const float *logits) {
    uint32_t top_k = sampler->config.top_k ? sampler->config.top_k : UINT32_MAX;
    choice *choices = sampler->choices;
    uint32_t count = 0;
    float bar = -INFINITY;
    for (uint32_t token = 0; token < sampler->token_count; token++) {
        if (logits[token] > bar) {
            choices[count++] = (choice){logits[token], 1, (int32_t)token};
            if (count / 2 == top_k) {
                count = keep_best(choices, count, top_k);
                bar = choices[count - 1].logit;
            }
        }
    }
    return count > top_k ? keep_best(choices, count, top_k) : count;
}

static double total_weight(const choice *choices, uint32_t count) {
    double total = 0;
    for (uint32_t i = 0; i < count; i++) {
        total += choices[i].weight;
    }
    return total;
}

/* The best logit gets a weight of 1. */
static void weigh(choice *choices, uint32_t count, float best, float temperature) {
    for (uint32_t i = 0; i < count; i++) {
        choices[i].weight = expf((choices[i].logit - best) / temperature);
    }
}

static uint32_t keep_heavy(choice *choices, uint32_t count, float least) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        choices[kept] = choices[i];
        kept += choices[i].weight >= least;
    }
    return kept;
}

static int32_t draw(tenon_sampler *sampler, const float *logits, int32_t best) {
    const tenon_sampler_config *config = &sampler->config;
    bool filters_first = config->flags & TENON_SAMPLER_TEMPERATURE_LAST;
    choice *choices = sampler->choices;
    uint32_t count = gather_top_k(sampler, logits);
    weigh(choices, count, logits[best], filters_first ? 1 : config->temperature);
    if (config->top_p > 0 && config->top_p < 1) {
        count = keep_best(choices, count, config->top_p * total_weight(choices, count));
    }
    count = keep_heavy(choices, count, config->min_p);
    if (filters_first) {
        weigh(choices, count, logits[best], config->temperature);
    }
    double uniform = (double)(next_random(&sampler->random_state) >> 11) * 0x1p-53;
    double target = uniform * total_weight(choices, count);
    double reached = 0;
    for (uint32_t i = 0; i < count; i++) {
        reached += choices[i].weight;
        if (reached > target) {
            return choices[i].token;
        }
    }
    return best;
}

tenon_status tenon_sample(tenon_sampler *sampler, const float *logits, int32_t *token,
                          tenon_error *error) {
    logits = sampler->recent ? penalize(sampler, logits) : logits;
    int32_t best = 0;
    float largest = -INFINITY;
    for (uint32_t i = 0; i < sampler->token_count; i++) {
        if (logits[i] <= largest) {
            continue;
        }
        if (!isfinite(logits[i])) {
            return TENON_FAIL(error, TENON_NOT_FINITE,
                              "the model gave %s as the logit of token %u; its weights may be "
                              "damaged",
                              isnan(logits[i]) ? "NaN" : "infinity", i);
        }
        best = (int32_t)i;
        largest = logits[i];
    }
    if (largest == -INFINITY) {
        return TENON_FAIL(error, TENON_NOT_FINITE, "every logit is minus infinity");
    }
    *token = sampler->config.temperature > 0 ? draw(sampler, logits, best) : best;
    return TENON_OK;
}
