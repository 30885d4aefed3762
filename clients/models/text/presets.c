/* The pipelines that GGUF names: those of the models' own tokenizers. */
#include "charsmap.h"
#include "keys.h"
#include "pattern.h"
#include "pipeline.h"
#include "support/failure.h"
#include "unicode.h"
#include "vocabulary.h"

/* As the models' tokenizer.json files spell them. */
#define CONTRACTIONS "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
#define LEADER "[^\\r\\n\\p{L}\\p{N}]?"
#define SYMBOLS " ?[^\\s\\p{L}\\p{N}]+"
#define LINES "\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"
#define UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"
#define CJK_AND_HANGUL "[\u4e00-\u9fa5\u0800-\u4e00\uac00-\ud7ff]+"

static const char llama3[] =
    CONTRACTIONS "|" LEADER "\\p{L}+|\\p{N}{1,3}|" SYMBOLS "[\\r\\n]*|" LINES;
const char qwen2_pattern[] = CONTRACTIONS "|" LEADER "\\p{L}+|\\p{N}|" SYMBOLS "[\\r\\n]*|" LINES;
static const char qwen35[] =
    CONTRACTIONS "|" LEADER "[\\p{L}\\p{M}]+|\\p{N}| ?[^\\s\\p{L}\\p{M}\\p{N}]+[\\r\\n]*|" LINES;
static const char tekken[] =
    LEADER UPPER "*" LOWER "+|" LEADER UPPER "+" LOWER "*|\\p{N}|" SYMBOLS "[\\r\\n/]*|" LINES;
static const char gpt4o[] =
    LEADER UPPER "*" LOWER "+" CONTRACTIONS "?|" LEADER UPPER "+" LOWER "*" CONTRACTIONS
                 "?|\\p{N}{1,3}|" SYMBOLS "[\\r\\n/]*|" LINES;
static const char deepseek_v3[] =
    "[!\"#$%&'()*+,\\-./"
    ":;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| "
    "?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+";
static const char deepseek_letters[] =
    "\\s?[A-Za-z\u00b5\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u01ba\u01bc-\u01bf\u01c4-\u0293"
    "\u0295-\u02af\u0370-\u0373\u0376\u0377\u037b-\u037d\u037f\u0386\u0388-\u038a\u038c"
    "\u038e-\u03a1\u03a3-\u03f5\u03f7-\u0481\u048a-\u052f\u0531-\u0556\u10a0-\u10c5"
    "\u13a0-\u13f5\u13f8-\u13fd\u1c90-\u1cba\u1cbd-\u1cbf\u1d00-\u1d2b\u1d6b-\u1d77"
    "\u1d79-\u1d9a\u1e00-\u1f15\u1f18-\u1f1d\u1f20-\u1f45\u1f48-\u1f4d\u1f50-\u1f57\u1f59"
    "\u1f5b\u1f5d\u1f5f-\u1f7d\u1f80-\u1fb4\u1fb6-\u1fbc\u1fbe\u1fc2-\u1fc4\u1fc6-\u1fcc"
    "\u1fd0-\u1fd3\u1fd6-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ff4\u1ff6-\u1ffc\u2102\u2107"
    "\u210a-\u2113\u2115\u2119-\u211d\u2124\u2126\u2128\u212a-\u212d\u212f-\u2134\u2139"
    "\u213c-\u213f\u2145-\u2149\u214e\u2183\u2184\u2c00-\u2c7b\u2c7e-\u2ce4\u2ceb-\u2cee"
    "\u2cf2\u2cf3\ua640-\ua66d\ua680-\ua69b\ua722-\ua76f\ua771-\ua787\ua78b-\ua78e"
    "\uab70-\uabbf\ufb00-\ufb06\ufb13-\ufb17\uff21-\uff3a\uff41-\uff5a\U00010400-\U0001044f"
    "\U000104b0-\U000104d3\U000104d8-\U000104fb\U00010c80-\U00010cb2\U00010cc0-\U00010cf2"
    "\U000118a0-\U000118df\U0001e900-\U0001e943]+";

#define CUT(text)                                                                                  \
    { STEP_SPLIT, .pattern = (text) }
#define RUNS(text)                                                                                 \
    { STEP_SPLIT, SPLIT_CONTIGUOUS, .pattern = (text) }
#define SPELL                                                                                      \
    { .kind = STEP_SPELL_BYTES }

