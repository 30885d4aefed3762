#include "importance.h"

#include "gguf/byte_order.h"
#include "support/failure.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A matrix is taken to have seen this many more tokens, at the mean of all in its stack. */
#define PRIOR_TOKENS 4.0
/* Every input counts this much of a usual one more, since other texts will use it more. */
#define EVENNESS 0.1

typedef struct old_entry {
    const uint8_t *name, *values;
    uint32_t name_length, value_count;
} old_entry;

static int by_name(const void *a, const void *b) {
    const old_entry *x = a, *y = b;
    return x->name_length != y->name_length ? (x->name_length < y->name_length ? -1 : 1)
                                            : memcmp(x->name, y->name, x->name_length);
}

/* Reads a count, and steps over that many items. Returns them, or null past the file's end. */
static const uint8_t *take_counted(const mapping *file, uint64_t *at, uint32_t item_bytes,
                                   uint32_t *count) {
    if (file->size - *at < sizeof *count) {
        return NULL;
    }
    memcpy(count, file->bytes + *at, sizeof *count);
    from_little_endian(count, 1, sizeof *count);
    uint64_t start = *at + sizeof *count, bytes = (uint64_t)*count * item_bytes;
    if (file->size - start < bytes) {
        return NULL;
    }
    *at = start + bytes;
    return file->bytes + start;
}

static tenon_status list_old_entries(importance_file *file, tenon_error *error) {
    enum { LEAST_ENTRY_BYTES = 17 };
    uint64_t at = 0;
    uint32_t count = 0, calls;
    bool is_whole = take_counted(&file->old, &at, 0, &count) && count > 0 &&
                    count <= file->old.size / LEAST_ENTRY_BYTES;
    if (is_whole && !(file->entries = calloc(count, sizeof *file->entries))) {
        return fail_memory(error, file->path);
    }
    for (uint32_t i = 0; is_whole && i < count; i++) {
        old_entry *entry = &file->entries[i];
        entry->name = take_counted(&file->old, &at, 1, &entry->name_length);
        if (entry->name && take_counted(&file->old, &at, 0, &calls)) {
            entry->values = take_counted(&file->old, &at, sizeof(float), &entry->value_count);
        }
        is_whole = entry->values && entry->name_length > 0;
    }
    if (!is_whole) {
        const char *kind = mapping_kind(&file->old);
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is %s, not an importance matrix", file->path,
                          kind ? kind : "cut short or of another kind");
    }
    file->entry_count = count;
    qsort(file->entries, count, sizeof *file->entries, by_name);
    return TENON_OK;
}

tenon_status importance_open(importance_file *file, const char *path, tenon_error *error) {
    file->path = path;
    TRY(mapping_open(path, &file->old, error));
    if (file->old.size < 4 || memcmp(file->old.bytes, "GGUF", 4) != 0) {
        return list_old_entries(file, error);
    }
    const char *type = "";
    TRY(tenon_gguf_open(path, &file->gguf, error));
    tenon_gguf_get_string(file->gguf, "general.type", &type, NULL);
    if (strcmp(type, "imatrix") != 0) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is a GGUF file, but not an importance matrix",
                          path);
    }
    return TENON_OK;
}

void importance_close(importance_file *file) {
    tenon_gguf_close(file->gguf);
    mapping_close(&file->old);
    free(file->entries);
}

tenon_status importance_check(const importance_file *file, tenon_error *error) {
    return file->old.bytes ? mapping_check(&file->old, error) : TENON_OK;
}

/* As the file has it, where it may be misaligned. */
typedef struct entry {
    const uint8_t *sums, *counts; /* the older form has means, and no counts */
    int64_t sum_count, count_count;
} entry;

static const uint8_t *find_floats(const tenon_gguf *gguf, const char *name, const char *ending,
                                  int64_t *count) {
    char full[TENON_GGUF_MAX_NAME + sizeof IMPORTANCE_SUMS];
    snprintf(full, sizeof full, "%s%s", name, ending);
    const tenon_gguf_tensor *found = tenon_gguf_find_tensor(gguf, full);
    *count = found && found->type == TENON_TYPE_F32 ? (int64_t)(found->bytes / sizeof(float)) : 0;
    return found ? found->data : NULL;
}

