#include "formats/codebooks.h"

const uint64_t iq2_xxs_codebook[256] = {
#include "formats/codebooks/iq2_xxs.inc"
};

const uint64_t iq2_xs_codebook[512] = {
#include "formats/codebooks/iq2_xs.inc"
};

const uint64_t iq2_s_codebook[1024] = {
#include "formats/codebooks/iq2_s.inc"
};

const uint64_t iq1_codebook[2048] = {
#include "formats/codebooks/iq1.inc"
};

const uint32_t iq3_xxs_codebook[256] = {
#include "formats/codebooks/iq3_xxs.inc"
};

const uint32_t iq3_s_codebook[512] = {
#include "formats/codebooks/iq3_s.inc"
};

const int8_t iq4_values[16] = {
#include "formats/codebooks/iq4.inc"
};

const int8_t fp4_values[16] = {
#include "formats/codebooks/fp4.inc"
};
