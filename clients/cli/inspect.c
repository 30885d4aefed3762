/* tenon inspect: the metadata and the tensors of a GGUF file. */
#include "cli.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <tenon/models/gguf.h>

/* How much of a long value the listing shows; the JSON has all of it. */
enum { SHOWN_ELEMENTS = 6, SHOWN_BYTES = 80, NAME_WIDTH = 42 };

typedef struct short_text {
    char text[32];
} short_text;

static short_text tensor_type_name(uint32_t type) {
    short_text name;
    if (tenon_type(type)) {
        snprintf(name.text, sizeof name.text, "%s", tenon_type(type)->name);
    } else {
        snprintf(name.text, sizeof name.text, "type %u", type);
    }
    return name;
}

static bool is_float(const tenon_gguf_value *value) {
    return value->type == TENON_GGUF_F32 || value->type == TENON_GGUF_F64;
}

/* A number or a bool. A float gets no more digits than it takes to read it back. */
static short_text number_text(const tenon_gguf_value *value) {
    short_text number;
    if (is_float(value)) {
        for (int digits = 6; digits <= 17; digits++) {
            snprintf(number.text, sizeof number.text, "%.*g", digits, value->real);
            if (value->real == (value->type == TENON_GGUF_F32 ? strtof(number.text, NULL)
                                                              : strtod(number.text, NULL))) {
                break;
            }
        }
    } else if (value->type == TENON_GGUF_BOOL) {
        snprintf(number.text, sizeof number.text, "%s", value->integer ? "true" : "false");
    } else if (value->type == TENON_GGUF_U64) {
        snprintf(number.text, sizeof number.text, "%" PRIu64, (uint64_t)value->integer);
    } else {
        snprintf(number.text, sizeof number.text, "%" PRId64, value->integer);
    }
    return number;
}

static void print_string(const tenon_gguf_value *value) {
    size_t shown = value->count < SHOWN_BYTES ? value->count : SHOWN_BYTES;
    while (shown > 0 && shown < value->count && (value->text[shown] & 0xc0) == 0x80) {
        shown--; /* to the start of a character */
    }
    cli_print_quoted(stdout, value->text, shown);
    if (shown < value->count) {
        printf("... (%" PRIu64 " bytes)", value->count);
    }
}

static void print_value(const tenon_gguf_value *value) {
    if (value->type == TENON_GGUF_STRING) {
        print_string(value);
    } else if (value->type == TENON_GGUF_ARRAY) {
        printf("%" PRIu64 " of %s [", value->count, tenon_gguf_type_name(value->element_type));
        tenon_gguf_value element = TENON_INIT(tenon_gguf_value);
        for (uint64_t i = 0;
             i < SHOWN_ELEMENTS && tenon_gguf_element(value, i, &element) == TENON_OK; i++) {
            fputs(i ? ", " : "", stdout);
            print_value(&element);
        }
        fputs(value->count > SHOWN_ELEMENTS ? ", ...]" : "]", stdout);
    } else {
        fputs(number_text(value).text, stdout);
    }
}

static void print_row_start(const char *name, const char *type) {
    fputs("  ", stdout);
    cli_print_name(name, NAME_WIDTH);
    printf(" %-8s ", type);
}

static void print_tensors(const tenon_gguf *gguf, uint32_t count) {
    double values = 0;
    for (uint32_t i = 0; i < count; i++) {
        const int64_t *shape = tenon_gguf_tensor_at(gguf, i)->shape;
        values += (double)(shape[0] * shape[1] * shape[2] * shape[3]);
    }
    printf("\n%u tensor%s, %.0f values\n", count, count == 1 ? "" : "s", values);
    for (uint32_t i = 0; i < count; i++) {
        const tenon_gguf_tensor *tensor = tenon_gguf_tensor_at(gguf, i);
        print_row_start(tensor->name, tensor_type_name(tensor->type).text);
        putchar('[');
        for (uint32_t d = 0; d < tensor->rank; d++) {
            printf("%s%" PRId64, d ? ", " : "", tensor->shape[d]);
        }
        puts("]");
    }
}

