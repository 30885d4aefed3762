#include "settings.h"

#include "op_rules.h"
#include "text.h"

#include <stdlib.h>
#include <strings.h>

/* The next item of a comma-separated list that is not blank, or null at the end. */
static char *next_item(char **list) {
    for (char *item; (item = strsep(list, ","));) {
        item = text_trim(item);
        if (*item) {
            return item;
        }
    }
    return NULL;
}

static tenon_status parse_count(const char *what, const char *text, uint32_t *count,
                                tenon_error *error) {
    if (!text_number(text, 1, MAX_THREADS, count)) {
        return TENON_FAIL(error, TENON_INVALID, "%s: \"%s\" is not a number from 1 to %d", what,
                          text, MAX_THREADS);
    }
    return TENON_OK;
}

/* A number with an optional fraction and K, M, G or T, in powers of 1024. strtod is not used
 * because it follows the program's locale. */
static bool parse_size(const char *text, uint64_t *bytes) {
    double value = 0;
    double place = 0;
    const char *at = text;
    for (; (*at >= '0' && *at <= '9') || (*at == '.' && place == 0 && at > text); at++) {
        if (*at == '.') {
            place = 1;
        } else if (place == 0) {
            value = value * 10 + (*at - '0');
        } else {
            place /= 10;
            value += place * (*at - '0');
        }
    }
    if (at == text) {
        return false;
    }
    at += strspn(at, " ");
    static const char units[] = "kKmMgGtT";
    const char *unit = *at ? strchr(units, *at) : NULL;
    if (unit) {
        value *= (double)(UINT64_C(1) << 10 * ((unit - units) / 2 + 1));
        at += 1 + (at[1] == 'i');
    }
    *bytes = value < 0x1p63 ? (uint64_t)value : UINT64_MAX;
    return !*at || strcasecmp(at, "b") == 0;
}

static tenon_status add_selector(struct selector **list, struct selector selector, char *text,
                                 const char *variable, struct arena *arena, tenon_error *error) {
    struct selector *added = ARENA_NEW(arena, struct selector, 1);
    selector.text = arena_string(arena, text);
    if (!added || !selector.text) {
        return OUT_OF_MEMORY(error);
    }
    const char *ordinal = text_split(&text, ":");
    uint32_t number = 0;
    if (!*text || (ordinal && !text_number(ordinal, 0, INT32_MAX, &number))) {
        return TENON_FAIL(error, TENON_INVALID, "%s: \"%s\" is not NAME or NAME:NUMBER", variable,
                          selector.text);
    }
    selector.name = text;
    selector.ordinal = ordinal ? (int32_t)number : ANY_ORDINAL;
    while (*list) {
        list = &(*list)->next;
    }
    *added = selector;
    *list = added;
    return TENON_OK;
}

static tenon_status parse_backend(struct settings *settings, char *list, struct arena *arena,
                                  tenon_error *error) {
    for (char *item; (item = next_item(&list));) {
        bool excludes = *item == '-';
        TRY(add_selector(excludes ? &settings->excluded : &settings->listed, (struct selector){0},
                         item + excludes, "TENON_BACKEND", arena, error));
    }
    return TENON_OK;
}

static tenon_status parse_pins(struct settings *settings, char *list, struct arena *arena,
                               tenon_error *error) {
    for (char *op; (op = next_item(&list));) {
        char *backend = text_split(&op, "=");
        if (!backend) {
            return TENON_FAIL(error, TENON_INVALID, "TENON_OPS: \"%s\" is not OP=BACKEND", op);
        }
        struct selector pin = {.op = op_from_name(op)};
        if (strchr(op, '.')) {
            pin = (struct selector){.op = TENON_OP_CUSTOM, .custom_op = op};
        } else if (!pin.op) {
            return TENON_FAIL(error, TENON_INVALID, "TENON_OPS: there is no op \"%s\"", op);
        }
        TRY(add_selector(&settings->pins, pin, backend, "TENON_OPS", arena, error));
    }
    return TENON_OK;
}

static tenon_status add_option(struct settings *settings, const char *owner, const char *key,
                               const char *value, struct arena *arena, tenon_error *error) {
    struct option *option = ARENA_NEW(arena, struct option, 1);
    if (!option) {
        return OUT_OF_MEMORY(error);
    }
    *option = (struct option){settings->options, owner, key, value, false};
    settings->options = option;
    return TENON_OK;
}

static tenon_status parse_options(struct settings *settings, char *list, struct arena *arena,
                                  tenon_error *error) {
    for (char *owner; (owner = next_item(&list));) {
        const char *value = text_split(&owner, "=");
        if (!value || !strchr(owner, '.')) {
            return TENON_FAIL(error, TENON_INVALID, "TENON_OPTIONS: \"%s\" is not NAME.KEY=VALUE",
                              owner);
        }
        const char *key = text_split(&owner, ".");
        TRY(add_option(settings, owner, key, value, arena, error));
    }
    return TENON_OK;
}

static tenon_status parse_isa(struct settings *settings, char *text, struct arena *arena,
                              tenon_error *error) {
    return add_option(settings, tenon_role_name(TENON_ROLE_CPU), "isa", text, arena, error);
}

static int find_word(const char *text, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            return (int)i;
        }
    }
    return -1;
}

static tenon_status parse_strict(struct settings *settings, char *text, struct arena *arena,
                                 tenon_error *error) {
    (void)arena;
    static const char *const words[] = {"0", "1", "no", "yes", "off", "on", "false", "true"};
    int found = find_word(text, words, COUNT(words));
    if (found < 0) {
        return TENON_FAIL(error, TENON_INVALID, "TENON_STRICT: \"%s\" is not 0 or 1", text);
    }
    settings->strict = found % 2;
    return TENON_OK;
}

