/* Conversion of tensors: their order, types and values, and damaged safetensors. */
#include "hub_folder.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const tenon_gguf_tensor *result(const char *name) {
    const tenon_gguf_tensor *tensor = tenon_gguf_find_tensor(hub_result, name);
    ck_assert_msg(tensor, "no tensor %s", name);
    return tensor;
}

static float from_f16(const uint8_t *bytes) {
    uint16_t bits;
    memcpy(&bits, bytes, sizeof bits);
    int exponent = bits >> 10 & 31;
    float size =
        ldexpf((float)((bits & 1023) + (exponent ? 1024 : 0)), exponent ? exponent - 25 : -24);
    return bits >> 15 ? -size : size;
}

static float decode(const tenon_gguf_tensor *tensor, int64_t row, int64_t column) {
    int64_t index = row * tensor->shape[0] + column;
    const uint8_t *block = (const uint8_t *)tensor->data + tenon_row_bytes(tensor->type, index);
    int at = (int)(index % 32);
    float value = 0;
    switch (tensor->type) {
    case TENON_TYPE_F16:
        return from_f16(block);
    case TENON_TYPE_Q8_0:
        return from_f16(block) * (float)(int8_t)block[2 + at];
    case TENON_TYPE_Q4_0:
        return from_f16(block) * (float)((block[2 + at % 16] >> at / 16 * 4 & 15) - 8);
    default: {
        size_t width = tenon_type(tensor->type)->block_bytes;
        memcpy((char *)&value + (IS_BIG_ENDIAN ? 0 : sizeof value - width), block, width);
        return value;
    }
    }
}

enum order { PLAIN, INTERLEAVED, TRANSPOSED };

static int64_t from_halves(int64_t index) {
    static const int within[HUB_HEAD] = {0, 4, 1, 5, 2, 6, 3, 7};
    return index / HUB_HEAD * HUB_HEAD + within[index % HUB_HEAD];
}

/* Floats are exact, and blocks are within one step of values that are all below 2. */
static void assert_values(const char *name, const char *source_name, enum order order) {
    const tenon_gguf_tensor *tensor = result(name);
    const hub_tensor *source = hub_find(source_name);
    float worst = 0;
    for (int64_t row = 0; row < tensor->shape[1]; row++) {
        for (int64_t column = 0; column < tensor->shape[0]; column++) {
            float wanted = order == PLAIN        ? hub_value(source, row, column)
                           : order == TRANSPOSED ? hub_value(source, column, row)
                           : tensor->rank == 1   ? hub_value(source, 0, from_halves(column))
                                                 : hub_value(source, from_halves(row), column);
            float difference = fabsf(decode(tensor, row, column) - wanted);
            worst = difference > worst || isnan(difference) ? difference : worst;
        }
    }
    float step = tensor->type == TENON_TYPE_Q4_0   ? 2.0f / 8
                 : tensor->type == TENON_TYPE_Q8_0 ? 2.0f / 127
                                                   : 0;
    ck_assert_msg(worst <= step, "%s is off by %g", name, worst);
}

static const uint32_t types[] = {TENON_TYPE_F32, TENON_TYPE_F16, TENON_TYPE_BF16, TENON_TYPE_Q8_0,
                                 TENON_TYPE_Q4_0};

START_TEST(converts_llama_to_each_type) {
    uint32_t type = types[_i / 2];
    hub_llama(_i % 2 ? "BF16" : "F32");
    hub_save(_i % 2 ? 3 : 1);
    ASSERT_OK(hub_convert(type));
    ck_assert_uint_eq(tenon_gguf_describe(hub_result)->tensor_count, 11);
    ck_assert_uint_eq(result("blk.0.ffn_down.weight")->type, type);
    ck_assert_uint_eq(result("blk.0.ffn_norm.weight")->type, TENON_TYPE_F32);
    ck_assert_uint_eq(result("token_embd.weight")->type,
                      type == TENON_TYPE_Q4_0 ? TENON_TYPE_Q8_0 : type);
    assert_values("token_embd.weight", "embed_tokens", PLAIN);
    assert_values("blk.0.ffn_norm.weight", "post_attention", PLAIN);
    assert_values("blk.0.attn_q.weight", "q_proj", INTERLEAVED);
    assert_values("blk.0.attn_k.weight", "k_proj", INTERLEAVED);
    assert_values("blk.0.attn_v.weight", "v_proj", PLAIN);
    assert_values("blk.0.ffn_gate.weight", "gate_proj", PLAIN);
    assert_values("blk.0.ffn_down.weight", "down_proj", PLAIN);
}
END_TEST