static int print_listing(const tenon_gguf *gguf) {
    const tenon_gguf_summary *summary = tenon_gguf_describe(gguf);
    cli_print_name(summary->path, 0);
    printf(": GGUF version %u, %" PRIu64 " bytes", summary->version, summary->file_bytes);
    if (summary->shard_count > 1) {
        printf(" in %u shards", summary->shard_count);
    }
    printf(", alignment %u\n\n%u key%s\n", summary->alignment, summary->key_count,
           summary->key_count == 1 ? "" : "s");
    for (uint32_t i = 0; i < summary->key_count; i++) {
        const tenon_gguf_value *value = tenon_gguf_value_at(gguf, i);
        print_row_start(value->key, tenon_gguf_type_name(value->type));
        print_value(value);
        putchar('\n');
    }
    print_tensors(gguf, summary->tensor_count);
    return CLI_OK;
}

/* The JSON is streamed, since a tree of a large array would take many times the file's memory.
 * Each of these is false if memory or the output fails. */

static bool dump_value(const tenon_gguf_value *value) {
    if (value->type == TENON_GGUF_STRING) {
        return cli_dump_json(cli_json_string(value->text, value->count), 0);
    }
    if (value->type != TENON_GGUF_ARRAY) {
        return printf(isfinite(value->real) ? "%s" : "\"%s\"", number_text(value).text) > 0;
    }
    bool dumped = true;
    putchar('[');
    tenon_gguf_value element = TENON_INIT(tenon_gguf_value);
    for (uint64_t i = 0; dumped && tenon_gguf_element(value, i, &element) == TENON_OK; i++) {
        fputs(i ? ", " : "", stdout);
        dumped = dump_value(&element);
    }
    putchar(']');
    return dumped;
}

static bool dump_tensor(const tenon_gguf_tensor *tensor) {
    json_t *shape = json_array();
    for (uint32_t d = 0; d < tensor->rank; d++) {
        cli_json_append(&shape, json_integer(tensor->shape[d]));
    }
    json_t *bytes =
        tenon_type(tensor->type) ? json_integer((json_int_t)tensor->bytes) : json_null();
    return cli_dump_json(json_pack("{so ss so so si sI}", "name", cli_json_text(tensor->name),
                                   "type", tensor_type_name(tensor->type).text, "shape", shape,
                                   "bytes", bytes, "shard", tensor->shard, "offset",
                                   (json_int_t)tensor->offset),
                         0);
}

static int print_json(const tenon_gguf *gguf) {
    const tenon_gguf_summary *summary = tenon_gguf_describe(gguf);
    printf("{\n  \"version\": %u,\n  \"alignment\": %u,\n  \"shards\": %u,\n  \"bytes\": %" PRIu64
           ",\n  \"metadata\": {",
           summary->version, summary->alignment, summary->shard_count, summary->file_bytes);
    bool dumped = true;
    for (uint32_t i = 0; dumped && i < summary->key_count; i++) {
        const tenon_gguf_value *value = tenon_gguf_value_at(gguf, i);
        fputs(i ? ",\n    " : "\n    ", stdout);
        dumped = cli_dump_json(cli_json_text(value->key), 0) && fputs(": ", stdout) >= 0 &&
                 dump_value(value);
    }
    fputs("\n  },\n  \"tensors\": [", stdout);
    for (uint32_t i = 0; dumped && i < summary->tensor_count; i++) {
        fputs(i ? ",\n    " : "\n    ", stdout);
        dumped = dump_tensor(tenon_gguf_tensor_at(gguf, i));
    }
    puts("\n  ]\n}");
    return dumped || ferror(stdout) ? CLI_OK : cli_fail("out of memory"); /* main checks stdout */
}

int cli_inspect(int argc, char **argv) {
    const char *path = NULL;
    bool json = false;
    const cli_option options[] = {
        {.value = "MODEL",
         .help = "a GGUF file, or any of its shards",
         .required = true,
         .text = &path},
        cli_json_option(&json),
    };
    cli_parse(argc, argv, "List a GGUF file's metadata and tensors.", options, COUNT(options));

    tenon_error error = TENON_INIT(tenon_error);
    tenon_gguf *gguf;
    if (tenon_gguf_open(path, &gguf, &error) != TENON_OK) {
        return cli_fail("%s", error.message);
    }
    int result = json ? print_json(gguf) : print_listing(gguf);
    tenon_gguf_close(gguf);
    return result;
}
