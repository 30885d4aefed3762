/* Recognises the files that are taken for a model by mistake. */
#include "mapping.h"

#include <ctype.h>

static bool holds(const mapping *file, uint64_t offset, const char *signature) {
    size_t length = strlen(signature);
    return offset + length <= file->size && memcmp(file->bytes + offset, signature, length) == 0;
}

/* Its ggml header goes on with the vocabulary's size and the 1,500 frames of audio context. */
static bool is_whisper(const mapping *file) {
    return holds(file, 0, "lmgg") && holds(file, 8, "\xdc\x05");
}

/* A 64-bit length, far below 2^32, and then a JSON object. */
bool mapping_is_safetensors(const mapping *file) {
    return holds(file, 8, "{") && memcmp(file->bytes + 4, "\0\0\0\0", 4) == 0;
}

uint64_t mapping_text_start(const mapping *file) {
    return holds(file, 0, "\xef\xbb\xbf") ? 3 : 0;
}

static const char *text_kind(const mapping *file) {
    uint64_t start = mapping_text_start(file);
    while (start < file->size && start < 256 && isspace(file->bytes[start])) {
        start++;
    }
    if (holds(file, start, "version https://git-lfs")) {
        return "a Git LFS pointer (`git lfs pull` fetches the real file)";
    }
    if (holds(file, start, "<")) {
        return "an HTML or XML page (download the file itself, not the page that shows it)";
    }
    return NULL;
}

const char *mapping_kind(const mapping *file) {
    static const struct {
        const char *signature;
        const char *kind;
    } kinds[] = {
        {"GGUF", "a GGUF file"},
        {"lmgg", "a GGML file, the format before GGUF"},
        {"fmgg", "a GGMF file, a format before GGUF"},
        {"tjgg", "a GGJT file, a format before GGUF"},
        {"PK\3\4", "a zip archive or a PyTorch checkpoint"},
        {"\x80\x02", "a Python pickle, such as an old PyTorch checkpoint"},
        {"\x1f\x8b", "a gzip archive"},
        {"\xff\xfe", "UTF-16 text"},
        {"\xfe\xff", "UTF-16 text"},
    };
    if (is_whisper(file)) {
        return "a whisper.cpp speech model";
    }
    if (mapping_is_safetensors(file)) {
        return "a safetensors file (`tenon convert` takes its folder)";
    }
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (holds(file, 0, kinds[i].signature)) {
            return kinds[i].kind;
        }
    }
    return text_kind(file);
}
