/* BERT's tokenizer in the form that llama.cpp reads too. */
#include "imported.h"

#define LATER_MARK "##"

bool is_usual_wordpiece(const imported *from) {
    const pipeline *rules = &from->rules;
    const json_t *normalizer = json_object_get(rules->description, "normalizer");
    return json_field_is(from->json[MODEL_CONFIG], "model_type", "bert") &&
           rules->model.kind == MODEL_WORDPIECE && rules->model.longest_word == 100 &&
           strcmp(rules->model.later_mark, LATER_MARK) == 0 &&
           json_field_is(normalizer, "type", "BertNormalizer") &&
           json_flag(normalizer, "clean_text", true) &&
           json_flag(normalizer, "handle_chinese_chars", true) &&
           json_field_is(json_object_get(rules->description, "pre_tokenizer"), "type",
                         "BertPreTokenizer");
}

tenon_status write_wordpiece(imported *from, tenon_gguf_writer *writer, tenon_error *error) {
    const json_t *normalizer = json_object_get(from->rules.description, "normalizer");
    bool lowers = json_flag(normalizer, "lowercase", true);
    tenon_gguf_set_string(writer, KEY_MODEL, NAME_WORDPIECE);
    tenon_gguf_set_bool(writer, KEY_LOWERCASE, lowers);
    tenon_gguf_set_bool(writer, KEY_STRIP_ACCENTS, json_flag(normalizer, "strip_accents", lowers));
    if (from->rules.model.unknown >= 0) {
        tenon_gguf_set_u32(writer, KEY_UNKNOWN, (uint32_t)from->rules.model.unknown);
    }
    size_t bytes = 1;
    for (uint32_t id = 0; id < from->count; id++) {
        bytes += from->lengths[id] + strlen(SPACE_MARK);
    }
    char *to = from->respelt = malloc(bytes);
    for (uint32_t id = 0; to && id < from->count; id++) {
        span piece = {from->spellings[id], from->lengths[id]};
        if (!piece.data || from->flags[id] & TOKEN_IS_ADDED) {
            continue;
        }
        if (span_starts_with(piece, LATER_MARK) && piece.length > strlen(LATER_MARK)) {
            piece = span_from(piece, strlen(LATER_MARK));
        } else {
            memcpy(stpcpy(to, SPACE_MARK), piece.data, piece.length);
            piece = (span){to, strlen(SPACE_MARK) + piece.length};
            to += piece.length;
        }
        imported_set(from, id, piece, from->types[id]);
    }
    return to ? TENON_OK : TEXT_NO_MEMORY(error);
}