enum { COMPOSES = 1, IGNORES_MERGES = 2, ADDS_BOS = 4 };

static const struct preset {
    const char *names[8]; /* values of tokenizer.ggml.pre, the usual one first; ends with null */
    int traits;
    step steps[8];
} presets[] = {
    {{"gpt-2", "phi-2", "gigachat", "mellum", "exaone4", "trillion", "granite-docling"},
     0,
     {CUT(BYTE_LEVEL_PATTERN), SPELL}},
    {{"mpt", "olmo", "modern-bert"}, COMPOSES, {CUT(BYTE_LEVEL_PATTERN), SPELL}},
    {{"smollm", "starcoder", "refact", "codeshell"},
     0,
     {CUT(DIGIT_PATTERN), CUT(BYTE_LEVEL_PATTERN), SPELL}},
    {{"command-r"}, COMPOSES, {CUT(DIGIT_PATTERN), CUT(BYTE_LEVEL_PATTERN), SPELL}},
    {{"llama-bpe", "llama3", "llama-v3", "falcon3", "falcon-h1", "lfm2"},
     IGNORES_MERGES | ADDS_BOS,
     {CUT(llama3), SPELL}},
    {{"smaug-bpe", "dbrx", "chatglm-bpe"}, 0, {CUT(llama3), SPELL}},
    {{"glm4", "glm5"}, IGNORES_MERGES, {CUT(llama3), SPELL}},
    {{"qwen2", "deepseek-r1-qwen"}, COMPOSES, {CUT(qwen2_pattern), SPELL}},
    {{"stablelm2"}, 0, {CUT(qwen2_pattern), SPELL}},
    {{"qwen35"}, 0, {CUT(qwen35), SPELL}},
    {{"tekken", "pixtral"}, IGNORES_MERGES | ADDS_BOS, {CUT(tekken), SPELL}},
    {{"gpt-4o", "llama4"}, 0, {CUT(gpt4o), SPELL}},
    {{"falcon"},
     0,
     {RUNS(PUNCTUATION_PATTERN), CUT(BYTE_LEVEL_PATTERN), SPELL, RUNS(DIGIT_PATTERN),
      CUT("[0-9][0-9][0-9]")}},
    {{"deepseek-coder"},
     0,
     {CUT("[\r\n]"), CUT("\\s?\\p{L}+"), CUT("\\s?\\p{P}+"), CUT(CJK_AND_HANGUL),
      CUT(DIGIT_PATTERN), SPELL}},
    {{"deepseek-llm"},
     0,
     {CUT("[\r\n]"), CUT(deepseek_letters),
      CUT("\\s?[!-/:-~\uff01-\uff0f\uff1a-\uff5e\u2018-\u201f\u3000-\u3002]+"), CUT("\\s+$"),
      CUT(CJK_AND_HANGUL), CUT(DIGIT_PATTERN), SPELL}},
    {{"deepseek-v3"},
     0,
     {CUT("\\p{N}{1,3}"), CUT("[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+"), CUT(deepseek_v3),
      SPELL}},
};
enum { PRESET_COUNT = sizeof presets / sizeof *presets };

static bool is_same_step(const step *a, const step *b) {
    /* The presets' patterns leave no gaps, so removing the gaps is the same as isolating them. */
    bool isolates = a->options == (a->is_inverted ? SPLIT_REMOVED : SPLIT_ISOLATED);
    return a->kind == b->kind &&
           (isolates ? b->options == SPLIT_ISOLATED : a->options == b->options) &&
           (!b->pattern || (!a->is_literal && strcmp(a->pattern, b->pattern) == 0));
}

const char *preset_name(const pipeline *of) {
    bool composes = of->normalizer_count == 1 && of->steps[0].kind == STEP_NORMAL_FORM &&
                    of->steps[0].options == FORM_COMPOSED;
    const char *name = NULL;
    for (const struct preset *it = presets;
         it < presets + PRESET_COUNT && of->normalizer_count == composes; it++) {
        size_t same = 0;
        while (it->steps[same].kind &&
               is_same_step(&of->steps[composes + same], &it->steps[same])) {
            same++;
        }
        if (of->model.kind == MODEL_MERGES && !it->steps[same].kind &&
            composes + same == of->step_count &&
            of->model.ignores_merges == !!(it->traits & IGNORES_MERGES)) {
            name = name ? name : it->names[0]; /* a key of its own says whether it composes */
        }
    }
    return name;
}

