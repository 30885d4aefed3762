/* Where the kernels that move rows find them. Their threads cover moved_shape(). */
#include "failure.glsl"

PARAMETERS {
    operand result, source, indices;
    SCALARS uint op;
    float fill_value, fill_step;
    bool skips;
};

uvec4 moved_shape() {
    return op == SET_ROWS ? source.shape : result.shape;
}

/* False if the row's index is out of range. The row of `from` may be SKIPPED. */
bool find_ends(uvec4 at, out uvec4 from, out uvec4 to) {
    from = to = at;
    if (op == GET_ROWS || op == SET_ROWS) {
        uint limit = op == GET_ROWS ? source.shape.y : result.shape.y;
        uint row = load_index(indices, uvec4(at.y, at.zw % indices.shape.yz, 0), limit, skips);
        from.y = op == GET_ROWS ? row : at.y;
        to.y = op == SET_ROWS ? row : at.y;
        return row != NONE;
    }
    if (op == REPEAT) {
        from %= source.shape;
    }
    return true;
}
