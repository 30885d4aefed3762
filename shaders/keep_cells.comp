/* The second step of sparse_mask: a thread copies one cell of the mask. Those that name one cell
 * write the same value. */
#version 460
#include "common.glsl"
#include "floats.glsl"

PARAMETERS {
    operand result, mask, picks, scores, members, extra;
    SCALARS uint pick_cells; /* these are the counts of cell_list in gpu/nodes.h */
    uint row_cells;
};

uint load_word(operand x, uvec4 at) {
    return words_at(address_of(x, at)).at[0];
}

bool is_ignored(uint pick, uvec3 row) {
    if (pick >= scores.shape.x) {
        return is_present(scores);
    }
    float score = load(scores, uvec4(pick, row));
    return is_nan(score) || is_minus_infinity(score);
}

/* The cell that is number at.x among those that a row names, or one that is out of range. */
uint named_cell(uvec4 at) {
    uint picked_cells = picks.shape.x * pick_cells;
    if (at.x >= picked_cells) {
        return load_word(extra, uvec4(at.x - picked_cells, at.yzw));
    }
    uint pick = load_word(picks, uvec4(at.x / pick_cells, at.yzw));
    if (is_ignored(pick, at.yzw)) {
        return NONE;
    }
    if (!is_present(members)) {
        return pick;
    }
    return pick < members.shape.y ? load_word(members, uvec4(at.x % pick_cells, pick, 0, 0)) : NONE;
}

void main() {
    uvec4 at;
    if (!find_own_values(uvec4(row_cells, result.shape.yzw), 1, at)) {
        return;
    }
    at.x = named_cell(at);
    if (at.x < result.shape.x) {
        store(result, at, load(mask, at % mask.shape));
    }
}
