/* Reading and writing GGUF files: versions 2 and 3, in the machine's byte order. A file in the
 * other order is refused with TENON_UNSUPPORTED.
 *
 * An open file never changes, so any thread may read it. It owns everything that it returns, until
 * it is closed. The file is mapped, and must not be cut short or rewritten in place meanwhile. */
#ifndef TENON_MODELS_GGUF_H
#define TENON_MODELS_GGUF_H

#include <tenon/operand.h>

/* A file beyond one of these is refused with TENON_BAD_FILE, and cannot be written. The shards of
 * a split model count together. */
#define TENON_GGUF_MAX_HEADER 100663296u /* bytes before the tensors' data */
#define TENON_GGUF_MAX_KEYS 65536u       /* an array inside an array counts as one too */
#define TENON_GGUF_MAX_TENSORS 65536u
#define TENON_GGUF_MAX_SHARDS 4096u
#define TENON_GGUF_MAX_NAME 255u        /* bytes in a key or a tensor's name */
#define TENON_GGUF_MAX_STRING 67108864u /* bytes in all strings outside arrays together */
#define TENON_GGUF_MAX_STRINGS 4194304u /* strings in all arrays together */
#define TENON_GGUF_MAX_DEPTH 8u         /* of arrays inside arrays */
#define TENON_GGUF_MAX_ALIGNMENT 2097152u

/* The types of metadata, by GGUF's numbers. */
enum {
    TENON_GGUF_U8 = 0,
    TENON_GGUF_I8 = 1,
    TENON_GGUF_U16 = 2,
    TENON_GGUF_I16 = 3,
    TENON_GGUF_U32 = 4,
    TENON_GGUF_I32 = 5,
    TENON_GGUF_F32 = 6,
    TENON_GGUF_BOOL = 7,
    TENON_GGUF_STRING = 8,
    TENON_GGUF_ARRAY = 9,
    TENON_GGUF_U64 = 10,
    TENON_GGUF_I64 = 11,
    TENON_GGUF_F64 = 12
};

typedef struct tenon_gguf tenon_gguf;

typedef struct tenon_gguf_value {
    uint32_t size;
    uint32_t type;   /* TENON_GGUF_* */
    const char *key; /* an element has its array's */
    int64_t integer; /* of an integer or a bool; cast it back for a u64 */
    double real;     /* of any number */
    /* A string's bytes, which may be any at all. A key's own string is followed by a zero byte;
     * an element of an array is not. */
    const char *text;
    uint64_t count;        /* a string's bytes, or an array's elements */
    uint32_t element_type; /* of an array */
    const void *elements;  /* for tenon_gguf_element alone */
} tenon_gguf_value;

typedef struct tenon_gguf_tensor {
    uint32_t size;
    uint32_t type; /* tenon_type may not know it; if the library does not, `bytes` is 0 */
    const char *name;
    uint32_t index;
    uint32_t rank;
    int64_t shape[TENON_RANK]; /* innermost first; unused dimensions are 1 */
    /* Dense and read-only. It has only the file's alignment, which may be less than the type's. */
    const void *data;
    uint64_t bytes;
    uint64_t offset; /* from the start of its shard */
    uint32_t shard;  /* counted from 0 */
} tenon_gguf_tensor;

typedef struct tenon_gguf_summary {
    uint32_t size;
    uint32_t version;
    const char *path; /* as given to tenon_gguf_open */
    uint32_t alignment;
    uint32_t shard_count;
    uint32_t key_count;
    uint32_t tensor_count;
    uint64_t file_bytes; /* of all shards */
} tenon_gguf_summary;

/* Opens a file, or a whole split model given any of its shards. The message for a file of another
 * kind says what it is. */
TENON_API tenon_status tenon_gguf_open(const char *path, tenon_gguf **gguf, tenon_error *error);
/* Accepts null. */
TENON_API void tenon_gguf_close(tenon_gguf *gguf);
TENON_API const tenon_gguf_summary *tenon_gguf_describe(const tenon_gguf *gguf);
/* 1.1. TENON_BAD_FILE if a shard's size or time of modification has changed since it was opened:
 * what was read from it cannot be trusted. */
TENON_API tenon_status tenon_gguf_check(const tenon_gguf *gguf, tenon_error *error);

/* By name in constant time, or in the file's order. Null if there is none. A split model has the
 * metadata of its first shard. */
TENON_API const tenon_gguf_value *tenon_gguf_find(const tenon_gguf *gguf, const char *key);
TENON_API const tenon_gguf_value *tenon_gguf_value_at(const tenon_gguf *gguf, uint32_t index);
TENON_API const tenon_gguf_tensor *tenon_gguf_find_tensor(const tenon_gguf *gguf, const char *name);
TENON_API const tenon_gguf_tensor *tenon_gguf_tensor_at(const tenon_gguf *gguf, uint32_t index);

