/* im2col, convolution and the pools. */
#include "float_tile.cuh"
#include "functions.cuh"

/* `pixel` is an output's x and y, with a channel and a batch of the image. False outside the
 * image, where the value is 0. */
DEVICE bool load_tap(const window_parameters &p, Index pixel, u32 tap_x, u32 tap_y, float &value) {
    /* A negative place wraps to far outside. */
    pixel.x = pixel.x * p.stride[0] + tap_x * p.dilation[0] - p.padding[0];
    pixel.y = pixel.y * p.stride[1] + tap_y * p.dilation[1] - p.padding[1];
    bool is_inside = pixel.x < p.image.shape[0] && pixel.y < p.image.shape[1];
    value = is_inside ? load_value(p.image, pixel) : 0;
    return is_inside;
}

DEVICE float over_window(const window_parameters &p, Index at) {
    bool convolves = p.op == TENON_OP_CONV_2D;
    u32 channels = convolves ? p.filters.shape[2] : 1, peak = rank_of(-INFINITY), count = 0;
    u32 first = convolves ? at.z / (p.result.shape[2] / p.groups) * channels : at.z;
    float sum = 0, value;
    ROLLED for (u32 z = 0; z < channels; z++) {
        ROLLED for (u32 y = 0; y < p.window[1]; y++) {
            ROLLED for (u32 x = 0; x < p.window[0]; x++) {
                if (load_tap(p, {at.x, at.y, first + z, at.w}, x, y, value)) {
                    sum += convolves ? value * load_value(p.filters, {x, y, z, at.z}) : value;
                    peak = max(peak, rank_of(value));
                    count++;
                }
            }
        }
    }
    float taps = p.skips_padding ? (float)max(count, 1u) : (float)p.window[0] * (float)p.window[1];
    return p.op == TENON_OP_MAX_POOL ? from_rank(peak) : convolves ? sum : sum / taps;
}

/* A thread has one result. */
KERNEL(windows, window_parameters, THREADS, 1) {
    Index at;
    if (!find_own_values(p.result, 1, at)) {
        return;
    }
    float value;
    if (p.op == TENON_OP_IM2COL) {
        Index tap = index_of(at.x, p.window[0], p.window[1], p.image.shape[2]);
        load_tap(p, {at.y, at.z, tap.z, at.w}, tap.x, tap.y, value);
    } else {
        value = over_window(p, at);
    }
    store_value(p.result, at, value);
}

/* A matmul whose rows are pixels, gathered as they are needed, and whose columns are the filters of
 * one group. */
KERNEL(convolve, window_parameters, THREADS, 2) {
    u32 width = p.result.shape[0], pixels = width * p.result.shape[1];
    u32 filters = p.result.shape[2] / p.groups, channels = p.filters.shape[2];
    Index tile = index_of(blockIdx.x, pieces(pixels, FLOAT_TILE_ROWS),
                          pieces(filters, FLOAT_TILE_COLUMNS), p.groups);
    u32 first_pixel = tile.x * FLOAT_TILE_ROWS, first_filter = tile.y * FLOAT_TILE_COLUMNS;
    auto load_taps = [&](u32 first, float to[4], auto load_one) {
        u32 row = first / p.window[0];
        Index tap = {first % p.window[0], row % p.window[1], row / p.window[1], 0};
        UNROLLED for (int i = 0; i < 4; i++) {
            to[i] = tap.z < channels ? load_one(tap) : 0;
            tap.x = tap.x + 1 < p.window[0] ? tap.x + 1 : 0;
            tap.y = tap.x ? tap.y : tap.y + 1 < p.window[1] ? tap.y + 1 : 0;
            tap.z += !tap.x && !tap.y;
        }
    };
    multiply_float_tile(
        p.window[0] * p.window[1] * channels,
        [&](u32 which, u32 first, float to[4]) {
            u32 pixel = first_pixel + loaded_place() + 64 * which;
            load_taps(first, to, [&](Index tap) {
                float value;
                load_tap(p, {pixel % width, pixel / width, tile.z * channels + tap.z, tile.w},
                         tap.x, tap.y, value);
                return value;
            });
        },
        [&](u32 first, float to[4]) {
            u32 filter = tile.z * filters + min(first_filter + loaded_place(), filters - 1);
            load_taps(first, to, [&](Index tap) {
                return load_value(p.filters, {tap.x, tap.y, tap.z, filter});
            });
        },
        [&](u32 column) {
            return [&, filter = first_filter + column](u32 row, float value) {
                u32 pixel = first_pixel + row;
                if (pixel < pixels && filter < filters) {
                    store_value(p.result,
                                {pixel % width, pixel / width, tile.z * filters + filter, tile.w},
                                value);
                }
            };
        });
}

/* A thread has a channel. It has read each earlier input before it replaces that. */
KERNEL(slide, slide_parameters, THREADS, 1) {
    Index at;
    if (!find_own_values(p.result, 1, at)) {
        return;
    }
    u32 earlier = p.kept.shape[0], cell = load_index(p.step, p.cell, {}, p.cache.shape[1], false);
    float sum = is_present(p.bias) ? load_value(p.bias, at) : 0,
          newest = load<float>(address_of(p.input, at));
    for (u32 tap = 0; cell != NONE && tap <= earlier; tap++) {
        float x = tap < earlier
                      ? load<float>(address_of(p.cache, {at.y * earlier + tap, cell, 0, 0}))
                      : newest;
        sum = fmaf(load_value(p.filters, {tap, at.y, 0, 0}), x, sum);
        store(address_of(p.window, {tap, at.y, 0, 0}), x);
        if (tap > 0) {
            store(address_of(p.kept, {tap - 1, at.y, 0, 0}), x);
        }
    }
    store_value(p.result, at, p.has_silu ? activated(TENON_OP_SILU, sum) : sum);
}
