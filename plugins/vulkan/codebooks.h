/* The formats' tables, as shaders/formats/codebooks.glsl reads them. */
#ifndef VULKAN_CODEBOOKS_H
#define VULKAN_CODEBOOKS_H

#include "device.h"

typedef struct codebook_tables {
    uint64_t iq2_xxs[256], iq2_xs[512], iq2_s[1024], iq1[2048];
    uint32_t iq3_xxs[256], iq3_s[512], iq4_pairs[256], fp4_pairs[256];
} codebook_tables;

tenon_status codebooks_upload(vulkan_device *device, tenon_error *error);

#endif