static void add(pipeline *to, bool is_wanted, step added) {
    if (is_wanted) {
        to->steps[to->step_count++] = added;
    }
}

void add_bert_normalizer(pipeline *to, int options) {
    add(to, options & BERT_CLEANS,
        (step){STEP_REPLACE,
               .pattern = "[\\p{Cc}\\p{Co}\\x{fffd}](?<![\\t\\n\\r])|\\p{Cf}" NOT_AFTER_8,
               .content = ""});
    add(to, options & BERT_CLEANS, (step){STEP_REPLACE, .pattern = "\\s", .content = " "});
    add(to, options & BERT_SPACES_CHINESE,
        (step){STEP_SURROUND, .content = " ",
               .pattern =
                   "[\\x{3400}-\\x{4dbf}\\x{4e00}-\\x{9fff}\\x{f900}-\\x{faff}\\x{20000}-\\x{2a6df}"
                   "\\x{2a700}-\\x{2b81f}\\x{2b920}-\\x{2ceaf}\\x{2f800}-\\x{2fa1f}]"});
    add(to, options & BERT_STRIPS_ACCENTS, (step){.kind = STEP_NORMAL_FORM});
    add(to, options & BERT_STRIPS_ACCENTS,
        (step){STEP_REPLACE, .pattern = "[\\p{Mn}\\x{1734}\\x{1171e}]" NOT_AFTER_8, .content = ""});
    add(to, options & BERT_LOWERS, (step){.kind = STEP_LOWERCASE});
}

void add_bert_pre_tokenizer(pipeline *to) {
    add(to, true, (step){STEP_SPLIT, SPLIT_REMOVED, .pattern = "\\s"});
    add(to, true, (step)CUT(PUNCTUATION_PATTERN));
}

static tenon_status fail_unknown(const tenon_gguf *gguf, const char *what, const char *name,
                                 tenon_error *error) {
    printable shown = printable_of(span_of(name));
    return TENON_FAIL(error, TENON_UNSUPPORTED, "%s: unknown %s '%s'",
                      tenon_gguf_describe(gguf)->path, what, shown.text);
}

static tenon_status byte_level(pipeline *to, const tenon_gguf *gguf, tenon_error *error) {
    if (!tenon_gguf_find(gguf, KEY_PRE)) {
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "%s does not name its pre-tokenizer (" KEY_PRE "); convert it again",
                          tenon_gguf_describe(gguf)->path);
    }
    const char *name;
    TRY(tenon_gguf_get_string(gguf, KEY_PRE, &name, error));
    const struct preset *preset = presets;
    while (!span_is_one_of(span_of(name), preset->names)) {
        if (++preset == presets + PRESET_COUNT) {
            return fail_unknown(gguf, "pre-tokenizer", name, error);
        }
    }
    bool composes = preset->traits & COMPOSES;
    TRY(read_flag(gguf, KEY_NFC, &composes, error));
    add(to, composes, (step){STEP_NORMAL_FORM, .options = FORM_COMPOSED});
    to->normalizer_count = to->step_count;
    for (const step *it = preset->steps; it->kind; it++) {
        add(to, true, *it);
    }
    to->model = (model_rules){MODEL_MERGES, TENON_NO_TOKEN,
                              .ignores_merges = preset->traits & IGNORES_MERGES};
    to->decoder.unspells_bytes = true;
    to->adds_bos = preset->traits & ADDS_BOS;
    return TENON_OK;
}

static tenon_status read_charsmap(pipeline *to, const tenon_gguf *gguf, tenon_error *error) {
    const tenon_gguf_value *bytes;
    if (!tenon_gguf_find(gguf, KEY_CHARSMAP)) {
        return TENON_OK;
    }
    TRY(tenon_gguf_get_array(gguf, KEY_CHARSMAP, TENON_GGUF_U8, &bytes, error));
    to->charsmap_bytes = bytes->count;
    if (!(to->charsmap = malloc(bytes->count + 1))) {
        return TEXT_NO_MEMORY(error);
    }
    for (uint64_t i = 0; i < bytes->count; i++) {
        to->charsmap[i] = (char)element_at(bytes, i).integer;
    }
    if (!charsmap_is_sound((span){to->charsmap, to->charsmap_bytes})) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s: " KEY_CHARSMAP " is damaged",
                          tenon_gguf_describe(gguf)->path);
    }
    add(to, true, (step){.kind = STEP_CHARSMAP});
    return TENON_OK;
}

