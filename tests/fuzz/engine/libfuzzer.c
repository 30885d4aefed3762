/* The engine of scripts/fuzz. If they are set, it saves the seeds in the folder $FUZZ_SEEDS, and
 * stops after $FUZZ_SECONDS of CPU time. */
#include "libfuzzer.h"

#include "fuzz/support/parts.h"
#include "json_mutator.h"

#include <limits.h>
#include <signal.h>
#include <time.h>

static bytes seeds[2048];
static size_t seed_count;

/* The latest inputs that were accepted. Static, since libFuzzer would take an allocation that
 * outlives an input for a leak. */
static struct {
    char data[1 << 13];
    size_t size;
} accepted[64];
static size_t accepted_count;

tenon_context *fuzz_context(void) {
    static tenon_context *context;
    const tenon_linked_plugin reference = {sizeof reference, "reference", tenon_plugin_entry};
    const tenon_linked_plugin *plugins[] = {&reference};
    tenon_context_config config = {sizeof config, .threads = 1, .backend = "reference",
                                   .plugins = plugins, .plugin_count = 1};
    REQUIRE(context || succeeded(tenon_context_create(&config, &context, &fuzz_error)));
    return context;
}

void fuzz_add_seed(bytes input) {
    char *copy = malloc(input.size);
    REQUIRE(copy && seed_count < COUNT(seeds));
    seeds[seed_count++] = (bytes){memcpy(copy, input.data, input.size), input.size};
    bytes rest = input;
    for (bytes part; (part = next_part(&rest)).data;) {
        json_mutator_learn(part);
    }
    const char *folder = getenv("FUZZ_SEEDS");
    if (folder) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/seed-%zu", folder, seed_count);
        FILE *file = fopen(path, "wb");
        REQUIRE(file && fwrite(input.data, 1, input.size, file) == input.size && !fclose(file));
    }
}

/* libFuzzer's own limit is on the wall clock, which says little on a busy machine. It takes SIGUSR1
 * as a request to end well. */
static void stop_after(time_t cpu_seconds) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    timer_t timer;
    REQUIRE(timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = cpu_seconds}, NULL) ==
            0);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    fuzz_make_seeds();
    const char *seconds = getenv("FUZZ_SECONDS");
    if (seconds) {
        stop_after(strtol(seconds, NULL, 10));
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (fuzz_run((bytes){(const char *)data, size}) && size <= sizeof accepted->data) {
        size_t slot = accepted_count++ % COUNT(accepted);
        memcpy(accepted[slot].data, data, size);
        accepted[slot].size = size;
    }
    return 0;
}

static bytes random_sound_input(void) {
    size_t slot = random() % COUNT(accepted);
    return random() % 2 && slot < accepted_count ? (bytes){accepted[slot].data, accepted[slot].size}
                                                 : seeds[random() % seed_count];
}

static bytes random_part(bytes input) {
    bytes chosen = {0};
    long count = 0;
    for (bytes part; (part = next_part(&input)).data;) {
        chosen = random() % ++count == 0 ? part : chosen;
    }
    return chosen;
}

/* Mostly changes one part and keeps the marks, and mostly keeps JSON well formed. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    srandom(seed);
    /* Most of a corpus is inputs that are refused, and their mutants are refused too. */
    bytes fresh = random_sound_input();
    if (random() % 3 == 0 && fresh.size <= room) {
        size = fresh.size;
        memcpy(data, fresh.data, size);
    }
    bytes part = random_part((bytes){(const char *)data, size});
    if (!part.data || size >= room || random() % 16 == 0) {
        return LLVMFuzzerMutate(data, size, room);
    }
    uint8_t *start = data + (part.data - (const char *)data);
    size_t after = data + size - start - part.size;
    size_t part_room = room - size + part.size;
    memmove(start + part_room, start + part.size, after);
    size_t length = random() % 8 ? json_mutate((char *)start, part.size, part_room) : 0;
    length = length ? length : LLVMFuzzerMutate(start, part.size, part_room);
    memmove(start + length, start + part_room, after);
    return size - part.size + length;
}
