/* The taps of a window over an image. */
PARAMETERS {
    operand result, image, filters;
    SCALARS uvec2 window;
    uvec2 stride, dilation, padding;
    uint channel_groups;
    bool skips_padding;
};

/* False outside the image, where the value is 0. */
bool load_tap(uvec2 pixel, uvec2 tap, uint channel, uint batch, out float value) {
    uvec2 at = pixel * stride + tap * dilation - padding; /* it wraps to far outside */
    bool is_inside = all(lessThan(at, image.shape.xy));
    value = 0;
    if (is_inside) {
        value = load(image, uvec4(at, channel, batch));
    }
    return is_inside;
}