static tenon_status sentencepiece(pipeline *to, model_kind kind, bool prepends,
                                  const tenon_gguf *gguf, tenon_error *error) {
    bool squeezes = false, if_missing = false;
    TRY(read_flag(gguf, KEY_SPACE_IF_MISSING, &if_missing, error));
    TRY(read_flag(gguf, KEY_SPACE_PREFIX, &prepends, error));
    bool prepends_again = prepends;
    TRY(read_flag(gguf, KEY_SPACE_AFTER_CONTROL, &prepends_again, error));
    TRY(read_flag(gguf, KEY_SQUEEZES_SPACES, &squeezes, error));
    TRY(read_charsmap(to, gguf, error));
    add(to, squeezes, (step){STEP_REPLACE, .pattern = "\\A +|(?<= ) +", .content = ""});
    add(to, true, (step){STEP_REPLACE, .pattern = " ", .content = SPACE_MARK, .is_literal = true});
    add(to, squeezes,
        (step){STEP_REPLACE, .pattern = "(?<!" SPACE_MARK ")" SPACE_MARK "++\\z", .content = ""});
    add(to, prepends,
        (step){STEP_PREPEND,
               PREPEND_AS_SENTENCEPIECE | if_missing * PREPEND_IF_MISSING |
                   (prepends_again ? 0 : PREPEND_TO_FIRST),
               .content = SPACE_MARK});
    to->normalizer_count = to->step_count;
    to->model =
        (model_rules){kind, TENON_NO_TOKEN, .fuses_unknown = true, .falls_back_to_bytes = true};
    to->decoder = (decoder_rules){.space_mark = SPACE_MARK,
                                  .reads_byte_names = true,
                                  .stripped_spaces = prepends,
                                  .strips_after_control = prepends && prepends_again};
    to->adds_bos = kind != MODEL_UNIGRAM;
    return TENON_OK;
}

/* GGUF marks a word's first piece as SentencePiece does, and not the others. */
static tenon_status wordpiece(pipeline *to, const tenon_gguf *gguf, tenon_error *error) {
    bool lowers = true;
    TRY(read_flag(gguf, KEY_LOWERCASE, &lowers, error));
    bool strips = lowers;
    TRY(read_flag(gguf, KEY_STRIP_ACCENTS, &strips, error));
    add_bert_normalizer(to, BERT_CLEANS | BERT_SPACES_CHINESE | strips * BERT_STRIPS_ACCENTS |
                                lowers * BERT_LOWERS);
    to->normalizer_count = to->step_count;
    add_bert_pre_tokenizer(to);
    to->model = (model_rules){MODEL_WORDPIECE, TENON_NO_TOKEN, .first_mark = SPACE_MARK,
                              .later_mark = "", .longest_word = 100};
    to->decoder = (decoder_rules){.space_mark = SPACE_MARK, .stripped_spaces = 1};
    to->adds_bos = true;
    return TENON_OK;
}

tenon_status pipeline_from_keys(pipeline *to, const tenon_gguf *gguf, tenon_error *error) {
    const char *model = "none";
    if (tenon_gguf_find(gguf, KEY_MODEL)) {
        TRY(tenon_gguf_get_string(gguf, KEY_MODEL, &model, error));
    }
    const tenon_gguf_value *merges = tenon_gguf_find(gguf, KEY_MERGES);
    if (strcmp(model, NAME_BYTE_LEVEL) == 0) {
        return byte_level(to, gguf, error);
    }
    if (strcmp(model, NAME_SENTENCEPIECE) == 0) {
        return sentencepiece(to, merges && merges->count > 0 ? MODEL_MERGES : MODEL_SCORED_PAIRS,
                             true, gguf, error);
    }
    if (strcmp(model, NAME_UNIGRAM) == 0) {
        return sentencepiece(to, MODEL_UNIGRAM, true, gguf, error);
    }
    if (strcmp(model, "gemma4") == 0) {
        return sentencepiece(to, MODEL_MERGES, false, gguf, error);
    }
    if (strcmp(model, NAME_WORDPIECE) == 0) {
        return wordpiece(to, gguf, error);
    }
    if (strcmp(model, "none") == 0 || strcmp(model, "no_vocab") == 0) {
        return TENON_FAIL(error, TENON_NOT_FOUND, "%s has no tokenizer",
                          tenon_gguf_describe(gguf)->path);
    }
    return fail_unknown(gguf, "tokenizer model", model, error);
}
