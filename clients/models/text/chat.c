/* Laying a conversation out in a recognised format. */
#include "encoder.h"
#include "template.h"

#include <tenon/models/chat.h>
#include <time.h>

struct tenon_chat {
    const tenon_tokenizer *tokenizer;
    chat_template layout;
};

/* Text gathers until the next control token, so that it merges as it would in one string. */
typedef struct prompt {
    const chat_template *layout;
    encoder work;
    array text;
} prompt;

static void add_text(prompt *out, span text) {
    if (text.length > 0 && out->work.status == TENON_OK &&
        !array_append(&out->text, text.data, text.length, 1)) {
        out->work.status = TEXT_NO_MEMORY(out->work.error);
    }
}

/* A template that writes the space after a marker itself does not want SentencePiece's too. */
static void encode_gathered(prompt *out) {
    if (!out->text.items) {
        return;
    }
    const tenon_tokenizer *tokenizer = out->work.tokenizer;
    span text = {out->text.items, out->text.count};
    bool add_space =
        out->work.tokens.count > 0 ? tokenizer->space_after_control : tokenizer->space_at_start;
    encode_text(&out->work, text, add_space && !span_starts_with(text, " "));
    out->text.count = 0;
}

static void add_token(prompt *out, int32_t token) {
    if (token != TENON_NO_TOKEN) {
        encode_gathered(out);
        encode_token(&out->work, token);
    }
}

/* The format's own text, whose markers become control tokens where the vocabulary has them. */
static void add_frame(prompt *out, span text) {
    while (text.length > 0) {
        size_t at;
        const literal *control = literal_set_find(&out->work.tokenizer->vocab.controls, text, &at);
        add_text(out, span_before(text, at));
        if (control) {
            add_token(out, control->token);
            at += control->text.length;
        }
        text = span_from(text, at);
    }
}

static span without_reasoning(span reply) {
    static const char end_mark[] = "</think>";
    const char *end;
    while ((end = memmem(reply.data, reply.length, end_mark, strlen(end_mark)))) {
        reply = span_from(reply, (size_t)(end - reply.data) + strlen(end_mark));
        while (span_starts_with(reply, "\n")) {
            reply = span_from(reply, 1);
        }
    }
    return reply;
}

static span content_of(const chat_template *layout, const tenon_chat_message *message) {
    span text = message->bytes > 0 ? (span){message->text, message->bytes} : span_of("");
    bool is_reply = message->role == TENON_CHAT_ASSISTANT;
    if (is_reply && layout->drops_reasoning) {
        text = without_reasoning(text);
    }
    return layout->trims && (is_reply || layout->format != CHAT_MISTRAL) ? span_trim(text) : text;
}

static span role_name(uint32_t role) {
    return span_of(role == TENON_CHAT_SYSTEM ? "system"
                   : role == TENON_CHAT_USER ? "user"
                                             : "assistant");
}

/* A conversation with its system text set apart. */
typedef struct conversation {
    bool has_system;
    span system;
    span system_after_date;
    const tenon_chat_message *const *turns;
    uint32_t turn_count;
} conversation;

static struct tm today(void) {
    time_t now = time(NULL);
    struct tm day = {0};
    localtime_r(&now, &day);
    return day;
}

static void add_system_text(prompt *out, const conversation *talk) {
    add_text(out, talk->system);
    if (talk->system_after_date.length > 0) {
        struct tm day = today();
        char date[40];
        add_text(out, (span){date, strftime(date, sizeof date, "%Y-%m-%d", &day)});
        add_text(out, talk->system_after_date);
    }
}

static void add_chatml_header(prompt *out, uint32_t role) {
    add_frame(out, span_of("<|im_start|>"));
    add_text(out, role_name(role));
    add_text(out, span_of("\n"));
}