START_TEST(transposes_gpt2_in_each_type) {
    hub_gpt2();
    hub_save(1);
    ASSERT_OK(hub_convert(types[_i]));
    ck_assert_uint_eq(result("position_embd.weight")->type, TENON_TYPE_F32);
    assert_values("position_embd.weight", "wpe", PLAIN);
    assert_values("blk.0.attn_qkv.weight", "c_attn.weight", TRANSPOSED);
    assert_values("blk.0.attn_output.weight", "attn.c_proj.weight", TRANSPOSED);
    assert_values("blk.0.ffn_down.weight", "mlp.c_proj.weight", TRANSPOSED);
    assert_values("blk.0.ffn_up.bias", "c_fc.bias", PLAIN);
}
END_TEST

START_TEST(converts_a_tensor_of_several_pieces) {
    enum { HIDDEN = 33000 };
    hub_gpt2();
    hub_set("{'n_inner': 33000}");
    hub_find("c_fc.weight")->length = hub_find("c_fc.bias")->length = HIDDEN;
    hub_find("mlp.c_proj.weight")->rows = HIDDEN;
    hub_save(1);
    ASSERT_OK(hub_convert(TENON_TYPE_Q8_0));
    assert_values("blk.0.ffn_up.weight", "c_fc.weight", TRANSPOSED);
    assert_values("blk.0.ffn_down.weight", "mlp.c_proj.weight", TRANSPOSED);
    ck_assert_uint_eq(result("blk.0.ffn_down.weight")->type, TENON_TYPE_F16);
    ck_assert_ptr_nonnull(strstr(hub_notices, "not whole q8_0 blocks"));
}
END_TEST

START_TEST(orders_biases_like_their_matrices) {
    hub_llama("F32");
    hub_add("model.layers.0.self_attn.q_proj.bias", 0, HUB_WIDTH);
    hub_add("model.layers.0.self_attn.k_proj.bias", 0, HUB_KEYS);
    hub_add("model.layers.0.self_attn.v_proj.bias", 0, HUB_KEYS);
    hub_save(1);
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_UNSUPPORTED, "q_proj.bias would go unused");
    hub_set("{'model_type': 'qwen2'}");
    ASSERT_OK(hub_convert(TENON_TYPE_F32));
    assert_values("blk.0.attn_k.weight", "k_proj.weight", PLAIN);
    assert_values("blk.0.attn_k.bias", "k_proj.bias", PLAIN);
    hub_set("{'model_type': 'llama', 'attention_bias': true}");
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_BAD_FILE,
                 "lacks the tensor layers.0.self_attn.o_proj.bias");
    hub_add("model.layers.0.self_attn.o_proj.bias", 0, HUB_WIDTH);
    hub_save(1);
    ASSERT_OK(hub_convert(TENON_TYPE_F32));
    assert_values("blk.0.attn_k.bias", "k_proj.bias", INTERLEAVED);
}
END_TEST

START_TEST(keeps_qwen3_head_norms) {
    hub_llama("BF16");
    hub_set("{'model_type': 'qwen3', 'head_dim': null}");
    hub_add("model.layers.0.self_attn.q_norm.weight", 0, HUB_HEAD);
    hub_add("model.layers.0.self_attn.k_norm.weight", 0, HUB_HEAD);
    hub_save(1);
    ASSERT_OK(hub_convert(TENON_TYPE_F32));
    assert_values("blk.0.attn_k_norm.weight", "k_norm", PLAIN);
    assert_values("blk.0.attn_q.weight", "q_proj", PLAIN);
}
END_TEST

START_TEST(stores_a_tied_matrix_once) {
    hub_llama("F32");
    hub_tensor *head = hub_add("lm_head.weight", HUB_VOCABULARY, HUB_WIDTH);
    hub_save(1);
    ASSERT_OK(hub_convert(TENON_TYPE_F32));
    assert_values("output.weight", "lm_head", PLAIN);
    ck_assert_ptr_nonnull(strstr(hub_notices, "lm_head.weight differs"));
    head->seed = hub_find("embed_tokens")->seed;
    hub_save(1);
    ASSERT_OK(hub_convert(TENON_TYPE_F32));
    ck_assert_ptr_null(tenon_gguf_find_tensor(hub_result, "output.weight"));
    hub_llama("F32");
    hub_set("{'tie_word_embeddings': false}");
    hub_save(1);
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_BAD_FILE, "lacks the tensor lm_head.weight");
}
END_TEST

START_TEST(names_a_tensor_that_does_not_fit) {
    hub_llama("F32");
    hub_find("k_proj")->rows = HUB_WIDTH;
    hub_save(1);
    ASSERT_FAILS(hub_convert(TENON_TYPE_F16), TENON_BAD_FILE,
                 "k_proj.weight has the shape [32, 32], but config.json implies [16, 32]");
    hub_find("q_proj")->dtype = "I32";
    hub_save(1);
    ASSERT_FAILS(hub_convert(TENON_TYPE_F16), TENON_UNSUPPORTED, "q_proj.weight is I32");
    ASSERT_FAILS(hub_convert(TENON_TYPE_I8), TENON_INVALID, "not a type for weights");
}
END_TEST

