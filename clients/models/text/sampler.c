/* Sampling in expected linear time: top-k and top-p both select a set, and never sort it. */
#include "support/failure.h"

#include <math.h>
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
    tenon_sampler *made = malloc(sizeof *made);
    choice *choices = calloc(token_count, sizeof *choices);
    if (!made || !choices) {
        free(made);
        free(choices);
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for the sampler");
    }
    *made = (tenon_sampler){settings, settings.seed, token_count, choices};
    *sampler = made;
    return TENON_OK;
}

void tenon_sampler_destroy(tenon_sampler *sampler) {
    if (sampler) {
        free(sampler->choices);
        free(sampler);
    }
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

static int32_t draw(tenon_sampler *sampler, const float *logits, int32_t best) {
    choice *choices = sampler->choices;
    uint32_t count = gather_top_k(sampler, logits);
    for (uint32_t i = 0; i < count; i++) {
        choices[i].weight = expf((choices[i].logit - logits[best]) / sampler->config.temperature);
    }
    float top_p = sampler->config.top_p;
    if (top_p > 0 && top_p < 1) {
        count = keep_best(choices, count, top_p * total_weight(choices, count));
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
