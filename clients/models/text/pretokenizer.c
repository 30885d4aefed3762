#include "pretokenizer.h"

#include "array.h"

/* Every pattern matches at least one character anywhere. Each repeats single characters only, so
 * PCRE2 needs a constant stack, and a long run is scanned a bounded number of times before it is
 * consumed. A new pattern must keep all three properties. */
#define CONTRACTIONS "'s|'t|'re|'ve|'m|'ll|'d"
#define LEADER "[^\\r\\n\\p{L}\\p{N}]?"
#define SYMBOLS " ?[^\\s\\p{L}\\p{N}]+"
#define SPACES "\\s+(?!\\S)|\\s+"
#define LINES "\\s*[\\r\\n]+|" SPACES
#define UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"

const char byte_level_pattern[] = CONTRACTIONS "| ?\\p{L}+| ?\\p{N}+|" SYMBOLS "|" SPACES;
/* Digits are cut out first, so spaces before one are treated like spaces at the end. */
const char digits_byte_level_pattern[] =
    CONTRACTIONS "| ?\\p{L}+|\\p{N}|" SYMBOLS "|\\s+(?![^\\s\\p{N}])|\\s+";
static const char llama3_pattern[] =
    "(?i:" CONTRACTIONS ")|" LEADER "\\p{L}+|\\p{N}{1,3}|" SYMBOLS "[\\r\\n]*|" LINES;
static const char qwen2_pattern[] =
    "(?i:" CONTRACTIONS ")|" LEADER "\\p{L}+|\\p{N}|" SYMBOLS "[\\r\\n]*|" LINES;
static const char tekken_pattern[] =
    LEADER UPPER "*" LOWER "+|" LEADER UPPER "+" LOWER "*|\\p{N}|" SYMBOLS "[\\r\\n/]*|" LINES;

static const pretokenizer kinds[] = {
    {{"gpt-2", "phi-2", "mpt", "olmo"}, byte_level_pattern, false, false},
    {{"smollm", "starcoder", "refact", "command-r"}, digits_byte_level_pattern, false, false},
    {{"llama-bpe", "llama3", "llama-v3"}, llama3_pattern, true, true},
    {{"smaug-bpe", "dbrx"}, llama3_pattern, false, false},
    {{"qwen2", "deepseek-r1-qwen", "stablelm2"}, qwen2_pattern, false, false},
    {{"tekken"}, tekken_pattern, true, true},
};
enum { KIND_COUNT = sizeof kinds / sizeof *kinds };

const pretokenizer *pretokenizer_named(const char *name) {
    for (size_t i = 0; i < KIND_COUNT; i++) {
        if (span_is_one_of(span_of(name), kinds[i].names)) {
            return &kinds[i];
        }
    }
    return NULL;
}

const pretokenizer *pretokenizer_matching(const char *pattern, bool ignores_merges) {
    for (size_t i = 0; i < KIND_COUNT; i++) {
        if (strcmp(kinds[i].pattern, pattern) == 0 && kinds[i].ignores_merges == ignores_merges) {
            return &kinds[i];
        }
    }
    return NULL;
}

/* PCRE2's \s takes in U+180E, which Unicode and Hugging Face do not count as white space. */
static bool spell_out_spaces(const char *pattern, array *result) {
#define WHITE "\\t-\\r\\x{85}\\p{Z}"
    bool in_class = false;
    for (const char *at = pattern; *at; at++) {
        span piece = {at, 1};
        if (at[0] == '\\' && (at[1] == 's' || at[1] == 'S')) {
            at++;
            piece = span_of(*at == 'S' ? "[^" WHITE "]" : in_class ? WHITE : "[" WHITE "]");
        } else if (*at == '[' || *at == ']') {
            in_class = *at == '[';
        }
        if (!array_append(result, piece.data, piece.length, 1)) {
            return false;
        }
    }
    return true;
}

static tenon_status fail_in_pcre2(int code, tenon_error *error) {
    if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED) {
        return TEXT_NO_MEMORY(error);
    }
    PCRE2_UCHAR reason[200];
    pcre2_get_error_message(code, reason, sizeof reason);
    return TENON_FAIL(error, TENON_UNSUPPORTED, "PCRE2 cannot cut the text into words: %s", reason);
}

tenon_status pretokenizer_compile(const pretokenizer *kind, pcre2_code **code, tenon_error *error) {
    array pattern = {0};
    int failure = PCRE2_ERROR_NOMEMORY;
    PCRE2_SIZE offset;
    *code = NULL;
    if (spell_out_spaces(kind->pattern, &pattern)) {
        *code = pcre2_compile(pattern.items, pattern.count, PCRE2_UTF | PCRE2_UCP | PCRE2_ANCHORED,
                              &failure, &offset, NULL);
    }
    free(pattern.items);
    if (!*code) {
        return fail_in_pcre2(failure, error);
    }
    (void)pcre2_jit_compile(*code, PCRE2_JIT_COMPLETE); /* without it, matching is only slower */
    return TENON_OK;
}

bool word_splitter_init(word_splitter *splitter, const pcre2_code *code) {
    *splitter =
        (word_splitter){code, pcre2_match_data_create(1, NULL), pcre2_match_context_create(NULL)};
    if (!splitter->match || !splitter->limits) {
        return false;
    }
    /* The default stops at ten million steps, which one long run of spaces takes. */
    pcre2_set_match_limit(splitter->limits, UINT32_MAX);
    return true;
}

void word_splitter_free(word_splitter *splitter) {
    pcre2_match_data_free(splitter->match);
    pcre2_match_context_free(splitter->limits);
}

tenon_status word_splitter_next(word_splitter *splitter, span text, size_t *length,
                                tenon_error *error) {
    int result = pcre2_match(splitter->code, (PCRE2_SPTR)text.data, text.length, 0,
                             PCRE2_NO_UTF_CHECK, splitter->match, splitter->limits);
    if (result < 0) {
        return fail_in_pcre2(result, error);
    }
    *length = pcre2_get_ovector_pointer(splitter->match)[1];
    return TENON_OK;
}
