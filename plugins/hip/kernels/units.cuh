/* AMD's answers for cuda/kernels/squares.cuh. CDNA has MFMA, on waves of 64. RDNA has WMMA from
 * gfx11 on, whose lanes each give a whole line on gfx11 and half of one on gfx12. The other cards
 * have dot products. */
#pragma once

#include "cuda/kernels/common.cuh"

FACT bool has_mfma() {
    return architecture() >= 0x908 && architecture() < 0x1000;
}

FACT bool has_unit_for(u32) {
    return has_mfma() || architecture() >= 0x1100;
}

FACT u32 team_lanes() {
    return has_mfma() ? 64 : WARP;
}

/* A matrix instruction takes no notice of which lanes are active. */
DEVICE u32 team_start() {
    u32 start = threadIdx.x / team_lanes() * team_lanes();
    return team_lanes() == wave_lanes() ? v_readfirstlane(start) : start;
}

DEVICE void sync_team() {
    team_lanes() == WARP ? __syncwarp() : sync_wave();
}

FACT u32 depth_sharers() {
    return has_mfma() ? 4 : architecture() >= 0x1200 ? 2 : 1;
}

FACT bool lanes_have_one_column() {
    return has_unit_for(TENON_TYPE_F16);
}

FACT bool interleaves_rows() {
    return architecture() >> 8 == 0x11;
}

DEVICE u32 line_of_lane(bool) {
    return lane() % 16;
}

/* Where an instruction takes only `words` of a lane's operands, the next ones. Any order of the
 * depth serves, so long as rows and columns have the same. */
DEVICE uint4 later_words(const uint4 quads[2], u32 words) {
    return words == 4   ? quads[1]
           : words == 2 ? uint4{quads->z, quads->w, 0, 0}
                        : uint4{quads->y, 0, 0, 0};
}

template <u32 TYPE, class Sum>
DEVICE void add_on_unit(Sum c[8], const uint4 a[2], const uint4 b[2], u32 depth) {
    auto by_quads = [&](auto instruction) {
        uint4 later_a = later_words(a, 4 / depth_sharers()),
              later_b = later_words(b, 4 / depth_sharers());
        instruction(c, a, b);
        if (depth == 2) {
            instruction(c, &later_a, &later_b);
        }
    };
    if constexpr (TYPE == TENON_TYPE_I8) {
        IF_CARD(architecture() >= 0x1200) {
            by_quads(wmma_gfx12_i8);
        }
        else IF_CARD(architecture() >= 0x1100) {
            by_quads(wmma_gfx11_i8);
        }
        else IF_CARD(has_mfma() && architecture() >= 0x940) {
            mfma_32_i8(c, a, b);
        }
        else IF_CARD(has_mfma()) {
            by_quads(mfma_16_i8);
        }
    } else {
        constexpr bool IS_F16 = TYPE == TENON_TYPE_F16;
        IF_CARD(architecture() >= 0x1200) {
            (IS_F16 ? wmma_gfx12_f16 : wmma_gfx12_bf16)(c, a, b);
        }
        else IF_CARD(architecture() >= 0x1100) {
            (IS_F16 ? wmma_gfx11_f16 : wmma_gfx11_bf16)(c, a, b);
        }
        else IF_CARD(has_mfma() && IS_F16) {
            mfma_16_f16(c, a, b);
        }
        else IF_CARD(architecture() == 0x908) {
            by_quads(mfma_8_bf16);
        }
        else IF_CARD(has_mfma()) {
            mfma_16_bf16(c, a, b);
        }
    }
}

template <u32 TYPE, class Sum> DEVICE Sum add_words(u32 a, u32 b, Sum sum) {
    if constexpr (TYPE == TENON_TYPE_I8) {
        return __dp4a((int)a, (int)b, sum);
    } else {
        return v_dot2_f16(a, b, sum);
    }
}