static void add_chatml(prompt *out, const conversation *talk) {
    if (talk->has_system) {
        add_chatml_header(out, TENON_CHAT_SYSTEM);
        add_system_text(out, talk);
        add_frame(out, span_of("<|im_end|>\n"));
    }
    for (uint32_t i = 0; i < talk->turn_count; i++) {
        add_chatml_header(out, talk->turns[i]->role);
        add_text(out, content_of(out->layout, talk->turns[i]));
        add_frame(out, span_of("<|im_end|>\n"));
    }
    add_frame(out, span_of("<|im_start|>assistant"));
    add_frame(out, out->layout->reply_opening);
}

static void add_llama3_header(prompt *out, uint32_t role) {
    add_frame(out, span_of("<|start_header_id|>"));
    add_text(out, role_name(role));
    add_frame(out, span_of("<|end_header_id|>\n\n"));
}

/* strftime would name the month in the application's language. */
static void add_llama3_today(prompt *out) {
    static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    struct tm day = today();
    char date[40];
    snprintf(date, sizeof date, "%02d %s %d", day.tm_mday, months[day.tm_mon], day.tm_year + 1900);
    add_text(out, span_of(date));
}

static void add_llama3_dates(prompt *out) {
    add_text(out, span_of("Cutting Knowledge Date: "));
    add_text(out, out->layout->knowledge_line);
    add_text(out, span_of("Today Date: "));
    if (out->layout->uses_clock) {
        add_llama3_today(out);
    } else {
        add_text(out, out->layout->fixed_date);
    }
    add_text(out, span_of("\n\n"));
}

static void add_llama3(prompt *out, const conversation *talk) {
    bool has_dates = out->layout->knowledge_line.length > 0;
    if (talk->has_system || has_dates) {
        add_llama3_header(out, TENON_CHAT_SYSTEM);
        if (has_dates) {
            add_llama3_dates(out);
        }
        add_system_text(out, talk);
        add_frame(out, span_of("<|eot_id|>"));
    }
    for (uint32_t i = 0; i < talk->turn_count; i++) {
        add_llama3_header(out, talk->turns[i]->role);
        add_text(out, content_of(out->layout, talk->turns[i]));
        add_frame(out, span_of("<|eot_id|>"));
    }
    add_llama3_header(out, TENON_CHAT_ASSISTANT);
}

/* The user's turn that carries the system text, in versions that have no marker for it. */
static uint32_t system_carrier(const chat_template *layout, const conversation *talk) {
    uint32_t carrier = UINT32_MAX;
    for (uint32_t i = 0; talk->has_system && i < talk->turn_count; i++) {
        if (talk->turns[i]->role == TENON_CHAT_USER &&
            (carrier == UINT32_MAX || layout->system_joins_last)) {
            carrier = i;
        }
    }
    return layout->system_opening.length == 0 ? carrier : UINT32_MAX;
}

static void add_mistral(prompt *out, const conversation *talk) {
    const chat_template *layout = out->layout;
    if (talk->has_system && layout->system_opening.length > 0) {
        add_frame(out, layout->system_opening);
        add_system_text(out, talk);
        add_frame(out, span_of("[/SYSTEM_PROMPT]"));
    }
    uint32_t carrier = system_carrier(layout, talk);
    for (uint32_t i = 0; i < talk->turn_count; i++) {
        span content = content_of(layout, talk->turns[i]);
        if (talk->turns[i]->role == TENON_CHAT_ASSISTANT) {
            add_text(out, span_of(layout->space_before_reply ? " " : ""));
            add_text(out, content);
            add_token(out, out->work.tokenizer->vocab.eos);
            continue;
        }
        add_frame(out, layout->user_opening);
        if (i == carrier) {
            add_system_text(out, talk);
            add_text(out, span_of("\n\n"));
        }
        add_text(out, content);
        add_frame(out, layout->user_closing);
    }
}