static tenon_status parse_log(struct settings *settings, char *text, struct arena *arena,
                              tenon_error *error) {
    (void)arena;
    static const char *const levels[] = {"off", "error", "warning", "info", "debug"};
    int found = find_word(text, levels, COUNT(levels));
    if (found >= 0) {
        settings->log_level = (uint32_t)found;
    } else if (!text_number(text, 0, TENON_LOG_DEBUG, &settings->log_level)) {
        return TENON_FAIL(error, TENON_INVALID,
                          "TENON_LOG: \"%s\" is not off, error, warning, info or debug", text);
    }
    return TENON_OK;
}

static tenon_status parse_threads(struct settings *settings, char *text, struct arena *arena,
                                  tenon_error *error) {
    (void)arena;
    return parse_count("TENON_THREADS", text, &settings->threads, error);
}

static tenon_status check_length(const char *variable, const char *text, tenon_error *error) {
    if (strnlen(text, MAX_SETTING_BYTES + 1) > MAX_SETTING_BYTES) {
        return TENON_FAIL(error, TENON_INVALID, "%s exceeds the limit of %d bytes", variable,
                          MAX_SETTING_BYTES);
    }
    return TENON_OK;
}

/* Tabs and line breaks become spaces, so that a message which quotes the text stays one line. */
static tenon_status flatten(const char *variable, char *text, tenon_error *error) {
    for (; *text; text++) {
        if (strchr("\t\r\n", *text)) {
            *text = ' ';
        } else if ((uint8_t)*text < ' ' || *text == 0x7f) {
            return TENON_FAIL(error, TENON_INVALID, "%s holds the control character 0x%02x",
                              variable, *text);
        }
    }
    return TENON_OK;
}

tenon_status settings_read(struct settings *settings, const tenon_context_config *config,
                           struct arena *arena, tenon_error *error) {
    const char *path = config->plugin_path      ? config->plugin_path
                       : system_is_privileged() ? NULL
                                                : getenv("TENON_PLUGIN_PATH");
    path = path ? path : "";
    TRY(check_length("TENON_PLUGIN_PATH", path, error));
    *settings = (struct settings){
        .plugin_path = arena_string(arena, path),
        .threads = config->threads,
        .log_level = config->log_level ? config->log_level : TENON_LOG_WARNING,
        .strict = config->strict > 0,
    };
    const struct {
        const char *variable;
        const char *override;
        tenon_status (*parse)(struct settings *, char *, struct arena *, tenon_error *);
    } sources[] = {
        {"TENON_BACKEND", config->backend, parse_backend},
        {"TENON_OPS", config->ops, parse_pins},
        {"TENON_OPTIONS", config->options, parse_options},
        {"TENON_CPU_ISA", config->cpu_isa, parse_isa},
        {"TENON_STRICT", config->strict ? "" : NULL, parse_strict},
        {"TENON_LOG", config->log_level ? "" : NULL, parse_log},
        {"TENON_THREADS", config->threads ? "" : NULL, parse_threads},
    };
    for (size_t i = 0; i < COUNT(sources); i++) {
        const char *given = sources[i].override ? sources[i].override : getenv(sources[i].variable);
        given = given ? given : "";
        TRY(check_length(sources[i].variable, given, error));
        char *text = arena_string(arena, given);
        if (!text || !settings->plugin_path) {
            return OUT_OF_MEMORY(error);
        }
        TRY(flatten(sources[i].variable, text, error));
        text = text_trim(text);
        if (*text) {
            TRY(sources[i].parse(settings, text, arena, error));
        }
    }
    return TENON_OK;
}

bool selector_matches(const struct selector *selector, const char *plugin, uint32_t role,
                      int32_t ordinal) {
    const char *role_name = tenon_role_name(role);
    return (strcasecmp(selector->name, plugin) == 0 ||
            (role_name && strcasecmp(selector->name, role_name) == 0)) &&
           (selector->ordinal == ANY_ORDINAL || ordinal == ANY_ORDINAL ||
            selector->ordinal == ordinal);
}

const char *settings_option(const struct settings *settings, const char *owner, const char *key) {
    const char *value = NULL;
    for (struct option *option = settings->options; option; option = option->next) {
        if (strcasecmp(option->owner, owner) == 0 && strcasecmp(option->key, key) == 0) {
            option->asked_for = true;
            value = value ? value : option->value;
        }
    }
    return value;
}

tenon_status settings_size(const struct settings *settings, const char *owner, const char *key,
                           uint64_t *bytes, tenon_error *error) {
    const char *text = settings_option(settings, owner, key);
    if (text && !parse_size(text, bytes)) {
        return TENON_FAIL(error, TENON_INVALID,
                          "TENON_OPTIONS: %s.%s is \"%s\", not a size such as 512M or 4G", owner,
                          key, text);
    }
    return TENON_OK;
}

tenon_status settings_count(const struct settings *settings, const char *owner, const char *key,
                            uint32_t *count, tenon_error *error) {
    const char *text = settings_option(settings, owner, key);
    char what[128];
    snprintf(what, sizeof what, "TENON_OPTIONS: %s.%s", owner, key);
    return text ? parse_count(what, text, count, error) : TENON_OK;
}

tenon_status settings_number(const struct settings *settings, const char *key, uint32_t most,
                             uint32_t *number, tenon_error *error) {
    const char *text = settings_option(settings, "host", key);
    if (text && !text_number(text, 0, most, number)) {
        return TENON_FAIL(error, TENON_INVALID,
                          "TENON_OPTIONS: host.%s is \"%s\", not a number from 0 to %u", key, text,
                          most);
    }
    return TENON_OK;
}
