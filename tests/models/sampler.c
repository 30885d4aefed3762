/* Choosing tokens from logits. */
#include "support/scratch.h"

#include <math.h>
#include <tenon/models/sampler.h>

enum { TOKENS = 5, DRAWS = 40000 };

static tenon_sampler *create(float temperature, uint32_t top_k, float top_p, uint64_t seed,
                             uint32_t token_count) {
    const tenon_sampler_config config = {sizeof config, temperature, top_k, top_p, .seed = seed};
    tenon_sampler *sampler;
    ASSERT_OK(tenon_sampler_create(&config, token_count, &sampler, &test_error));
    return sampler;
}

static int32_t sample(tenon_sampler *sampler, const float *logits) {
    int32_t token = 0;
    if (tenon_sample(sampler, logits, &token, &test_error) != TENON_OK) {
        ck_abort_msg("%s", test_error.message);
    }
    return token;
}

/* The model's own odds are 1 : 4 : 0 : 2 : 3. */
static const struct {
    float temperature;
    uint32_t top_k;
    float top_p;
    double odds[TOKENS];
} settings[] = {
    {1, 0, 1, {1, 4, 0, 2, 3}},        {0.5f, 0, 0, {1, 16, 0, 4, 9}},
    {1e30f, 0, 1, {1, 1, 0, 1, 1}},    {1e-40f, 0, 1, {0, 1, 0, 0, 0}},
    {0, 3, 0.9f, {0, 1, 0, 0, 0}},     {1, 1, 1, {0, 1, 0, 0, 0}},
    {1, 2, 1, {0, 4, 0, 0, 3}},        {1, 99, 1, {1, 4, 0, 2, 3}},
    {1, 0, 0.69f, {0, 4, 0, 0, 3}},    {1, 0, 0.71f, {0, 4, 0, 2, 3}},
    {1, 0, 1e-9f, {0, 1, 0, 0, 0}},    {1, 3, 0.75f, {0, 4, 0, 0, 3}},
    {0.5f, 0, 0.8f, {0, 16, 0, 0, 9}},
};

START_TEST(draws_follow_the_odds) {
    const float logits[TOKENS] = {100, 100 + logf(4), -INFINITY, 100 + logf(2), 100 + logf(3)};
    tenon_sampler *sampler =
        create(settings[_i].temperature, settings[_i].top_k, settings[_i].top_p, 7, TOKENS);
    int seen[TOKENS] = {0};
    for (int i = 0; i < DRAWS; i++) {
        seen[sample(sampler, logits)]++;
    }
    double total = 0;
    for (int token = 0; token < TOKENS; token++) {
        total += settings[_i].odds[token];
    }
    for (int token = 0; token < TOKENS; token++) {
        double chance = settings[_i].odds[token] / total;
        double deviation = sqrt(DRAWS * chance * (1 - chance));
        ck_assert_double_le(fabs(seen[token] - DRAWS * chance), 4 * deviation);
    }
    tenon_sampler_destroy(sampler);
}
END_TEST

/* Heat makes the odds even, so top-p keeps a known number too. */
START_TEST(the_kept_set_is_exact_among_ties) {
    enum { MANY = 500, KEPT = 37 };
    float logits[MANY];
    uint64_t seed = _i;
    for (int i = 0; i < MANY; i++) {
        logits[i] = (float)(random_bits(&seed) % 20);
    }
    tenon_sampler *sampler =
        _i % 2 ? create(1e30f, KEPT, 1, 1, MANY) : create(1e30f, 0, (KEPT - 0.5f) / MANY, 1, MANY);
    int seen[MANY] = {0};
    for (int i = 0; i < 1000; i++) {
        seen[sample(sampler, logits)] = 1;
    }
    for (int token = 0; token < MANY; token++) {
        int rank = 0;
        for (int other = 0; other < MANY; other++) {
            rank += other < token ? logits[other] >= logits[token] : logits[other] > logits[token];
        }
        ck_assert_int_eq(seen[token], rank < KEPT);
    }
    tenon_sampler_destroy(sampler);
}
END_TEST

/* The odds are 1 : 4 : 2 : 3, and with the temperature 1 : 16 : 4 : 9. */
START_TEST(filters_apply_before_or_after_the_temperature) {
    static const struct {
        uint32_t flags;
        float top_p, min_p;
        int kept; /* a bit for each token */
    } cases[] = {{0, 0.8f, 0, 0xa},
                 {TENON_SAMPLER_TEMPERATURE_LAST, 0.8f, 0, 0xe},
                 {0, 0, 0.4f, 0xa},
                 {TENON_SAMPLER_TEMPERATURE_LAST, 0, 0.4f, 0xe},
                 {0, 0, 1, 0x2}};
    const tenon_sampler_config config = {sizeof config, 0.5f, .top_p = cases[_i].top_p,
                                         .flags = cases[_i].flags, .min_p = cases[_i].min_p};
    tenon_sampler *sampler;
    ASSERT_OK(tenon_sampler_create(&config, 4, &sampler, &test_error));
    int seen = 0;
    for (int i = 0; i < 1000; i++) {
        seen |= 1 << sample(sampler, (float[]){0, logf(4), logf(2), logf(3)});
    }
    ck_assert_int_eq(seen, cases[_i].kept);
    tenon_sampler_destroy(sampler);
}
END_TEST