/* Checked lookups. An absent key is TENON_NOT_FOUND and leaves `value` alone, so that it can hold a
 * default. Any integer that fits serves as a u32, and any number as an f32; other types, and a
 * string with a zero byte inside, are TENON_BAD_FILE. The message names the file and the key. */
TENON_API tenon_status tenon_gguf_get_u32(const tenon_gguf *gguf, const char *key, uint32_t *value,
                                          tenon_error *error);
TENON_API tenon_status tenon_gguf_get_f32(const tenon_gguf *gguf, const char *key, float *value,
                                          tenon_error *error);
TENON_API tenon_status tenon_gguf_get_bool(const tenon_gguf *gguf, const char *key, int32_t *value,
                                           tenon_error *error);
TENON_API tenon_status tenon_gguf_get_string(const tenon_gguf *gguf, const char *key,
                                             const char **value, tenon_error *error);
/* An array of `element_type`. Integers of any width serve for one another, as do floats. */
TENON_API tenon_status tenon_gguf_get_array(const tenon_gguf *gguf, const char *key,
                                            uint32_t element_type, const tenon_gguf_value **value,
                                            tenon_error *error);
/* One element, in constant time; the caller sets its size. TENON_OUT_OF_RANGE past the end, or if
 * `array` is not one. */
TENON_API tenon_status tenon_gguf_element(const tenon_gguf_value *array, uint64_t index,
                                          tenon_gguf_value *element);
/* A static name such as "u32", or null for an unknown number. */
TENON_API const char *tenon_gguf_type_name(uint32_t type);

/* Gives back the whole pages inside a range of tensor data; they are read again if touched. A range
 * outside the file is ignored. Suits tenon_buffer_config's `copied`, through a wrapper. */
TENON_API void tenon_gguf_drop_pages(const tenon_gguf *gguf, const void *data, uint64_t bytes);

/* A writer takes the metadata and the list of tensors, in any order, and then their data. It writes
 * version 3 under a temporary name, so that `path` changes only when it finishes.
 *
 * One thread at a time uses it. It copies its arguments, and remembers its first failure; later
 * calls then do nothing, so it is enough to check tenon_gguf_writer_finish. */
typedef struct tenon_gguf_writer tenon_gguf_writer;

/* Refuses to replace anything but a GGUF or an empty file, or one that is read-only. A link is
 * written through, and a name such as /dev/stdout writes to that descriptor. */
TENON_API tenon_status tenon_gguf_writer_create(const char *path, tenon_gguf_writer **writer,
                                                tenon_error *error);
/* Accepts null. Removes the temporary file unless the writer has finished. */
TENON_API void tenon_gguf_writer_destroy(tenon_gguf_writer *writer);

/* Setting a key again replaces its value. The u32 "general.alignment" aligns the data. */
TENON_API void tenon_gguf_set_u32(tenon_gguf_writer *writer, const char *key, uint32_t value);
TENON_API void tenon_gguf_set_f32(tenon_gguf_writer *writer, const char *key, float value);
TENON_API void tenon_gguf_set_bool(tenon_gguf_writer *writer, const char *key, int32_t value);
TENON_API void tenon_gguf_set_string(tenon_gguf_writer *writer, const char *key, const char *value);
/* A C array of numbers of `element_type`; a bool is one byte. */
TENON_API void tenon_gguf_set_array(tenon_gguf_writer *writer, const char *key,
                                    uint32_t element_type, const void *elements, uint64_t count);
/* Null `lengths` means that each string ends at its zero byte. */
TENON_API void tenon_gguf_set_strings(tenon_gguf_writer *writer, const char *key,
                                      const char *const *strings, const uint64_t *lengths,
                                      uint64_t count);
/* A value of any type, under its own key. An array must come from an open file. */
TENON_API void tenon_gguf_set_value(tenon_gguf_writer *writer, const tenon_gguf_value *value);
/* Every key of `from` but those that describe its shards. */
TENON_API void tenon_gguf_copy_metadata(tenon_gguf_writer *writer, const tenon_gguf *from);
/* `shape` has `rank` dimensions, innermost first. */
TENON_API void tenon_gguf_add_tensor(tenon_gguf_writer *writer, const char *name, uint32_t type,
                                     uint32_t rank, const int64_t *shape);

/* Appends the tensors' bytes, in the order of their adding and in pieces of any size; the writer
 * adds the padding. The first call ends the metadata and the list. */
TENON_API tenon_status tenon_gguf_write_data(tenon_gguf_writer *writer, const void *data,
                                             uint64_t bytes, tenon_error *error);
/* Checks that all data came, flushes the file to the disk and renames it. */
TENON_API tenon_status tenon_gguf_writer_finish(tenon_gguf_writer *writer, tenon_error *error);

#endif
