/* Reads a tokenizer from vocab.gguf, or else converts one from a folder, and then encodes and
 * decodes the part "text" and a chat of it. */
#include "support/conversion.h"
#include "support/images.h"

#include <tenon/models/chat.h>

#define VOCAB "vocab.gguf"
#define SPACE_MARK "\u2581"

static const char *const weights[] = {"config.json", "model.safetensors", NULL};
static const char *const files[] = {"tokenizer.json",        "tokenizer.model",
                                    "tokenizer_config.json", "special_tokens_map.json",
                                    "added_tokens.json",     "generation_config.json",
                                    "chat_template.jinja",   NULL};

/* Frees the tokens. */
static void decode(const tenon_tokenizer *tokenizer, int32_t *tokens, uint64_t count,
                   uint32_t flags) {
    tenon_detokenizer *stream;
    REQUIRE(succeeded(tenon_detokenizer_create(tokenizer, flags, &stream, &fuzz_error)));
    const char *text;
    uint64_t size;
    for (uint64_t i = 0; i < count; i++) {
        REQUIRE(succeeded(tenon_detokenizer_push(stream, tokens[i], &text, &size, &fuzz_error)));
    }
    tenon_detokenizer_flush(stream, &text, &size);
    tenon_detokenizer_destroy(stream);
    tenon_tokens_free(tokens);
}

static bool encode(const tenon_tokenizer *tokenizer, bytes text, uint32_t flags) {
    int32_t *tokens;
    uint64_t count;
    if (!succeeded(
            tenon_tokenize(tokenizer, text.data, text.size, flags, &tokens, &count, &fuzz_error))) {
        return false;
    }
    decode(tokenizer, tokens, count, flags & TENON_DETOKENIZE_SPECIAL);
    return true;
}

static bool converse(const tenon_gguf *gguf, const tenon_tokenizer *tokenizer, bytes text) {
    tenon_chat *chat;
    tenon_status status = tenon_chat_create(gguf, tokenizer, &chat, &fuzz_error);
    if (!succeeded(status)) {
        return status == TENON_NOT_FOUND;
    }
    const tenon_chat_message system = {sizeof system, TENON_CHAT_SYSTEM, text.data, text.size / 2},
                             user = {sizeof user, TENON_CHAT_USER, text.data, text.size / 3},
                             reply = {sizeof reply, TENON_CHAT_ASSISTANT, text.data, text.size};
    const tenon_chat_message *messages[] = {&system, &user, &reply, &user};
    bool accepted = true;
    for (uint32_t first = 0; first < 2 && accepted; first++) {
        int32_t *tokens;
        uint64_t count;
        accepted = succeeded(tenon_chat_tokenize(chat, messages + first, COUNT(messages) - first,
                                                 &tokens, &count, &fuzz_error));
        if (accepted) {
            decode(tokenizer, tokens, count, TENON_DETOKENIZE_CONTINUE);
        }
    }
    tenon_chat_destroy(chat);
    return accepted;
}

static tenon_gguf *open_vocabulary(bytes input) {
    tenon_gguf *gguf = NULL;
    if (find_part(input, VOCAB).data) {
        save_parts(input, (const char *[]){VOCAB, NULL});
        succeeded(tenon_gguf_open(folder_path(VOCAB), &gguf, &fuzz_error));
    } else if (find_part(input, files[0]).data || find_part(input, files[1]).data) {
        save_parts(input, files);
        gguf = convert_folder(input, NULL);
    }
    return gguf;
}

bool fuzz_run(bytes input) {
    tenon_gguf *gguf = open_vocabulary(input);
    if (!gguf) {
        return false;
    }
    tenon_tokenizer *tokenizer = NULL;
    bool accepted = succeeded(tenon_tokenizer_create(gguf, &tokenizer, &fuzz_error));
    REQUIRE(accepted || find_part(input, VOCAB).data); /* what converts must load */
    bytes text = find_part(input, "text");
    if (accepted && text.data) {
        accepted &= encode(tokenizer, text, 0);
        accepted &= encode(tokenizer, text, TENON_TOKENIZE_BOS | TENON_TOKENIZE_SPECIAL);
        accepted &= converse(gguf, tokenizer, text);
    }
    tenon_tokenizer_destroy(tokenizer);
    tenon_gguf_close(gguf);
    return accepted;
}

