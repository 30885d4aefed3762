/* Sorts the (slot, token) pairs of a matmul_id into tiles of one expert each, in one workgroup.
 * A row of `routes` is a tile: its expert and then its pairs, with NONE wherever there is none.
 * Skipped pairs have tiles of their own, whose expert is SKIPPED. */
#version 460
#include "common.glsl"
#include "failure.glsl"

layout(constant_id = 1) const uint MOST_EXPERTS = 1;

PARAMETERS {
    operand routes, ids;
    SCALARS uint experts;
    bool skips;
};

layout(buffer_reference, buffer_reference_align = 4) coherent buffer table_at { uint at[]; };

shared uint places[MOST_EXPERTS + 1]; /* first counts, and then the next free place of each */

uint expert_of(uint pair) {
    return load_index(ids, uvec4(pair % ids.shape.x, pair / ids.shape.x, 0, 0), experts, skips);
}

void main() {
    table_at table = table_at(routes.address);
    uint pairs = ids.shape.x * ids.shape.y, width = routes.shape.x - 1;
    for (uint i = THREAD; i < routes.shape.x * routes.shape.y; i += THREADS) {
        table.at[i] = NONE;
    }
    for (uint expert = THREAD; expert <= experts; expert += THREADS) {
        places[expert] = 0;
    }
    memoryBarrierBuffer();
    barrier();
    for (uint pair = THREAD; pair < pairs; pair += THREADS) {
        uint expert = expert_of(pair);
        if (expert != NONE) {
            atomicAdd(places[min(expert, experts)], 1);
        }
    }
    barrier();
    for (uint expert = 0, tile = 0; THREAD == 0 && expert <= experts; expert++) {
        uint tiles = pieces(places[expert], width);
        places[expert] = tile * width;
        tile += tiles;
    }
    barrier();
    for (uint pair = THREAD; pair < pairs; pair += THREADS) {
        uint expert = expert_of(pair);
        if (expert != NONE) {
            uint place = atomicAdd(places[min(expert, experts)], 1), start = place / width * routes.shape.x;
            table.at[start + 1 + place % width] = pair;
            if (place % width == 0) {
                table.at[start] = expert;
            }
        }
    }
}
