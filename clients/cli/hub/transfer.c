#include "hub.h"
#include "support/failure.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_FRUITLESS_TRIES = 3, MOST_REDIRECTS = 10, LONGEST_TOKEN = 1024 };

typedef struct transfer {
    CURL *curl;
    CURLU *address;
    FILE *file;
    uint64_t start, done, most;
    const char *label;
    int write_fault; /* an errno */
} transfer;

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

void hub_home(char path[PATH_MAX], const char *name) {
    const char *own = setting("HF_HOME"), *caches = setting("XDG_CACHE_HOME"),
               *home = setting("HOME");
    snprintf(path, PATH_MAX, "%s%s/%s",
             own      ? own
             : caches ? caches
             : home   ? home
                      : ".",
             own      ? ""
             : caches ? "/huggingface"
                      : "/.cache/huggingface",
             name);
}

/* $HF_TOKEN, or else what `hf auth login` has saved. Empty if there is none. */
static void find_token(char token[LONGEST_TOKEN]) {
    char path[PATH_MAX];
    hub_home(path, "token");
    FILE *file = setting("HF_TOKEN") ? NULL : fopen(path, "re");
    *token = '\0';
    if (file ? fscanf(file, "%1023s", token) != 1
             : !setting("HF_TOKEN") || sscanf(setting("HF_TOKEN"), "%1023s", token) != 1) {
        *token = '\0';
    }
    if (file) {
        fclose(file);
    }
}

static size_t receive(char *data, size_t size, size_t count, void *user) {
    transfer *t = user;
    size_t bytes = size * count;
    if (bytes > t->most - t->done) {
        t->write_fault = EFBIG;
    } else if (fwrite(data, 1, bytes, t->file) != bytes) {
        t->write_fault = errno;
    }
    t->done += bytes;
    if (t->label) {
        cli_progress(t->label, t->done, t->most);
    }
    return t->write_fault ? 0 : bytes;
}

static bool set_address(CURLU *address, const char *route) {
    const char *endpoint =
        setting("HF_ENDPOINT") ? setting("HF_ENDPOINT") : "https://huggingface.co";
    char *base = NULL, *path = NULL;
    bool is_set =
        !curl_url_set(address, CURLUPART_URL, endpoint, 0) &&
        !curl_url_get(address, CURLUPART_PATH, &base, CURLU_URLDECODE) &&
        asprintf(&path, "%s%s%s", base, base[strlen(base) - 1] == '/' ? "" : "/", route) > 0 &&
        !curl_url_set(address, CURLUPART_PATH, path, CURLU_URLENCODE);
    curl_free(base);
    free(path);
    return is_set;
}

