#include "template.h"

#include <stdlib.h>
#include <tenon/models/chat.h>

/* A template is first reduced to an outline that does not depend on its author's style: the code
 * without white space or comments, and each string or piece of bare text unescaped between OPEN
 * and CLOSE. */
#define OPEN "\1"
#define CLOSE "\2"

static const char *copy_string(const char *at, char **out) {
    char quote = *at++;
    *(*out)++ = *OPEN;
    for (; *at && *at != quote; at++) {
        if (*at == '\\' && at[1]) {
            at++;
            *(*out)++ = (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : *at == 'r' ? '\r' : *at);
        } else if (at[0] != '\r' || at[1] != '\n') {
            *(*out)++ = *at;
        }
    }
    *(*out)++ = *CLOSE;
    return *at ? at + 1 : at;
}

static const char *copy_code(const char *at, const char *end_mark, char **out) {
    while (*at && strncmp(at, end_mark, 2) != 0) {
        if (*at == '"' || *at == '\'') {
            at = copy_string(at, out);
        } else if (!strchr(" \t\r\n-", *at++)) {
            *(*out)++ = at[-1];
        }
    }
    *(*out)++ = ';';
    return *at ? at + 2 : at;
}

static bool starts_tag(const char *at) {
    return at[0] == '{' && (at[1] == '{' || at[1] == '%' || at[1] == '#');
}

static const char *copy_bare_text(const char *at, char **out) {
    *(*out)++ = *OPEN;
    for (; *at && !starts_tag(at); at++) {
        if (at[0] != '\r' || at[1] != '\n') {
            *(*out)++ = *at;
        }
    }
    *(*out)++ = *CLOSE;
    return at;
}

static char *outline_of(const char *at) {
    char *outline = calloc(strlen(at) + 1, 3);
    char *out = outline;
    while (outline && *at) {
        if (!starts_tag(at)) {
            at = copy_bare_text(at, &out);
        } else if (at[1] == '#') {
            const char *end = strstr(at + 2, "#}");
            at = end ? end + 2 : "";
        } else {
            at = copy_code(at + 2, at[1] == '{' ? "}}" : "%}", &out);
        }
    }
    return outline;
}

/* The rest of the string after the next `lead`, and moves `*from` there. False if there is none. */
static bool next_string(const char **from, const char *lead, span *rest) {
    const char *found = strstr(*from, lead);
    if (found) {
        found += strlen(lead);
        *rest = (span){found, strcspn(found, CLOSE)};
        *from = found + rest->length;
    }
    return found != NULL;
}

static span first_string(const char *outline, const char *lead) {
    span rest = span_of("");
    while (rest.length == 0 && next_string(&outline, lead, &rest)) {
    }
    return rest;
}

/* The last string that is `marker` with nothing but white space around it. */
static span spaced_marker(const char *outline, const char *marker) {
    span result = span_of("");
    span text;
    while (next_string(&outline, OPEN, &text)) {
        if (span_equals(span_trim(text), span_of(marker))) {
            result = text;
        }
    }
    return result;
}

/* A default that the template works out in any other way is left out, never cut short. */
static void read_default_variable(const char *outline, chat_template *result) {
    static const char date_joint[] = CLOSE "+today+" OPEN;
    span text = first_string(outline, "setdefault_system_message=" OPEN);
    text = text.length > 0 ? text : first_string(outline, "setsystem_message=" OPEN);
    const char *end = text.data + text.length;
    span after_date = span_of("");
    if (span_starts_with(span_of(end), date_joint)) {
        next_string(&end, date_joint, &after_date);
    }
    if (span_starts_with(span_of(end), CLOSE ";")) {
        result->default_system = text;
        result->default_after_date = after_date;
    }
}

/* A whole system turn written out in one string, or else a variable that is set to its text. */
static void read_default_system(const char *outline, const char *opening, const char *closing,
                                chat_template *result) {
    span text;
    for (const char *at = outline; next_string(&at, opening, &text);) {
        const char *end = memmem(text.data, text.length, closing, strlen(closing));
        if (end && end > text.data) {
            result->default_system = span_before(text, (size_t)(end - text.data));
            return;
        }
    }
    read_default_variable(outline, result);
}

static void read_chatml(const char *outline, chat_template *result) {
    result->format = CHAT_CHATML;
    read_default_system(outline, "<|im_start|>system\n", "<|im_end|>", result);
    /* Some trim only the text beside a tool call, and write plain turns as they are. */
    result->trims &= !strstr(outline, "+message.content+" OPEN "<|im_end|>");
    result->drops_reasoning = strstr(outline, ".split(" OPEN "</think>" CLOSE ")");
    span rest;
    for (const char *at = outline; next_string(&at, "<|im_start|>assistant", &rest);) {
        result->reply_opening = rest;
    }
    if (!span_starts_with(result->reply_opening, "\n<think>")) {
        result->reply_opening = span_of("\n");
    }
}

static void read_llama3(const char *outline, chat_template *result) {
    result->format = CHAT_LLAMA3;
    read_default_system(outline, "<|start_header_id|>system<|end_header_id|>\n\n", "<|eot_id|>",
                        result);
    result->knowledge_line = first_string(outline, OPEN "Cutting Knowledge Date: ");
    result->fixed_date = first_string(outline, "setdate_string=" OPEN);
    result->uses_clock = strstr(outline, "setdate_string=strftime_now(");
}

static void read_mistral(const char *outline, chat_template *result) {
    result->user_opening = spaced_marker(outline, "[INST]");
    result->user_closing = spaced_marker(outline, "[/INST]");
    if (result->user_opening.length > 0 && result->user_closing.length > 0) {
        result->format = CHAT_MISTRAL;
        read_default_variable(outline, result);
        result->system_opening = spaced_marker(outline, "[SYSTEM_PROMPT]");
        result->system_joins_last = strstr(outline, "loop.lastandsystem_message");
        result->space_before_reply = strstr(outline, OPEN " " CLOSE "+message");
    }
}

tenon_status chat_template_check_size(size_t bytes, const char *path, tenon_error *error) {
    if (bytes > TENON_CHAT_MAX_TEMPLATE_BYTES) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s: the chat template is longer than %u bytes",
                          path, TENON_CHAT_MAX_TEMPLATE_BYTES);
    }
    return TENON_OK;
}

bool chat_template_read(const char *source, chat_template *result) {
    char *outline = outline_of(source);
    if (!outline) {
        return false;
    }
    *result = (chat_template){
        .storage = outline,
        .has_bos = strstr(outline, "bos_token") || strstr(outline, "<|begin_of_text|>") ||
                   strstr(outline, OPEN "<s>"),
        .trims = strstr(outline, "content" CLOSE "]|trim") || strstr(outline, ".content|trim"),
    };
    /* Phi-4's <|im_sep|> and Llama 2's <<SYS>> mark other formats that share these markers. */
    if (strstr(outline, "<|im_start|>") && strstr(outline, "<|im_end|>") &&
        !strstr(outline, "<|im_sep|>")) {
        read_chatml(outline, result);
    } else if (strstr(outline, "<|start_header_id|>") && strstr(outline, "<|eot_id|>")) {
        read_llama3(outline, result);
    } else if (!strstr(outline, "<<SYS>>")) {
        read_mistral(outline, result);
    }
    return true;
}