static const struct {
    const char *name;
    void (*add)(prompt *out, const conversation *talk);
} formats[] = {
    [CHAT_CHATML] = {"ChatML", add_chatml},
    [CHAT_LLAMA3] = {"Llama 3", add_llama3},
    [CHAT_MISTRAL] = {"Mistral", add_mistral},
};

tenon_status tenon_chat_create(const tenon_gguf *gguf, const tenon_tokenizer *tokenizer,
                               tenon_chat **chat, tenon_error *error) {
    const char *path = tenon_gguf_describe(gguf)->path;
    if (!tenon_gguf_find(gguf, KEY_CHAT_TEMPLATE)) {
        return TENON_FAIL(error, TENON_NOT_FOUND, "%s has no chat template", path);
    }
    const char *source;
    tenon_status status = tenon_gguf_get_string(gguf, KEY_CHAT_TEMPLATE, &source, error);
    status = status == TENON_OK ? chat_template_check_size(strlen(source), path, error) : status;
    if (status != TENON_OK) {
        return status;
    }
    tenon_chat *made = calloc(1, sizeof *made);
    if (!made || !chat_template_read(source, &made->layout)) {
        free(made);
        return TEXT_NO_MEMORY(error);
    }
    if (made->layout.format == CHAT_UNKNOWN) {
        tenon_chat_destroy(made);
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "%s: the chat template is not ChatML, Llama 3 or Mistral", path);
    }
    made->tokenizer = tokenizer;
    *chat = made;
    return TENON_OK;
}

void tenon_chat_destroy(tenon_chat *chat) {
    if (chat) {
        free(chat->layout.storage);
        free(chat);
    }
}

const char *tenon_chat_format_name(const tenon_chat *chat) {
    return formats[chat->layout.format].name;
}

static tenon_status check_messages(const tenon_chat_message *const *messages, uint32_t count,
                                   tenon_error *error) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (messages[i]->size < offsetof(tenon_chat_message, bytes) + sizeof messages[i]->bytes) {
            return TENON_FAIL(error, TENON_INVALID, "chat message %u has no size set", i);
        }
        bytes = messages[i]->bytes < UINT64_MAX - bytes ? bytes + messages[i]->bytes : UINT64_MAX;
        uint32_t role = messages[i]->role;
        if (role < TENON_CHAT_SYSTEM || role > TENON_CHAT_ASSISTANT) {
            return TENON_FAIL(error, TENON_INVALID, "chat message %u has unknown role %u", i, role);
        }
        if (role == TENON_CHAT_SYSTEM && i > 0) {
            return TENON_FAIL(error, TENON_INVALID,
                              "chat message %u is a system message; only the first may be", i);
        }
    }
    if (count == 0 || messages[count - 1]->role != TENON_CHAT_USER) {
        return TENON_FAIL(error, TENON_INVALID, "a chat must end with a message from the user");
    }
    return check_text_size(bytes, error);
}

tenon_status tenon_chat_tokenize(const tenon_chat *chat, const tenon_chat_message *const *messages,
                                 uint32_t message_count, int32_t **tokens, uint64_t *count,
                                 tenon_error *error) {
    tenon_status status = check_messages(messages, message_count, error);
    if (status != TENON_OK) {
        return status;
    }
    const chat_template *layout = &chat->layout;
    conversation talk = {layout->default_system.length > 0, layout->default_system,
                         layout->default_after_date, messages, message_count};
    if (messages[0]->role == TENON_CHAT_SYSTEM) {
        talk = (conversation){true, content_of(layout, messages[0]), span_of(""), messages + 1,
                              message_count - 1};
    }
    prompt out = {.layout = layout};
    encoder_start(&out.work, chat->tokenizer, error);
    if (layout->has_bos) {
        add_token(&out, chat->tokenizer->vocab.bos);
    }
    formats[layout->format].add(&out, &talk);
    encode_gathered(&out);
    free(out.text.items);
    return encoder_finish(&out.work, tokens, count);
}