static entry find_entry(const importance_file *file, const char *name) {
    entry found = {0};
    if (file->gguf) {
        found.sums = find_floats(file->gguf, name, IMPORTANCE_SUMS, &found.sum_count);
        found.counts = find_floats(file->gguf, name, IMPORTANCE_COUNTS, &found.count_count);
    } else if (file->entries) {
        const old_entry key = {(const uint8_t *)name, .name_length = (uint32_t)strlen(name)};
        const old_entry *old = bsearch(&key, file->entries, file->entry_count, sizeof key, by_name);
        found = old ? (entry){.sums = old->values, .sum_count = old->value_count} : found;
    }
    return found;
}

/* Turns the sums into means, and gives the tokens that they are of: 0 for a row of zeros, and a NaN
 * if a value is one that cannot be. */
static double take_means(float *row, int64_t length, const entry *from, int64_t matrix) {
    float tokens = 1e6f;
    if (from->count_count > 0) {
        memcpy(&tokens, from->counts + matrix % from->count_count * sizeof tokens, sizeof tokens);
    }
    bool is_valid = isfinite(tokens) && tokens >= 0, is_seen = false;
    for (int64_t i = 0; i < length; i++) {
        is_valid &= isfinite(row[i]) && row[i] >= 0;
        is_seen |= row[i] > 0;
        row[i] = from->count_count > 0 && tokens >= 1 ? row[i] / tokens : row[i];
    }
    return !is_valid ? NAN : is_seen ? tokens : 0;
}

static void lean_on_the_mean(importance *it, const double *tokens, int64_t length, int64_t count) {
    for (int64_t i = 0; i < length; i++) {
        double sum = 0;
        for (int64_t m = 0; m < count; m++) {
            sum += tokens[m] > 0 ? it->values[m * length + i] : 0;
        }
        double mean = it->unseen < count ? sum / (double)(count - it->unseen) : 1;
        for (int64_t m = 0; m < count; m++) {
            float *value = &it->values[m * length + i];
            *value =
                (float)((tokens[m] * *value + PRIOR_TOKENS * mean) / (tokens[m] + PRIOR_TOKENS));
        }
    }
}

void importance_even_out(float *row, int64_t length) {
    double spread = 0;
    for (int64_t i = 0; i < length; i++) {
        spread += sqrtf(row[i]) / (double)length;
    }
    for (int64_t i = 0; i < length; i++) {
        row[i] += (float)(EVENNESS * spread * spread);
    }
}

tenon_status importance_of(const importance_file *file, const planned_tensor *tensor,
                           importance *found, tenon_error *error) {
    int64_t length = tensor->shape[0], count = tensor->shape[2];
    const entry from = find_entry(file, tensor->name);
    *found = (importance){0};
    if (!from.sums || length * count == 0) {
        return TENON_OK;
    }
    if (from.sum_count != length * count || (from.count_count > 1 && from.count_count != count)) {
        return TENON_FAIL(error, TENON_BAD_FILE,
                          "%s is for another model: it has %" PRId64 " values for %s, not %" PRId64,
                          file->path, from.sum_count, tensor->name, length * count);
    }
    double *tokens = calloc((size_t)count, sizeof *tokens);
    float *values = tokens ? calloc((size_t)from.sum_count + 1, sizeof *values) : NULL;
    bool is_valid = values;
    if (values) {
        memcpy(values, from.sums, (size_t)from.sum_count * sizeof *values);
        from_little_endian(values, file->gguf ? 0 : from.sum_count, sizeof *values);
    }
    for (int64_t m = 0; is_valid && m < count; m++) {
        tokens[m] = take_means(values + m * length, length, &from, m);
        found->unseen += tokens[m] == 0;
        is_valid = !isnan(tokens[m]);
    }
    if (is_valid) {
        found->values = values;
        lean_on_the_mean(found, tokens, length, count);
    }
    for (int64_t m = 0; is_valid && m < count; m++) {
        importance_even_out(values + m * length, length);
    }
    free(tokens);
    if (values && !is_valid) {
        free(values);
        return TENON_FAIL(error, TENON_BAD_FILE,
                          "%s has a value for %s that is negative or not finite", file->path,
                          tensor->name);
    }
    return values ? TENON_OK : fail_memory(error, file->path);
}
