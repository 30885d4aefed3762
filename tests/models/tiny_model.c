#include "tiny_model.h"

#include "random-model/random_model.h"

#include <math.h>

static const char path[] = "tiny.gguf";

void tiny_make(const char *architecture, const char *type) {
    tiny_make_as("tiny", architecture, type, 1);
}

void tiny_make_as(const char *shape, const char *architecture, const char *type, uint32_t seed) {
    tenon_context *context;
    const random_model model = {shape, type, architecture, .has_vocabulary = true, .seed = seed};
    ASSERT_OK(tenon_context_create(NULL, &context, &test_error));
    ASSERT_OK(write_random_model(context, &model, path, &test_error));
    tenon_context_destroy(context);
}

static bool is_named(const char *name, const char *wanted) {
    return wanted && strcmp(name, wanted) == 0;
}

static void write_settings(const tenon_gguf *from, const tiny_edit *edit, tenon_gguf_writer *to) {
    for (uint32_t i = 0; i < tenon_gguf_describe(from)->key_count; i++) {
        const tenon_gguf_value *value = tenon_gguf_value_at(from, i);
        if (!is_named(value->key, edit->dropped)) {
            tenon_gguf_set_value(to, value);
        }
    }
    if (edit->key && edit->text) {
        tenon_gguf_set_string(to, edit->key, edit->text);
    } else if (edit->key && edit->number >= 0 && edit->number == floor(edit->number)) {
        tenon_gguf_set_u32(to, edit->key, (uint32_t)edit->number);
    } else if (edit->key) {
        tenon_gguf_set_f32(to, edit->key, (float)edit->number);
    }
}

/* Steps `index` past the next tensor that the edit keeps; null when there are no more. */
static const tenon_gguf_tensor *next_kept(const tenon_gguf *from, const tiny_edit *edit,
                                          uint32_t *index) {
    const tenon_gguf_tensor *tensor;
    do {
        tensor = tenon_gguf_tensor_at(from, (*index)++);
    } while (tensor &&
             (is_named(tensor->name, edit->dropped) || is_named(tensor->name, edit->added)));
    return tensor;
}

void tiny_rewrite(const tiny_edit *edit) {
    tenon_gguf *from;
    tenon_gguf_writer *to;
    const tenon_gguf_tensor *tensor;
    ASSERT_OK(tenon_gguf_open(path, &from, &test_error));
    ASSERT_OK(tenon_gguf_writer_create(path, &to, &test_error));
    write_settings(from, edit, to);
    for (uint32_t i = 0; (tensor = next_kept(from, edit, &i));) {
        tenon_gguf_add_tensor(to, tensor->name, tensor->type, tensor->rank, tensor->shape);
    }
    if (edit->added) {
        tenon_gguf_add_tensor(to, edit->added, TENON_TYPE_F32, 1, &edit->length);
    }
    for (uint32_t i = 0; (tensor = next_kept(from, edit, &i));) {
        ASSERT_OK(tenon_gguf_write_data(to, tensor->data, tensor->bytes, &test_error));
    }
    for (int64_t i = 0; i < edit->length; i++) {
        ASSERT_OK(tenon_gguf_write_data(to, &edit->value, sizeof edit->value, &test_error));
    }
    ASSERT_OK(tenon_gguf_writer_finish(to, &test_error));
    tenon_gguf_writer_destroy(to);
    tenon_gguf_close(from);
}

tenon_status tiny_load(tiny *t, const char *backend, const char *tier) {
    const tenon_context_config config = {sizeof config,
                                         .threads = 1,
                                         .cpu_isa = tier,
                                         .backend = backend,
                                         .strict = backend != NULL,
                                         .options = "host.cpus=8"};
    *t = (tiny){0};
    ASSERT_OK(tenon_context_create(&config, &t->context, &test_error));
    ASSERT_OK(tenon_gguf_open(path, &t->gguf, &test_error));
    return tenon_model_create(t->context, t->gguf, &t->model, &test_error);
}

void tiny_close(tiny *t) {
    tenon_model_destroy(t->model);
    tenon_context_destroy(t->context);
    tenon_gguf_close(t->gguf);
}

void tiny_prompt(uint64_t seed, int32_t tokens[PROMPT_LENGTH]) {
    for (int i = 0; i < PROMPT_LENGTH; i++) {
        tokens[i] = (int32_t)(random_bits(&seed) % VOCABULARY);
    }
}

tenon_status tiny_feed(tenon_sequence *sequence, const int32_t *tokens, uint64_t count,
                       float *logits, uint64_t rows) {
    const tenon_feed feed = {sizeof feed, tokens, count, logits, .logit_rows = rows};
    return tenon_sequence_feed(sequence, &feed, &test_error);
}

void tiny_logits(const tiny *t, tenon_sequence_config config, uint64_t seed,
                 float logits[LOGIT_COUNT]) {
    int32_t tokens[PROMPT_LENGTH];
    tiny_prompt(seed, tokens);
    config.size = sizeof config;
    config.context = config.context ? config.context : PROMPT_LENGTH;
    tenon_sequence *sequence;
    ASSERT_OK(tenon_sequence_create(t->model, &config, &sequence, &test_error));
    ASSERT_OK(tiny_feed(sequence, tokens, PROMPT_LENGTH, logits, PROMPT_LENGTH));
    tenon_sequence_destroy(sequence);
}

int have_same_bits(const void *a, const void *b, size_t rows) {
    return memcmp(a, b, rows * VOCABULARY * sizeof(float)) == 0;
}
