/* tokenizer.model: SentencePiece's ModelProto, in the wire format of Protocol Buffers. */
#include "imported.h"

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
    uint64_t algorithm = field_of(trainer, TRAINER_ALGORITHM, ALGORITHM_UNIGRAM).integer;
    if (algorithm != ALGORITHM_BPE) {
        return algorithm == ALGORITHM_UNIGRAM ? "model_type=unigram" : "a word or char model_type";
    }
    if (field_of(trainer, TRAINER_SPACE_AS_SUFFIX, false).integer) {
        return "treat_whitespace_as_suffix";
    }
    if (field_of(normalizer, NORMALIZER_RULES, 0).bytes.length > 0) {
        return "a normalization rule other than identity";
    }
    if (field_of(normalizer, NORMALIZER_SQUEEZES_SPACES, true).integer) {
        return "remove_extra_whitespaces";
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
    imported_set(to, id, field_of(piece, PIECE_TEXT, 0).bytes, (int32_t)type);
    span score = field_of(piece, PIECE_SCORE, 0).bytes;
    if (score.length == sizeof(float)) {
        memcpy(&to->scores[id], score.data, sizeof(float));
        from_little_endian(&to->scores[id], 1, sizeof(float));
    }
    return isnan(to->scores[id]) ? fail_damaged(to, error) : TENON_OK;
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
    to->space_at_start = field_of(normalizer, NORMALIZER_ADDS_PREFIX, true).integer;
    to->adds_bos = true;
    uint32_t id = 0;
    for (field next; take_field(&model, &next);) {
        if (next.number == MODEL_PIECE) {
            TRY(import_piece(to, id++, next.bytes, error));
        }
    }
    return TENON_OK;
}
