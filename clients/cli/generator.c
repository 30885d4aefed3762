#include "generator.h"

#include "support/failure.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct reply {
    tenon_detokenizer *detokenizer;
    stop_filter output;
    int64_t generated;
    const char *stop; /* the reason */
} reply;

tenon_status generator_load(generator *g, tenon_error *error) {
    TRY(cli_runner_load(&g->runner, error));
    if (g->runner.summary->vector_length) {
        return TENON_FAIL(error, TENON_UNSUPPORTED, "%s is an encoder; use tenon embed",
                          g->runner.path);
    }
    return tenon_tokenizer_create(g->runner.gguf, &g->tokenizer, error);
}

/* One for each reply, so that the penalties see its prompt and nothing that was rewound. */
static tenon_status create_sampler(generator *g, tenon_error *error) {
    if (g->seed < 0 || g->seed == UINT32_MAX) {
        uint32_t bits;
        if (!system_random_bytes(&bits, sizeof bits)) {
            return TENON_FAIL(error, TENON_IO_FAILED, "no random seed (%s); give one with --seed",
                              strerror(errno));
        }
        g->seed = bits % UINT32_MAX;
    }
    const tenon_sampler_config config = {
        sizeof config,
        .temperature = g->temperature > 0 && g->top_p > 0 ? (float)g->temperature : 0,
        .top_k = g->top_k > 0 ? (uint32_t)g->top_k : 0,
        .top_p = (float)g->top_p,
        .seed = (uint64_t)g->seed + g->replies++,
        .flags = TENON_SAMPLER_TEMPERATURE_LAST,
        .min_p = (float)g->min_p,
        .penalty_window =
            (uint32_t)(g->penalty_window < 0 ? g->runner.context_length : g->penalty_window),
        .repeat_penalty = (float)g->repeat_penalty,
        .presence_penalty = (float)g->presence_penalty,
        .frequency_penalty = (float)g->frequency_penalty,
    };
    /* An embedding table may be padded with rows that are no token. */
    uint32_t known = tenon_tokenizer_describe(g->tokenizer)->token_count;
    uint32_t rows = g->runner.summary->token_count;
    tenon_sampler_destroy(g->sampler);
    g->sampler = NULL;
    return tenon_sampler_create(&config, known < rows ? known : rows, &g->sampler, error);
}

/* Models of one family differ in a few spare tokens, and in how far their tables are padded. */
static bool spell_alike(const tenon_gguf *first, const tenon_gguf *second) {
    const tenon_gguf_value *lists[] = {tenon_gguf_find(first, "tokenizer.ggml.tokens"),
                                       tenon_gguf_find(second, "tokenizer.ggml.tokens")};
    tenon_gguf_value a = TENON_INIT(tenon_gguf_value), b = a;
    uint64_t alike = 0;
    for (uint64_t i = 0;
         lists[1] && !tenon_gguf_element(lists[0], i, &a) && !tenon_gguf_element(lists[1], i, &b);
         i++) {
        alike +=
            b.type == TENON_GGUF_STRING && a.count == b.count && !memcmp(a.text, b.text, a.count);
    }
    return alike >= lists[0]->count - lists[0]->count / 50;
}

static tenon_status start_drafting(generator *g, tenon_error *error) {
    tenon_draft_config config = {sizeof config, TENON_DRAFT_FROM_TEXT,
                                 .most_tokens = (uint32_t)g->longest_draft};
    if (g->longest_draft == 0) {
        return TENON_OK;
    }
    if (g->helper.path) {
        g->helper.context = g->runner.context;
        g->helper.borrows_context = true;
        TRY(cli_runner_load(&g->helper, error));
        if (!spell_alike(g->runner.gguf, g->helper.gguf)) {
            return TENON_FAIL(error, TENON_INVALID,
                              "%s cannot draft for %s: their vocabularies differ", g->helper.path,
                              g->runner.path);
        }
        TRY(cli_runner_start(&g->helper, error));
        config.flags |= TENON_DRAFT_INEXACT;
        config.helper = g->helper.sequence;
    }
    return tenon_sequence_draft(g->runner.sequence, &config, error);
}

tenon_status generator_start(generator *g, tenon_error *error) {
    TRY(cli_runner_start(&g->runner, error));
    TRY(start_drafting(g, error));
    return cli_runner_allocate_logits(&g->runner, 1, &g->logits, error);
}

void generator_close(generator *g) {
    free(g->logits);
    free((void *)g->stops.items);
    tenon_sampler_destroy(g->sampler);
    tenon_chat_destroy(g->chat);
    tenon_tokenizer_destroy(g->tokenizer);
    cli_runner_close(&g->helper);
    cli_runner_close(&g->runner);
}

