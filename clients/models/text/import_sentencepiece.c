/* tokenizer.model: SentencePiece's ModelProto, in the wire format of Protocol Buffers. */
#include "imported.h"

#include "charsmap.h"
#include "gguf/byte_order.h"

#include <math.h>

enum { MAX_MODEL_BYTES = 64 << 20 };

enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

enum { MODEL_PIECE = 1, MODEL_TRAINER = 2, MODEL_NORMALIZER = 3 };
enum { PIECE_TEXT = 1, PIECE_SCORE = 2, PIECE_TYPE = 3 };
enum { TRAINER_ALGORITHM = 3, TRAINER_SPACE_AS_SUFFIX = 24 };
enum {
    NORMALIZER_RULES = 2,
    NORMALIZER_ADDS_PREFIX = 3,
    NORMALIZER_SQUEEZES_SPACES = 4,
    NORMALIZER_MARKS_SPACES = 5
};
enum { ALGORITHM_UNIGRAM = 1, ALGORITHM_BPE = 2 };

typedef struct field {
    uint64_t number;
    uint64_t integer; /* of a varint */
    span bytes;       /* of the other wire types */
} field;

static bool take_varint(span *rest, uint64_t *value) {
    *value = 0;
    for (unsigned shift = 0; shift < 64 && rest->length > 0; shift += 7) {
        uint8_t byte = (uint8_t)rest->data[0];
        *rest = span_from(*rest, 1);
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return true;
        }
    }
    return false;
}

/* False at the end of a message, and at a damaged field, which stays in `message`. */
static bool take_field(span *message, field *result) {
    span rest = *message;
    uint64_t tag;
    if (!take_varint(&rest, &tag)) {
        return false;
    }
    *result = (field){.number = tag >> 3};
    uint64_t wire = tag & 7;
    uint64_t length = wire == WIRE_FIXED64 ? 8 : wire == WIRE_FIXED32 ? 4 : 0;
    bool sound = wire == WIRE_VARINT  ? take_varint(&rest, &result->integer)
                 : wire == WIRE_BYTES ? take_varint(&rest, &length)
                                      : length > 0;
    if (!sound || length > rest.length) {
        return false;
    }
    result->bytes = span_before(rest, length);
    *message = span_from(rest, length);
    return true;
}

static bool is_sound(span message) {
    field ignored;
    while (take_field(&message, &ignored)) {
    }
    return message.length == 0;
}

/* The last field of a number; an absent one has no bytes and the integer `otherwise`. */
static field field_of(span message, uint64_t number, uint64_t otherwise) {
    field result = {number, otherwise, span_of("")};
    for (field next; take_field(&message, &next);) {
        if (next.number == number) {
            result = next;
        }
    }
    return result;
}

static tenon_status fail_damaged(const imported *to, tenon_error *error) {
    return TENON_FAIL(error, TENON_BAD_FILE,
                      "%s/tokenizer.model is cut short, or is not a SentencePiece model",
                      to->folder);
}

static const char *unsupported_setting(span trainer, span normalizer) {
    if (field_of(trainer, TRAINER_ALGORITHM, ALGORITHM_UNIGRAM).integer > ALGORITHM_BPE) {
        return "a word or char model_type";
    }
    if (field_of(trainer, TRAINER_SPACE_AS_SUFFIX, false).integer) {
        return "treat_whitespace_as_suffix";
    }
    return field_of(normalizer, NORMALIZER_MARKS_SPACES, true).integer ? NULL
                                                                       : "escape_whitespaces=false";
}

static tenon_status import_piece(imported *to, uint32_t id, span piece, tenon_error *error) {
    uint64_t type = field_of(piece, PIECE_TYPE, TOKEN_NORMAL).integer;
    if (!is_sound(piece) || type < TOKEN_NORMAL || type > TOKEN_BYTE) {
        return fail_damaged(to, error);
    }
    if (id >= to->count) {
        return TENON_FAIL(error, TENON_BAD_FILE,
                          "%s/tokenizer.model has more tokens than the model's %u", to->folder,
                          to->count);
    }
    static const uint8_t flags[TOKEN_BYTE + 1] = {[TOKEN_NORMAL] = TOKEN_IS_PIECE,
                                                  [TOKEN_UNKNOWN] = TOKEN_IS_ADDED,
                                                  [TOKEN_CONTROL] = TOKEN_IS_ADDED,
                                                  [TOKEN_USER_DEFINED] =
                                                      TOKEN_IS_ADDED | TOKEN_IS_NORMALIZED};
    span spelling = field_of(piece, PIECE_TEXT, 0).bytes,
         bytes = field_of(piece, PIECE_SCORE, 0).bytes;
    float score = 0;
    if (bytes.length == sizeof score) {
        memcpy(&score, bytes.data, sizeof score);
        from_little_endian(&score, 1, sizeof score);
    }
    imported_set(to, id, spelling, (int32_t)type);
    to->flags[id] = flags[type];
    to->scores[id] = score;
    if (!imported_name(to, spelling, id)) {
        return TEXT_NO_MEMORY(error);
    }
    return isnan(score) ? fail_damaged(to, error) : TENON_OK;
}

tenon_status import_sentencepiece(imported *to, const mapping *file, tenon_error *error) {
    if (file->size > MAX_MODEL_BYTES) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s/tokenizer.model exceeds the limit of %d bytes",
                          to->folder, MAX_MODEL_BYTES);
    }
    span model = {(const char *)file->bytes, file->size};
    span trainer = field_of(model, MODEL_TRAINER, 0).bytes;
    span normalizer = field_of(model, MODEL_NORMALIZER, 0).bytes;
    if (!is_sound(model) || trainer.length == 0 || !is_sound(trainer) || normalizer.length == 0 ||
        !is_sound(normalizer)) {
        const char *kind = mapping_kind(file);
        return kind
                   ? TENON_FAIL(error, TENON_BAD_FILE, "%s/tokenizer.model is %s", to->folder, kind)
                   : fail_damaged(to, error);
    }
    const char *setting = unsupported_setting(trainer, normalizer);
    if (setting) {
        return TENON_FAIL(error, TENON_UNSUPPORTED, "%s/tokenizer.model: %s is not supported",
                          to->folder, setting);
    }
    bool is_bpe = field_of(trainer, TRAINER_ALGORITHM, ALGORITHM_UNIGRAM).integer == ALGORITHM_BPE;
    to->rules.model.kind = is_bpe ? MODEL_SCORED_PAIRS : MODEL_UNIGRAM;
    to->prepends_space = field_of(normalizer, NORMALIZER_ADDS_PREFIX, true).integer;
    to->squeezes_spaces = field_of(normalizer, NORMALIZER_SQUEEZES_SPACES, true).integer;
    to->charsmap = field_of(normalizer, NORMALIZER_RULES, 0).bytes;
    if (to->charsmap.length > 0 && !charsmap_is_sound(to->charsmap)) {
        return fail_damaged(to, error);
    }
    for (field next; take_field(&model, &next);) {
        if (next.number == MODEL_PIECE) {
            TRY(import_piece(to, to->next_id++, next.bytes, error));
        }
    }
    return TENON_OK;
}
