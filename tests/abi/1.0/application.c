/* A program of ABI 1.0 that passes each of the application's structs. It never changes.
 *
 * It takes model.gguf, which Tenon 1.0 converted from a llama trained to say one sentence, and a
 * path to write. plugin.c must be on the plugin path, as tenon-frozen.so. */
#include <stdlib.h>
#include <tenon/models/chat.h>
#include <tenon/models/convert.h>
#include <tenon/models/model.h>
#include <tenon/models/sampler.h>
#include <tenon/tenon.h>

static tenon_error error = {.size = sizeof error};

static void require(int holds, int line) {
    if (!holds) {
        fprintf(stderr, "application.c:%d fails; the last error: %s\n", line, error.message);
        exit(1);
    }
}
#define REQUIRE(condition) require(!!(condition), __LINE__)
#define OK(call) REQUIRE((call) == TENON_OK)

static int saw_packing, saw_segment;

static void note(void *user, uint32_t level, const char *message) {
    saw_packing |= level == TENON_LOG_DEBUG && strstr(message, "packed");
    saw_segment |= level == TENON_LOG_DEBUG && strstr(message, "segment");
}

static void count_nodes(void *user, const tenon_timing *timing) {
    *(uint32_t *)user += timing->node_count;
}

static int32_t always(void *user) {
    return 1;
}

static const tenon_plugin *decline(uint32_t abi_version, const tenon_host *host) {
    return NULL;
}

static void ask(const tenon_context *context) {
    tenon_operand x = tenon_dense(TENON_TYPE_F32, 4, 1, 1, 1);
    const tenon_operand *inputs[] = {&x, &x};
    tenon_node node = {sizeof node, TENON_OP_ADD, .inputs = inputs, .input_count = 2};
    tenon_bid bid = TENON_INIT(tenon_bid);
    uint32_t index;
    OK(tenon_context_query(context, &node, &index, &bid, &error));
    REQUIRE(bid.nanoseconds == 7);

    tenon_device_report device = TENON_INIT(tenon_device_report);
    OK(tenon_context_device(context, index, &device));
    REQUIRE(!strcmp(device.name, "frozen:0") && !strcmp(device.tier, "ice"));
    REQUIRE(strstr(device.description, "tenon/frozen") && device.memory_bytes == 1 << 28);
    tenon_plugin_report plugin = TENON_INIT(tenon_plugin_report);
    OK(tenon_context_plugin(context, device.plugin, &plugin));
    REQUIRE(plugin.role == TENON_ROLE_ACCELERATOR && !strcmp(plugin.description, "of ABI 1.0"));
    OK(tenon_context_plugin(context, 0, &plugin));
    REQUIRE(!strcmp(plugin.name, "linked") && plugin.skipped);
}

static tenon_buffer *buffer_of(tenon_context *context, uint32_t flags, const float values[4]) {
    tenon_buffer_config config = {sizeof config, flags, 4 * sizeof(float)};
    tenon_buffer *buffer;
    OK(tenon_buffer_create(context, &config, &buffer, &error));
    OK(tenon_buffer_write(buffer, 0, values, config.bytes, &error));
    return buffer;
}

static void require_values(tenon_buffer *buffer, const float wanted[4]) {
    float got[4];
    OK(tenon_buffer_read(buffer, 0, got, sizeof got, &error));
    REQUIRE(got[0] == wanted[0] && got[1] == wanted[1] && got[2] == wanted[2] &&
            got[3] == wanted[3]);
}