/* libcurl sends a bearer token to no other host, port or scheme that it is redirected to. */
static void configure(transfer *t) {
    char token[LONGEST_TOKEN];
    find_token(token);
    curl_easy_setopt(t->curl, CURLOPT_CURLU, t->address);
    curl_easy_setopt(t->curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(t->curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(t->curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl_easy_setopt(t->curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(t->curl, CURLOPT_CONNECTTIMEOUT, 15L);
    curl_easy_setopt(t->curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(t->curl, CURLOPT_LOW_SPEED_TIME, 120L);
    curl_easy_setopt(t->curl, CURLOPT_USERAGENT, "tenon/" PACKAGE_VERSION);
    curl_easy_setopt(t->curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(t->curl, CURLOPT_WRITEDATA, t);
    if (*token) {
        curl_easy_setopt(t->curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(t->curl, CURLOPT_XOAUTH2_BEARER, token);
    }
}

static tenon_status explain(const transfer *t, const char *route, CURLcode result, long answer,
                            tenon_error *error) {
    if (t->write_fault == EFBIG && t->done > t->most) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is longer than the %llu bytes expected", route,
                          (unsigned long long)t->most);
    }
    if (t->write_fault) {
        errno = t->write_fault;
        return fail_system(error, "save", route);
    }
    if (result != CURLE_HTTP_RETURNED_ERROR) {
        return TENON_FAIL(error, TENON_IO_FAILED, "cannot fetch %s: %s", route,
                          curl_easy_strerror(result));
    }
    bool needs_token = answer == 401 || answer == 403;
    return TENON_FAIL(
        error, needs_token || answer == 404 ? TENON_NOT_FOUND : TENON_IO_FAILED,
        "cannot fetch %s: the server answered %ld%s", route, answer,
        needs_token ? "; check the name, and for a private or gated model set HF_TOKEN" : "");
}

/* Asking again would get the same answer. */
static bool is_refusal(long answer) {
    return answer >= 400 && answer < 500 && answer != 429;
}

/* Only a file is resumed, and it starts again if the server knows no ranges. */
static tenon_status persist(transfer *t, const char *route, tenon_error *error) {
    uint64_t furthest = 0;
    bool resumes = t->label != NULL;
    for (unsigned fruitless = 0;; sleep(fruitless)) {
        if (fflush(t->file) || (!resumes && ftruncate(fileno(t->file), 0)) ||
            fseeko(t->file, 0, SEEK_END)) {
            return fail_system(error, "save", route);
        }
        t->done = t->start = (uint64_t)ftello(t->file);
        if (t->label && t->done >= t->most) {
            return TENON_OK;
        }
        curl_easy_setopt(t->curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)t->start);
        CURLcode result = curl_easy_perform(t->curl);
        long answer = 0;
        curl_easy_getinfo(t->curl, CURLINFO_RESPONSE_CODE, &answer);
        if (result == CURLE_OK && (!t->label || t->done == t->most)) {
            return fflush(t->file) ? fail_system(error, "save", route) : TENON_OK;
        }
        if (result == CURLE_RANGE_ERROR && resumes) {
            resumes = false;
            continue;
        }
        furthest = t->start > furthest ? t->start : furthest;
        fruitless = t->done > furthest ? 0 : fruitless + 1;
        furthest = t->done > furthest ? t->done : furthest;
        bool is_final = t->write_fault || is_refusal(answer) || (!t->label && answer == 0);
        if (is_final || fruitless == MOST_FRUITLESS_TRIES) {
            return explain(t, route, result ? result : CURLE_PARTIAL_FILE, answer, error);
        }
    }
}

/* End it even after a failure. */
static tenon_status begin(transfer *t, const char *route, tenon_error *error) {
    t->curl = curl_easy_init();
    t->address = curl_url();
    if (!t->curl || !t->address) {
        return fail_memory(error, route);
    }
    if (!set_address(t->address, route)) {
        return TENON_FAIL(error, TENON_INVALID, "HF_ENDPOINT is not an address");
    }
    configure(t);
    return TENON_OK;
}

static tenon_status end(transfer *t, tenon_status status) {
    cli_progress_end();
    curl_easy_cleanup(t->curl);
    curl_url_cleanup(t->address);
    return status;
}

tenon_status hub_transfer(const char *route, FILE *file, uint64_t most, const char *label,
                          tenon_error *error) {
    transfer t = {.file = file, .most = most, .label = label};
    tenon_status status = begin(&t, route, error);
    return end(&t, status ? status : persist(&t, route, error));
}

/* A file that is stored elsewhere is described by the redirect to it, which may not be the first.
 * Empty if no reply says. */
static const char *header_of(CURL *curl, const char *linked, const char *own) {
    struct curl_header *found;
    for (int reply = 0; reply <= MOST_REDIRECTS; reply++) {
        if (curl_easy_header(curl, linked, 0, CURLH_HEADER, reply, &found) == CURLHE_OK) {
            return found->value;
        }
    }
    return curl_easy_header(curl, own, 0, CURLH_HEADER, -1, &found) ? "" : found->value;
}

static tenon_status ask(transfer *t, const char *route, hub_file_facts *facts, tenon_error *error) {
    curl_easy_setopt(t->curl, CURLOPT_NOBODY, 1L);
    CURLcode result;
    for (unsigned tries = 1; (result = curl_easy_perform(t->curl)) != CURLE_OK &&
                             !*header_of(t->curl, "X-Linked-Size", "X-Linked-Size");
         sleep(tries++)) {
        long answer = 0;
        curl_easy_getinfo(t->curl, CURLINFO_RESPONSE_CODE, &answer);
        if (is_refusal(answer) || tries == MOST_FRUITLESS_TRIES) {
            return explain(t, route, result, answer, error);
        }
    }
    *facts = (hub_file_facts){.size = -1};
    cli_parse_integer(header_of(t->curl, "X-Linked-Size", "Content-Length"), 0, INT64_MAX,
                      &facts->size);
    const char *tag = header_of(t->curl, "X-Linked-ETag", "ETag");
    tag += strspn(tag, "W/\"");
    snprintf(facts->hash, sizeof facts->hash, "%.*s", (int)strcspn(tag, "\""), tag);
    return TENON_OK;
}

tenon_status hub_ask_about(const char *route, hub_file_facts *facts, tenon_error *error) {
    transfer t = {0};
    tenon_status status = begin(&t, route, error);
    return end(&t, status ? status : ask(&t, route, facts, error));
}