/* Token 0 is twice in the window, and token 1 has left it. */
START_TEST(penalties_lower_the_logits_of_recent_tokens) {
    static const struct {
        float repeat, presence, frequency, before, after;
    } cases[] = {
        {2, 0, 0, 6, 3}, {2, 0, 0, -3, -6}, {0, 1, 0, 6, 5}, {1, 0, 1, 6, 4}, {2, 1, 2, 6, -2}};
    const tenon_sampler_config config = {
        sizeof config, .penalty_window = 3, .repeat_penalty = cases[_i].repeat,
        .presence_penalty = cases[_i].presence, .frequency_penalty = cases[_i].frequency};
    tenon_sampler *sampler;
    ASSERT_OK(tenon_sampler_create(&config, 3, &sampler, &test_error));
    static const int32_t text[] = {1, 0, 0, 2, 0};
    for (int i = 0; i < (int)COUNT(text); i++) {
        tenon_sampler_accept(sampler, text[i]);
    }
    float before = cases[_i].before, after = cases[_i].after;
    ck_assert_int_eq(sample(sampler, (float[]){before, after - 0.01f, -99}), 0);
    ck_assert_int_eq(sample(sampler, (float[]){before, after + 0.01f, -99}), 1);
    tenon_sampler_destroy(sampler);
}
END_TEST

START_TEST(no_settings_take_the_first_of_the_largest) {
    tenon_sampler *sampler;
    ASSERT_OK(tenon_sampler_create(NULL, 4, &sampler, &test_error));
    ck_assert_int_eq(sample(sampler, (float[]){-9, -2, -2, -INFINITY}), 1);
    tenon_sampler_destroy(sampler);
}
END_TEST

static uint64_t coin_tosses(uint64_t seed) {
    tenon_sampler *sampler = create(1, 0, 1, seed, 2);
    uint64_t tosses = 0;
    for (int i = 0; i < 64; i++) {
        tosses = tosses << 1 | (uint64_t)sample(sampler, (float[]){0, 0});
    }
    tenon_sampler_destroy(sampler);
    return tosses;
}

START_TEST(the_seed_decides_the_draws) {
    uint64_t first = coin_tosses(1);
    ck_assert_uint_eq(coin_tosses(1), first);
    ck_assert_uint_ne(coin_tosses(2), first);
}
END_TEST

START_TEST(logits_that_are_not_numbers_are_an_error) {
    tenon_sampler *sampler = create((float)_i, 1, 1, 0, 2);
    int32_t token;
    ASSERT_FAILS(tenon_sample(sampler, (float[]){9, NAN}, &token, &test_error), TENON_NOT_FINITE,
                 "NaN as the logit of token 1");
    ASSERT_FAILS(tenon_sample(sampler, (float[]){INFINITY, 0}, &token, &test_error),
                 TENON_NOT_FINITE, "infinity as the logit of token 0");
    ASSERT_FAILS(tenon_sample(sampler, (float[]){-INFINITY, -INFINITY}, &token, &test_error),
                 TENON_NOT_FINITE, "every logit");
    tenon_sampler_destroy(sampler);
}
END_TEST

START_TEST(bad_settings_are_named) {
    tenon_sampler *sampler;
    tenon_sampler_config config = {.size = sizeof config, .temperature = _i ? NAN : -1};
    ASSERT_FAILS(tenon_sampler_create(&config, 2, &sampler, &test_error), TENON_INVALID,
                 "temperature");
    config = (tenon_sampler_config){.size = sizeof config, .top_p = _i ? NAN : 1.5f};
    ASSERT_FAILS(tenon_sampler_create(&config, 2, &sampler, &test_error), TENON_INVALID, "top-p");
    ASSERT_FAILS(tenon_sampler_create(NULL, 0, &sampler, &test_error), TENON_INVALID, "0 tokens");
    config = (tenon_sampler_config){.temperature = 1};
    ASSERT_FAILS(tenon_sampler_create(&config, 2, &sampler, &test_error), TENON_INVALID,
                 "size of a tenon_sampler_config");
}
END_TEST

static TCase *sampling(void) {
    TCase *tests = tcase_create("sampling");
    tcase_add_loop_test(tests, draws_follow_the_odds, 0, COUNT(settings));
    tcase_add_loop_test(tests, the_kept_set_is_exact_among_ties, 0, 6);
    tcase_add_loop_test(tests, filters_apply_before_or_after_the_temperature, 0, 5);
    tcase_add_loop_test(tests, penalties_lower_the_logits_of_recent_tokens, 0, 5);
    tcase_add_test(tests, no_settings_take_the_first_of_the_largest);
    tcase_add_test(tests, the_seed_decides_the_draws);
    tcase_add_loop_test(tests, logits_that_are_not_numbers_are_an_error, 0, 2);
    tcase_add_loop_test(tests, bad_settings_are_named, 0, 2);
    return tests;
}

int main(void) {
    TCase *(*const cases[])(void) = {sampling, NULL};
    return run_suite("sampler", cases);
}