static void run_graph(tenon_context *context) {
    const float weights[] = {10, 20, 30, 40}, shift = 0.5f;
    tenon_buffer *buffers[] = {
        buffer_of(context, 0, (float[]){1, 2, 3, 4}), buffer_of(context, 0, (float[]){4, 3, 2, 1}),
        buffer_of(context, TENON_BUFFER_CONSTANT, weights), buffer_of(context, 0, (float[4]){0})};
    tenon_operand layout = tenon_dense(TENON_TYPE_F32, 4, 1, 1, 1);
    tenon_graph *graph;
    OK(tenon_graph_create(context, &graph, &error));
    tenon_tensor *input = tenon_graph_tensor(graph, &layout, buffers[0], 0);
    tenon_tensor *x = tenon_binary(graph, TENON_OP_ADD, tenon_scale(graph, input, 2, 1),
                                   tenon_graph_tensor(graph, &layout, buffers[2], 0));
    x = tenon_clamp(graph, x, 0, 45); /* on another device */
    tenon_custom(graph, "frozen.shift", &shift, sizeof shift, &x, 1,
                 tenon_graph_tensor(graph, &layout, buffers[3], 0));

    tenon_stream *stream;
    tenon_plan *plan;
    OK(tenon_stream_create(context, &stream, &error));
    OK(tenon_plan_create(stream, graph, &plan, &error));
    tenon_step_report step = TENON_INIT(tenon_step_report);
    OK(tenon_plan_step(plan, tenon_plan_step_count(plan) - 1, &step));
    REQUIRE(step.kind == TENON_STEP_NODE && step.node->op == TENON_OP_CUSTOM);
    OK(tenon_plan_run(plan, NULL, &error));
    OK(tenon_stream_wait(stream, &error));
    require_values(buffers[3], (float[]){13.5f, 25.5f, 37.5f, 45.5f});
    REQUIRE(saw_packing && saw_segment && !strcmp(tenon_buffer_home(buffers[2]), "frozen:0"));
    require_values(buffers[2], weights);

    uint32_t timed = 0;
    const tenon_binding binding = {sizeof binding, input, buffers[1]}, *bindings = &binding;
    tenon_run_config config = {sizeof config, .bindings = &bindings, .binding_count = 1,
                               .timed = count_nodes, .timed_user = &timed};
    OK(tenon_plan_run(plan, &config, &error));
    OK(tenon_stream_wait(stream, &error));
    require_values(buffers[3], (float[]){19.5f, 27.5f, 35.5f, 43.5f});
    REQUIRE(timed == 4);
    config.should_abort = always;
    OK(tenon_plan_run(plan, &config, &error));
    REQUIRE(tenon_stream_wait(stream, &error) == TENON_CANCELLED);

    tenon_plan_destroy(plan);
    tenon_stream_destroy(stream);
    tenon_graph_destroy(graph);
    for (int i = 0; i < 4; i++) {
        tenon_buffer_destroy(buffers[i]);
    }
}

/* After its first words, the model must choose each token of its sentence. */
static void recite(tenon_context *context, const char *path) {
    static const char sentence[] = "A tenon is the tongue that fits a mortise.<|endoftext|>";
    tenon_gguf *gguf;
    tenon_tokenizer *tokenizer;
    tenon_model *model;
    OK(tenon_gguf_open(path, &gguf, &error));
    OK(tenon_tokenizer_create(gguf, &tokenizer, &error));
    OK(tenon_model_create(context, gguf, &model, &error));
    REQUIRE(tenon_model_describe(model)->parameter_count == 26944);

    int32_t *tokens, token;
    uint64_t count;
    OK(tenon_tokenize(tokenizer, sentence, strlen(sentence), TENON_TOKENIZE_SPECIAL, &tokens,
                      &count, &error));
    REQUIRE(tokens[count - 1] == tenon_tokenizer_describe(tokenizer)->eos);
    tenon_sequence *sequence;
    tenon_sampler *sampler;
    tenon_sequence_config cache = {sizeof cache, .context = 64, .value_type = "f32"};
    tenon_sampler_config choice = {sizeof choice, .temperature = 1, .top_k = 1, .seed = 1};
    float logits[261];
    OK(tenon_sequence_create(model, &cache, &sequence, &error));
    OK(tenon_sampler_create(&choice, 261, &sampler, &error));
    tenon_feed feed = {sizeof feed, tokens, 9, logits, 1};
    for (uint64_t i = feed.token_count; i < count; i++) {
        OK(tenon_sequence_feed(sequence, &feed, &error));
        OK(tenon_sample(sampler, logits, &token, &error));
        REQUIRE(token == tokens[i]);
        feed.tokens = &token;
        feed.token_count = 1;
    }
    REQUIRE(tenon_sequence_length(sequence) == 36);

    tenon_sampler_destroy(sampler);
    tenon_sequence_destroy(sequence);
    tenon_tokens_free(tokens);
    tenon_model_destroy(model);
    tenon_tokenizer_destroy(tokenizer);
    tenon_gguf_close(gguf);
}

