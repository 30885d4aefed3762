#include "fakes.h"

#include "host/fake.h"

static struct fake card, soft, chip, plain;
static struct fake *const fakes[MAX_FAKES] = {&card, &soft, &chip, &plain};

void fakes_link(tenon_context_config *config, uint8_t variety) {
    static tenon_linked_plugin linked[MAX_FAKES];
    static const tenon_linked_plugin *list[MAX_FAKES];
    card = (struct fake){"card",
                         TENON_ROLE_ACCELERATOR,
                         .device_count = 2,
                         .traits = {.memory_bytes = FAKE_CARD_BYTES,
                                    .largest_buffer = variety & 1 ? FAKE_CARD_BYTES / 8 : 0,
                                    .link_bytes_per_second = 1000000000,
                                    .switch_nanoseconds = variety},
                         .true_memory_bytes = FAKE_CARD_BYTES / (variety & 2 ? 16 : 1),
                         .option_key = "speed",
                         .bid = {.nanoseconds = 10, .workspace_bytes = variety & 4 ? 512 : 0},
                         .takes_segments = variety & 8,
                         .spoiling_op = variety & 16 ? TENON_OP_MATMUL : 0};
    soft = (struct fake){"soft", TENON_ROLE_ACCELERATOR, .emulated_devices = 1};
    chip = (struct fake){"chip", TENON_ROLE_CPU, .option_key = "isa", .bid.nanoseconds = 9000};
    plain = (struct fake){"plain", TENON_ROLE_REFERENCE, .bid.nanoseconds = 1000000};
    for (uint32_t op = 0; op < TENON_OP_LIMIT; op++) {
        card.refuses[op] = op * variety % 3 == 1;
        chip.refuses[op] = op * variety % 5 == 1;
    }
    for (uint32_t i = 0; i < MAX_FAKES; i++) {
        linked[i] = fake_link(fakes[i], i);
        list[i] = &linked[i];
    }
    config->plugins = list;
    config->plugin_count = MAX_FAKES;
}

void fakes_close(tenon_context *context) {
    tenon_context_destroy(context);
    for (uint32_t i = 0; i < MAX_FAKES; i++) {
        REQUIRE(fakes[i]->held == 0);
    }
}
