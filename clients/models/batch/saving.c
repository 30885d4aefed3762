/* A sequence in a file: a header, its tokens, each layer's state, and a checksum of all those. */
#include "gguf/mapping.h"
#include "sequence.h"
#include "support/digest.h"
#include "support/failure.h"
#include "support/staged.h"

#include <stdlib.h>

#define MAGIC "TENONSEQ"
enum { FORMAT_VERSION = 1, PIECE_BYTES = 1 << 20 };

/* In the machine's byte order, as is all that follows. */
typedef struct header {
    char magic[8];
    uint32_t version;
    uint32_t types[ROW_SIDES];
    uint32_t length;
    track_outline outline;
    uint32_t unused;
    uint64_t fingerprint;
} header;

static uint64_t digest_value(uint64_t sum, const tenon_gguf_value *value) {
    tenon_gguf_value element = TENON_INIT(tenon_gguf_value);
    for (uint64_t i = 0; tenon_gguf_element(value, i, &element) == TENON_OK; i++) {
        sum = digest_value(sum, &element);
    }
    double number = value->type == TENON_GGUF_BOOL ? (double)value->integer : value->real;
    return value->type == TENON_GGUF_STRING ? digest(sum, value->text, value->count)
                                            : digest(sum, &number, sizeof number);
}

/* Of the architecture's keys, and of each tensor's name, type and eight samples.
 * The parts are added, so their order in the file does not count. */
static uint64_t fingerprint_file(const tenon_model *model, const weight_file *file) {
    enum { SAMPLES = 8, SAMPLE_BYTES = 512 };
    uint64_t sum = 0;
    const tenon_gguf_value *value;
    for (uint32_t i = 0; (value = tenon_gguf_value_at(file->gguf, i)); i++) {
        if (strncmp(value->key, model->kind->name, strlen(model->kind->name)) == 0) {
            sum += digest_value(digest(1, value->key, strlen(value->key)), value);
        }
    }
    const tenon_gguf_tensor *tensor;
    for (uint32_t i = 0; (tensor = tenon_gguf_tensor_at(file->gguf, i)); i++) {
        uint64_t own = digest(tensor->bytes + tensor->type, tensor->name, strlen(tensor->name));
        uint64_t bytes = tensor->bytes < SAMPLE_BYTES ? tensor->bytes : SAMPLE_BYTES;
        for (uint64_t k = 0; k < SAMPLES; k++) {
            uint64_t at = (tensor->bytes - bytes) * k / (SAMPLES - 1);
            own = digest(own, (const char *)tensor->data + at, bytes);
        }
        tenon_gguf_drop_pages(file->gguf, tensor->data, tensor->bytes);
        sum += own;
    }
    return digest(sum, (float[]){file->scale, file->alpha}, 2 * sizeof(float));
}

static header header_of(const engine *e) {
    header made = {.version = FORMAT_VERSION,
                   .types = {e->cache.types[KEY_ROWS], e->cache.types[VALUE_ROWS]},
                   .fingerprint = fingerprint_file(e->model, &e->model->weights)};
    memcpy(made.magic, MAGIC, sizeof made.magic);
    for (uint32_t i = 0; i < e->model->adapter_count; i++) {
        made.fingerprint += fingerprint_file(e->model, &e->model->adapters[i]);
    }
    return made;
}

/* Gets each stretch of a track's state, in the file's order. */
typedef tenon_status stretch_visitor(void *user, tenon_buffer *buffer, uint64_t offset,
                                     uint64_t bytes, tenon_error *error);

