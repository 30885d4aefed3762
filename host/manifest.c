#include "manifest.h"

#include "settings.h"
#include "text.h"

#include <errno.h>
#include <strings.h>

enum { MOST_MANIFEST_BYTES = 16384 };

static bool parse_role(const char *text, uint32_t *role) {
    for (*role = 1; tenon_role_name(*role); ++*role) {
        if (strcasecmp(text, tenon_role_name(*role)) == 0) {
            return true;
        }
    }
    return false;
}

static bool parse_version(char *text, uint32_t *version) {
    const char *minor_text = text_split(&text, ".");
    uint32_t major = 0, minor = 0;
    bool is_valid = text_number(text, 1, UINT16_MAX, &major) &&
                    (!minor_text || text_number(minor_text, 0, UINT16_MAX, &minor));
    *version = major << 16 | minor;
    return is_valid;
}

/* What is wrong with the value, or null. A key of a later version is passed over. */
static const char *take(struct manifest *manifest, const char *key, char *value) {
    const struct {
        const char *key, **field;
    } texts[] = {{"name", &manifest->name},
                 {"library", &manifest->library},
                 {"description", &manifest->description},
                 {"watch", &manifest->watched}};
    for (size_t i = 0; i < COUNT(texts); i++) {
        if (strcasecmp(key, texts[i].key) == 0) {
            *texts[i].field = value;
        }
    }
    if (strcasecmp(key, "role") == 0 && !parse_role(value, &manifest->role)) {
        return "the role is not cpu, accelerator or reference";
    }
    if (strcasecmp(key, "abi") == 0 && !parse_version(value, &manifest->abi_version)) {
        return "the ABI is not a version such as 1.1";
    }
    if (strcasecmp(key, "seconds") == 0 &&
        !text_number(value, 1, MOST_PROBE_SECONDS, &manifest->seconds)) {
        return "the seconds are not a number from 1 to 3600";
    }
    return NULL;
}

tenon_status manifest_read(const char *path, struct arena *arena, struct manifest *manifest,
                           tenon_error *error) {
    char *text = text_read(path, MOST_MANIFEST_BYTES, arena);
    if (!text && errno == ENOMEM) {
        return OUT_OF_MEMORY(error);
    }
    if (!text) {
        return TENON_FAIL(error, TENON_IO_FAILED, "its manifest cannot be read: %s",
                          errno == EILSEQ ? "it is not UTF-8 text" : strerror(errno));
    }
    *manifest = (struct manifest){"", "", "", .watched = ""};
    text += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    int number = 1;
    for (char *key; (key = strsep(&text, "\n")); number++) {
        char *value = text_split(&key, "=");
        if (*key == '#' || (!*key && !value)) {
            continue;
        }
        const char *fault = value ? take(manifest, key, value) : "it is not KEY = VALUE";
        if (fault) {
            return TENON_FAIL(error, TENON_BAD_FILE, "line %d of its manifest: %s", number, fault);
        }
    }
    if (!*manifest->name || !*manifest->library || !manifest->role || !manifest->abi_version) {
        return TENON_FAIL(error, TENON_BAD_FILE, "its manifest lacks name, role, abi or library");
    }
    return TENON_OK;
}