static const struct {
    float value;
    uint32_t type;
} unwritable[] = {{NAN, TENON_TYPE_Q8_0},  {-INFINITY, TENON_TYPE_Q4_0}, {NAN, TENON_TYPE_F16},
                  {NAN, TENON_TYPE_F32},   {INFINITY, TENON_TYPE_BF16},  {1e30f, TENON_TYPE_Q8_0},
                  {1e6f, TENON_TYPE_Q4_0}, {70000, TENON_TYPE_F16}};

START_TEST(names_a_tensor_that_the_type_cannot_hold) {
    hub_llama("F32");
    hub_find("up_proj")->first = unwritable[_i].value;
    hub_save(1);
    ASSERT_FAILS(hub_convert(unwritable[_i].type), TENON_NOT_FINITE, "0.mlp.up_proj.weight");
}
END_TEST

START_TEST(can_be_cancelled_until_the_end) {
    hub_llama("F32");
    hub_save(1);
    for (hub_cancel_at = 1; hub_cancel_at <= 11; hub_cancel_at++) {
        ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_CANCELLED, "cancelled");
    }
}
END_TEST

START_TEST(refuses_truncated_safetensors) {
    hub_llama("BF16");
    hub_save(1);
    size_t size;
    free(load_bytes("model.safetensors", &size));
    for (size--; size > 0; size -= size > 1400 ? 499 : 1) { /* every length of the header */
        ck_assert_int_eq(truncate("model.safetensors", (off_t)size), 0);
        ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_BAD_FILE, "truncated");
    }
}
END_TEST

#define ENTRY(shape, offsets)                                                                      \
    "{\"t\":{\"dtype\":\"F32\",\"shape\":" shape ",\"data_offsets\":" offsets "}}"
static const char *const bad_headers[][2] = {
    {ENTRY("[2]", "[0,4]"), "do not fit its shape"},
    {ENTRY("[1]", "[4,0]"), "lacks a valid"},
    {ENTRY("[1]", "[-4,0]"), "lacks a valid"},
    {ENTRY("[1]", "[0]"), "lacks a valid"},
    {ENTRY("[1]", "[0,9223372036854775807]"), "past the end"},
    {ENTRY("[-1,-1]", "[0,4]"), "impossible shape"},
    {ENTRY("[4294967296,4294967296]", "[0,0]"), "impossible shape"},
    {ENTRY("1", "[0,4]"), "has no shape"},
    {"{\"t\":1,\"t\":2}", "duplicate"},
    {"{\"t\":", "bad JSON"},
};

START_TEST(refuses_a_bad_header) {
    hub_llama("F32");
    char file[256] = {0};
    file[0] = (char)snprintf(file + 8, sizeof file - 8, "%s", bad_headers[_i][0]);
    save_bytes("model.safetensors", file, sizeof file);
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_BAD_FILE, bad_headers[_i][1]);
}
END_TEST

START_TEST(names_what_is_wrong_with_the_files) {
    hub_llama("F32");
    save_text("pytorch_model.bin", "PK");
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_NOT_FOUND, ".bin files are not read");
    hub_save(3);
    ck_assert(unlink("model-2.safetensors") == 0);
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_NOT_FOUND, "model-2.safetensors");
    size_t size;
    uint8_t *first = load_bytes("model-1.safetensors", &size);
    save_bytes("model-2.safetensors", first, size);
    free(first);
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_BAD_FILE, "in another shard too");
    save_text("model-2.safetensors", "version https://git-lfs.github.com/spec/v1\n");
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_BAD_FILE, "Git LFS pointer");
    save_text("model.safetensors.index.json", "{\"weight_map\": {\"t\": \"../elsewhere\"}}");
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_BAD_FILE, "not given a file in the folder");
    save_text("model.safetensors.index.json", "{}");
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_BAD_FILE, "no weight_map");
}
END_TEST

static TCase *weights(void) {
    TCase *tests = scratch_case("weights");
    add_sweep(tests, converts_llama_to_each_type, 2 * COUNT(types));
    add_sweep(tests, transposes_gpt2_in_each_type, COUNT(types));
    tcase_add_test(tests, converts_a_tensor_of_several_pieces);
    tcase_add_test(tests, orders_biases_like_their_matrices);
    tcase_add_test(tests, keeps_qwen3_head_norms);
    tcase_add_test(tests, stores_a_tied_matrix_once);
    tcase_add_test(tests, names_a_tensor_that_does_not_fit);
    tcase_add_loop_test(tests, names_a_tensor_that_the_type_cannot_hold, 0, COUNT(unwritable));
    tcase_add_test(tests, can_be_cancelled_until_the_end);
    tcase_add_test(tests, refuses_truncated_safetensors);
    tcase_add_loop_test(tests, refuses_a_bad_header, 0, COUNT(bad_headers));
    tcase_add_test(tests, names_what_is_wrong_with_the_files);
    return tests;
}

int main(void) {
    return run_suite("convert weights", (TCase * (*const[])(void)){weights, NULL});
}