static tenon_status visit_rows(const track *t, layer_kind pool, const cache_rows *rows,
                               stretch_visitor *visit, void *user, tenon_error *error) {
    const int32_t *table = t->tables[pool].rows;
    uint32_t start = pool == LAYER_WINDOW ? track_outline_of(t).first_in_window : 0;
    const int64_t *strides = rows->layout.strides;
    for (int64_t head = 0; rows->buffer && head < rows->layout.shape[2]; head++) {
        for (uint32_t first = start, end; first < t->computed; first = end) {
            for (end = first + 1; end < t->computed && table[end] == table[end - 1] + 1;) {
                end++;
            }
            TRY(visit(user, rows->buffer, head * strides[2] + table[first] * strides[1],
                      (end - first) * strides[1], error));
        }
    }
    return TENON_OK;
}

static tenon_status visit_state(const track *t, stretch_visitor *visit, void *user,
                                tenon_error *error) {
    const cache *c = t->cache;
    for (int64_t i = 0; t->computed && i < c->settings->layers; i++) {
        layer_kind kind = c->settings->layer[i].kind;
        if (kind == LAYER_RECURRENT) {
            for (uint32_t back = track_outline_of(t).earlier ? 2 : 1; back > 0; back--) {
                tenon_buffer *state =
                    c->slots[t->snapshots[t->snapshot_count - back].slot].buffers[i];
                TRY(visit(user, state, 0, tenon_buffer_bytes(state), error));
            }
        } else {
            TRY(visit_rows(t, kind, &c->rows[i][KEY_ROWS], visit, user, error));
            TRY(visit_rows(t, kind, &c->rows[i][VALUE_ROWS], visit, user, error));
        }
    }
    return TENON_OK;
}

/* Whole pieces go to the file, so that the checksum does not depend on the stretches. */
typedef struct saver {
    staged_file file;
    uint8_t *piece;
    uint64_t held, checksum;
} saver;

static tenon_status flush(saver *s, tenon_error *error) {
    uint64_t bytes = s->held;
    s->held = 0;
    s->checksum = digest(s->checksum, s->piece, bytes);
    return staged_write(&s->file, s->piece, bytes, error);
}

/* From the buffer, or else from `memory`. */
static tenon_status save_bytes(saver *s, tenon_buffer *buffer, const void *memory, uint64_t offset,
                               uint64_t bytes, tenon_error *error) {
    for (uint64_t end = offset + bytes, count; offset < end; offset += count) {
        count = end - offset < PIECE_BYTES - s->held ? end - offset : PIECE_BYTES - s->held;
        if (memory) {
            memcpy(s->piece + s->held, (const char *)memory + offset, count);
        } else {
            TRY(tenon_buffer_read(buffer, offset, s->piece + s->held, count, error));
        }
        s->held += count;
        TRY(s->held == PIECE_BYTES ? flush(s, error) : TENON_OK);
    }
    return TENON_OK;
}

static tenon_status save_stretch(void *user, tenon_buffer *buffer, uint64_t offset, uint64_t bytes,
                                 tenon_error *error) {
    return save_bytes(user, buffer, NULL, offset, bytes, error);
}

static bool is_saved_sequence(const char *start) {
    return strncmp(start, MAGIC, strlen(MAGIC)) == 0;
}

static tenon_status save(saver *s, const engine *e, const track *t, const char *path,
                         tenon_error *error) {
    static const staged_rules rules = {"a saved sequence", .is_of_kind = is_saved_sequence};
    header head = header_of(e);
    head.length = t->length;
    head.outline = track_outline_of(t);
    TRY(s->piece ? staged_open(&s->file, path, &rules, error) : fail_memory(error, path));
    TRY(save_bytes(s, NULL, &head, 0, sizeof head, error));
    TRY(save_bytes(s, NULL, t->tokens, 0, t->length * sizeof *t->tokens, error));
    TRY(visit_state(t, save_stretch, s, error));
    TRY(flush(s, error));
    TRY(staged_write(&s->file, &s->checksum, sizeof s->checksum, error));
    return staged_commit(&s->file, error);
}