/* As a JSON string. */
static const char chat_template[] = "{{ bos_token }}{% for m in messages %}{{ m.role }} {{ "
                                    "m.content | trim }}<|im_end|>{% endfor %}";

/* The printable bytes, and with SentencePiece every other. */
static int seed_byte_tokens(bool is_sentencepiece) {
    int count = 0;
    for (int byte = is_sentencepiece ? 0 : '!'; byte <= (is_sentencepiece ? 0xff : '~');
         byte++, count++) {
        if (is_sentencepiece) {
            seed_more(",'<0x%02X>'", byte);
        } else {
            seed_more(",'\\u%04x'", byte);
        }
    }
    return count;
}

/* `pre` is null for SentencePiece. With a template, every byte of a chat has its token. */
static void seed_vocabulary(const char *pre, const char *template) {
    const char *space = pre ? "\u0120" : SPACE_MARK;
    seed_text(VOCAB,
              "{'tokenizer.ggml.model':'%s','tokenizer.ggml.pre':'%s',"
              "'tokenizer.ggml.bos_token_id':1,'tokenizer.ggml.eot_token_id':3,"
              "'tokenizer.tenon.end_token_ids':[2],'tokenizer.ggml.add_bos_token':true,"
              "'tokenizer.ggml.add_space_prefix':true,'tokenizer.tenon.space_after_control':false,",
              pre ? "gpt2" : "llama", pre ? pre : "");
    seed_more("'tokenizer.ggml.tokens':['<unk>','<s>','</s>','<|im_end|>','bb','a','b','%s','ab',"
              "'%sab','\u00c3','\u00a9','\u010a','\u00e9'",
              space, space);
    int count = template ? seed_byte_tokens(!pre) : 0;
    seed_more("],'tokenizer.ggml.token_type':[2,3,3,4,4,1,1,1,1,1,1,1,1,1");
    while (count-- > 0) {
        seed_more(",1");
    }
    if (pre) {
        seed_more("],'tokenizer.ggml.merges':['a b','%s ab'", space);
    } else if (!template) {
        seed_more("],'tokenizer.ggml.scores':[0.0,0,0,0,0,-1,-2,-3,-4,-5,0,0,0,0");
    }
    seed_more(template ? "],'tokenizer.chat_template':'" : "]}");
    if (template) {
        seed_more("%s'}", template);
    }
    bytes image = gguf_image(find_part(seed_so_far(), VOCAB));
    const char *text = template ? " a`s 12</think>\n<s>" : "ab abb \u00e9";
    seed_text("text", "%s", text);
    end_seed();
    if (!template) {
        seed_part(VOCAB, image);
        seed_text("text", "%s", text);
        end_seed();
    }
}

static void seed_tokenizer_json(const char *steps, const char *space) {
    seed_text(files[0],
              "{%s,'added_tokens':[{'id':6,'content':'<s>','special':true,'lstrip':false}],"
              "'post_processor':{'type':'Sequence','processors':[{'type':'TemplateProcessing',"
              "'single':[{'SpecialToken':{'id':'<s>'}}]}]},'model':{'type':'BPE','unk_token':'?',"
              "'ignore_merges':false,'end_of_word_suffix':null,'merges':[['a','b'],'%s ab'],"
              "'vocab':{'a':0,'b':1,'%s':2,'ab':3,'%sab':4,'<0x21>':5}}}",
              steps, space, space, space);
    seed_text("text", "ab ab");
}