static tenon_status check_prompt(const generator *g, uint64_t count, tenon_error *error) {
    if (count == 0) {
        return TENON_FAIL(error, TENON_INVALID, "the prompt is empty");
    }
    if (count > (uint64_t)g->runner.context_length) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "the prompt has %" PRIu64 " tokens, but the context holds %" PRId64
                          " (-c sets it; the model was trained on %u)",
                          count, g->runner.context_length, g->runner.summary->trained_context);
    }
    return TENON_OK;
}

static tenon_status print_token(reply *r, int32_t token, tenon_error *error) {
    const char *text;
    uint64_t bytes;
    TRY(tenon_detokenizer_push(r->detokenizer, token, &text, &bytes, error));
    return stop_filter_print(&r->output, text, bytes)
               ? cli_flush_stdout(error)
               : TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
}

static void finish_text(reply *r) {
    const char *text;
    uint64_t bytes;
    tenon_detokenizer_flush(r->detokenizer, &text, &bytes);
    stop_filter_print(&r->output, text, bytes);
    stop_filter_finish(&r->output);
    tenon_detokenizer_destroy(r->detokenizer);
}

/* Starts from the prompt's logits. */
static tenon_status stream_tokens(generator *g, reply *r, tenon_error *error) {
    r->stop = "the limit of -n";
    while (r->generated != g->limit) {
        int32_t token;
        TRY(tenon_sample(g->sampler, g->logits, &token, error));
        if (tenon_tokenizer_ends_turn(g->tokenizer, token)) {
            r->stop = "the end of the turn";
            r->output.copy = g->shows_special ? NULL : r->output.copy; /* the template spells it */
            return g->shows_special ? print_token(r, token, error) : TENON_OK;
        }
        TRY(print_token(r, token, error));
        if (++r->generated == g->limit || r->output.has_stopped) {
            r->stop = r->output.has_stopped ? "a stop string" : r->stop;
            break;
        }
        tenon_sampler_accept(g->sampler, token);
        if (tenon_sequence_length(g->runner.sequence) == g->runner.context_length) {
            r->stop = "a full context";
            break;
        }
        TRY(cli_runner_feed(&g->runner, &token, 1, g->logits, 1, NULL, error));
    }
    return TENON_OK;
}

/* The last token is fed in any case, for its logits. */
static uint32_t count_shared(const tenon_sequence *sequence, const int32_t *prompt,
                             uint64_t count) {
    uint32_t shared = 0;
    while (shared + 1 < count && shared < tenon_sequence_length(sequence) &&
           tenon_sequence_tokens(sequence)[shared] == prompt[shared]) {
        shared++;
    }
    return shared;
}

tenon_status generator_reply(generator *g, const int32_t *prompt, uint64_t count,
                             tenon_error *error) {
    tenon_sequence *sequence = g->runner.sequence;
    TRY(check_prompt(g, count, error));
    uint32_t shared = count_shared(sequence, prompt, count);
    TRY(tenon_sequence_rewind(sequence, shared, error));
    TRY(create_sampler(g, error));
    for (uint64_t i = 0; i < count; i++) {
        tenon_sampler_accept(g->sampler, prompt[i]);
    }
    reply r = {.output = {g->stops, .copy = g->transcript}};
    uint32_t flags = (g->chat ? 0 : TENON_DETOKENIZE_CONTINUE) |
                     (g->shows_special ? TENON_DETOKENIZE_SPECIAL : TENON_DETOKENIZE_REASONING);
    TRY(tenon_detokenizer_create(g->tokenizer, flags, &r.detokenizer, error));
    uint64_t drafted, accepted_before, accepted;
    tenon_sequence_count_drafts(sequence, &drafted, &accepted_before);

    double start = cli_seconds();
    tenon_status status = cli_runner_feed(&g->runner, prompt + shared, (int64_t)(count - shared),
                                          g->logits, 1, "reading the prompt", error);
    double middle = cli_seconds();
    status = status ? status : stream_tokens(g, &r, error);
    double end = cli_seconds();
    finish_text(&r);
    tenon_status flushed = cli_flush_stdout(status ? NULL : error);
    TRY(status ? status : flushed);

    char drafts[48] = "";
    tenon_sequence_count_drafts(sequence, &drafted, &accepted);
    if (accepted > accepted_before) {
        snprintf(drafts, sizeof drafts, ", %" PRIu64 " from drafts", accepted - accepted_before);
    }
    /* The first token comes with the prompt, so the rate counts the model's runs. */
    uint64_t steps = tenon_sequence_length(sequence) - count;
    cli_note("prompt %" PRIu64 " tokens at %.1f/s, %" PRId64 " generated at %.1f/s%s, seed %" PRId64
             ", stopped at %s",
             count - shared, (double)(count - shared) / (middle - start), r.generated,
             steps ? (double)steps / (end - middle) : 0.0, drafts, g->seed, r.stop);
    return TENON_OK;
}