tenon_status tenon_sequence_save(tenon_sequence *sequence, const char *path, tenon_error *error) {
    saver s = {.piece = malloc(PIECE_BYTES)};
    pthread_mutex_lock(&sequence->engine->lock);
    drafter_settle(&sequence->drafter, &sequence->track);
    tenon_status status = save(&s, sequence->engine, &sequence->track, path, error);
    pthread_mutex_unlock(&sequence->engine->lock);
    staged_close(&s.file);
    free(s.piece);
    return status;
}

typedef struct restorer {
    mapping file;
    uint64_t at, end; /* of what is left before the checksum */
} restorer;

static tenon_status fail_damaged(const restorer *r, tenon_error *error) {
    return TENON_FAIL(error, TENON_BAD_FILE, "%s is damaged or cut short", r->file.path);
}

static tenon_status restore_stretch(void *user, tenon_buffer *buffer, uint64_t offset,
                                    uint64_t bytes, tenon_error *error) {
    restorer *r = user;
    if (bytes > r->end - r->at) {
        return fail_damaged(r, error);
    }
    r->at += bytes;
    return tenon_buffer_write(buffer, offset, r->file.bytes + r->at - bytes, bytes, error);
}

static tenon_status read_header(restorer *r, const engine *e, header *head, tenon_error *error) {
    const char *path = r->file.path;
    const header own = header_of(e);
    uint64_t checksum;
    if (r->file.size < sizeof *head + sizeof checksum ||
        !is_saved_sequence((const char *)r->file.bytes)) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is not a saved sequence", path);
    }
    r->at = sizeof *head;
    r->end = r->file.size - sizeof checksum;
    memcpy(head, r->file.bytes, sizeof *head);
    memcpy(&checksum, r->file.bytes + r->end, sizeof checksum);
    if (head->version != FORMAT_VERSION) {
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "%s is from a later Tenon, or a machine of the other byte order", path);
    }
    if (head->fingerprint != own.fingerprint) {
        return TENON_FAIL(error, TENON_BAD_FILE,
                          "%s was saved from another model than %s, or with other adapters", path,
                          model_path(e->model));
    }
    if (digest(0, r->file.bytes, r->end) != checksum ||
        head->length > (r->end - r->at) / sizeof(int32_t)) {
        return fail_damaged(r, error);
    }
    if (memcmp(head->types, own.types, sizeof own.types) != 0) { /* its tokens will serve */
        head->outline.computed = 0;
        r->end = r->at + head->length * sizeof(int32_t);
    }
    return TENON_OK;
}

static tenon_status restore(restorer *r, engine *e, track *t, tenon_error *error) {
    header head;
    TRY(read_header(r, e, &head, error));
    const tenon_feed feed = {sizeof feed, (const int32_t *)(r->file.bytes + r->at),
                             .token_count = head.length};
    r->at += head.length * sizeof(int32_t);
    TRY(check_feed(e, 0, &feed, error));
    TRY(engine_revive(e, error));
    TRY(track_begin_feed(t, feed.tokens, head.length, 0, error));
    tenon_status status = track_resume(t, head.outline, error);
    TRY(status == TENON_BAD_FILE ? fail_damaged(r, error) : status);
    TRY(engine_grow(e, error));
    TRY(visit_state(t, restore_stretch, r, error));
    return r->at == r->end ? mapping_check(&r->file, error) : fail_damaged(r, error);
}

tenon_status tenon_sequence_restore(tenon_sequence *sequence, const char *path,
                                    tenon_error *error) {
    engine *e = sequence->engine;
    restorer r = {0};
    track restored = {.cache = &e->cache};
    TRY(mapping_open(path, &r.file, error));
    pthread_mutex_lock(&e->lock);
    drafter_settle(&sequence->drafter, &sequence->track);
    tenon_status status = restore(&r, e, &restored, error);
    track_close(status ? &restored : &sequence->track);
    sequence->track = status ? sequence->track : restored;
    pthread_mutex_unlock(&e->lock);
    mapping_close(&r.file);
    return status;
}