static void read_and_write(const char *path, const char *output) {
    tenon_gguf *gguf;
    OK(tenon_gguf_open(path, &gguf, &error));
    REQUIRE(tenon_gguf_describe(gguf)->key_count == 23);
    REQUIRE(tenon_gguf_describe(gguf)->tensor_count == 20);
    const tenon_gguf_tensor *table = tenon_gguf_find_tensor(gguf, "token_embd.weight");
    REQUIRE(table->type == TENON_TYPE_Q8_0 && table->shape[1] == 261 && table->shard == 0);
    tenon_gguf_value merge = TENON_INIT(tenon_gguf_value);
    OK(tenon_gguf_element(tenon_gguf_find(gguf, "tokenizer.ggml.merges"), 1, &merge));
    REQUIRE(merge.count == 4 && !memcmp(merge.text, "th e", 4));

    tenon_gguf_writer *writer;
    OK(tenon_gguf_writer_create(output, &writer, &error));
    tenon_gguf_copy_metadata(writer, gguf);
    merge.key = "tokenizer.chat_template";
    merge.text = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>";
    merge.count = strlen(merge.text);
    tenon_gguf_set_value(writer, &merge);
    OK(tenon_gguf_writer_finish(writer, &error));
    tenon_gguf_writer_destroy(writer);
    tenon_gguf_close(gguf);

    tenon_tokenizer *tokenizer;
    tenon_chat *chat;
    OK(tenon_gguf_open(output, &gguf, &error));
    OK(tenon_tokenizer_create(gguf, &tokenizer, &error));
    OK(tenon_chat_create(gguf, tokenizer, &chat, &error));
    const tenon_chat_message message = {sizeof message, TENON_CHAT_USER, "?", 1}, *list = &message;
    int32_t *tokens;
    uint64_t count;
    OK(tenon_chat_tokenize(chat, &list, 1, &tokens, &count, &error));
    REQUIRE(count == strlen("<|im_start|>user\n?<|im_end|>\n<|im_start|>assistant\n"));
    tenon_tokens_free(tokens);
    tenon_chat_destroy(chat);
    tenon_tokenizer_destroy(tokenizer);
    tenon_gguf_close(gguf);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 3 && TENON_ABI_MAJOR_OF(tenon_abi_version()) == 1);
    const tenon_linked_plugin linked = {sizeof linked, "linked", decline}, *plugins = &linked;
    tenon_context_config config = {sizeof config,
                                   .backend = "frozen",
                                   .options = "frozen.tier=ice",
                                   .log_level = TENON_LOG_DEBUG,
                                   .log = note,
                                   .plugins = &plugins,
                                   .plugin_count = 1};
    tenon_context *context;
    OK(tenon_context_create(&config, &context, &error));
    ask(context);
    run_graph(context);
    recite(context, argv[1]);
    read_and_write(argv[1], argv[2]);
    tenon_convert_config conversion = {sizeof conversion, "f16", argv[1], argv[2]};
    OK(tenon_quantize(context, &conversion, &error));
    recite(context, argv[2]);
    tenon_context_destroy(context);
    return 0;
}