static void seed_folders(void) {
    seed_tokenizer_json("'normalizer':{'type':'NFC'},'pre_tokenizer':{'type':'Sequence',"
                        "'pretokenizers':[{'type':'Digits','individual_digits':true},"
                        "{'type':'ByteLevel','add_prefix_space':false}]}",
                        "\u0120");
    seed_text(files[2], "{'add_bos_token':true,'eos_token':{'content':'<e>'},'unk_token':'a',"
                        "'added_tokens_decoder':{'7':{'content':'<e>','special':false}},"
                        "'chat_template':[{'name':'default','template':''}]}");
    seed_text(files[5], "{'eos_token_id':[7,1],'pad_token_id':-1,'bos_token_id':null}");
    end_seed();

    seed_tokenizer_json(
        "'pre_tokenizer':{'type':'Sequence','pretokenizers':[{'type':'Split',"
        "'behavior':'Isolated','invert':false,'pattern':{'Regex':'`s|`t|`re|`ve|`m|`ll|`d"
        "| ?\\\\p{L}+| ?\\\\p{N}+| ?[^\\\\s\\\\p{L}\\\\p{N}]+|\\\\s+(?!\\\\S)|\\\\s+'}},"
        "{'type':'ByteLevel','add_prefix_space':false,'use_regex':false}]}",
        "\u0120");
    seed_text(files[3], "{'pad_token':'b'}");
    seed_text(files[4], "{'<x>':8}");
    seed_text(files[6], "\ufeff");
    end_seed();

    seed_tokenizer_json(
        "'normalizer':{'type':'Sequence','normalizers':[{'type':'Prepend','prepend':'" SPACE_MARK
        "'},{'type':'Replace','pattern':{'String':' '},'content':'" SPACE_MARK
        "'}]},'pre_tokenizer':{'type':'Metaspace','replacement':'" SPACE_MARK
        "','split':false,'prepend_scheme':'first'}",
        SPACE_MARK);
    seed_text(files[2], "{'legacy':false,'add_prefix_space':true}");
    end_seed();

    static const char *const others[] = {
        "'normalizer':{'type':'BertNormalizer','clean_text':true,'handle_chinese_chars':true,"
        "'lowercase':true},'pre_tokenizer':{'type':'BertPreTokenizer'},'decoder':{'type':"
        "'WordPiece','prefix':'##','cleanup':true},'model':{'type':'WordPiece','unk_token':'?',"
        "'continuing_subword_prefix':'##','max_input_chars_per_word':9,"
        "'vocab':{'?':0,'a':1,'##b':2}}",
        "'normalizer':{'type':'Replace','pattern':{'Regex':' {2,}'},'content':' '},'added_tokens':"
        "[{'id':3,'content':'c','normalized':true,'single_word':true,'rstrip':true}],"
        "'model':{'type':'Unigram','unk_id':0,'vocab':[['?',0],['a',-1.5],['ab',-2]]}"};
    for (size_t i = 0; i < COUNT(others); i++) {
        seed_text(files[0], "{%s}", others[i]);
        seed_text("text", "Ab,  ab c \u4e2d");
        end_seed();
    }

    /* Each piece is its text, score and type; then come the trainer and the normalizer. */
    static const char pieces[] =
        "\n\7\n\3<s>\30\3\n\5\n\3" SPACE_MARK "\n\10\n\1a\25\0\0\200\277"
        "\n\6\n\4" SPACE_MARK "a\n\12\n\6<0x21>\30\6\22\2\30\2\32\4\30\1\40\0";
    seed_part(files[1], (bytes){pieces, sizeof pieces - 1});
    seed_text(files[2], "{'bos_token':'<s>'}");
    seed_text("text", "aa !");
    end_seed();
}

void fuzz_make_seeds(void) {
    /* The weights are not part of an input. */
    seed_hub_model(weights[1], "llama", 4, 16, "'eos_token_id':1,");
    save_parts(seed_so_far(), weights);
    drop_seed();

    static const char *const pretokenizers[] = {"gpt-2", "smollm", "llama-bpe",
                                                "qwen2", "tekken", NULL};
    for (size_t i = 0; i < COUNT(pretokenizers); i++) {
        seed_vocabulary(pretokenizers[i], NULL);
    }
    seed_vocabulary("qwen2", chat_template);
    seed_vocabulary(NULL, chat_template);
    seed_folders();
}
