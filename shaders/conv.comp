/* Convolution as a matmul whose rows are pixels, gathered as they are needed, and whose columns are
 * the filters of one group. */
#version 460
#include "common.glsl"
#include "float_tile.glsl"
#include "floats.glsl"
#include "windows.glsl"

uvec2 pixel_at(uint number) {
    return uvec2(number % result.shape.x, number / result.shape.x);
}

void main() {
    uint pixels = result.shape.x * result.shape.y, group_filters = result.shape.z / channel_groups;
    uvec4 tile = index_of(WORKGROUP, uvec4(pieces(pixels, SIDE), pieces(group_filters, SIDE), channel_groups, result.shape.w));
    uvec2 own_pixel = pixel_at(tile.x * SIDE + THREAD % SIDE);
    uint own_filter = tile.z * group_filters + min(tile.y * SIDE + THREAD % SIDE, group_filters - 1);
    uint channels = filters.shape.z;
    clear_sums();
    for (uvec3 tap = uvec3(0); tap.z < channels && window.x * window.y != 0;) {
        for (uint quad = 0; quad < 8; quad++) {
            vec4 values = vec4(0);
            [[unroll]] for (uint i = 0; i < 4; i++) {
                if (tap.z < channels && THREAD < SIDE) {
                    load_tap(own_pixel, tap.xy, tile.z * channels + tap.z, tile.w, values[i]);
                } else if (tap.z < channels) {
                    values[i] = load(filters, uvec4(tap, own_filter));
                }
                tap = tap.x + 1 < window.x ? tap + uvec3(1, 0, 0) : tap.y + 1 < window.y ? uvec3(0, tap.y + 1, tap.z) : uvec3(0, 0, tap.z + 1);
            }
            staged[quad][THREAD] = values;
        }
        add_staged();
    }
    [[dont_unroll]] for (uint i = 0; i < OWN_COLUMNS * OWN_ROWS; i++) {
        uint pixel = tile.x * SIDE + row_place(i % OWN_ROWS), channel = tile.y * SIDE + column_place(i / OWN_ROWS);
        if (pixel < pixels && channel < group_filters) {
            store(result, uvec4(pixel_at(pixel), tile.z * group_filters + channel, tile.w), own_sum(i % OWN_ROWS, i / OWN_ROWS));
        }
    }
}
