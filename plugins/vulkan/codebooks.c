#include "codebooks.h"

#include "formats/codebooks.h"
#include "queue.h"

static void pair_levels(uint32_t pairs[256], const int8_t levels[16]) {
    for (int byte = 0; byte < 256; byte++) {
        pairs[byte] = (uint8_t)levels[byte & 15] | (uint32_t)(uint8_t)levels[byte >> 4] << 16;
    }
}

tenon_status codebooks_upload(vulkan_device *device, tenon_error *error) {
    codebook_tables tables;
    memcpy(tables.iq2_xxs, iq2_xxs_codebook, sizeof tables.iq2_xxs);
    memcpy(tables.iq2_xs, iq2_xs_codebook, sizeof tables.iq2_xs);
    memcpy(tables.iq2_s, iq2_s_codebook, sizeof tables.iq2_s);
    memcpy(tables.iq1, iq1_codebook, sizeof tables.iq1);
    memcpy(tables.iq3_xxs, iq3_xxs_codebook, sizeof tables.iq3_xxs);
    memcpy(tables.iq3_s, iq3_s_codebook, sizeof tables.iq3_s);
    pair_levels(tables.iq4_pairs, iq4_values);
    pair_levels(tables.fp4_pairs, fp4_values);
    queue_slot *slot;
    TRY(queue_begin(device->own_queue, &slot, error));
    vkCmdUpdateBuffer(slot->commands, device->codebooks.handle, 0, sizeof tables, &tables);
    return queue_end(device->own_queue, slot, error);
}
