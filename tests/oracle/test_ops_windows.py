"""Convolution and pooling agree with PyTorch. Pairs are (height, width), as PyTorch has them."""

import numpy as np
import pytest
import torch
from graphs import ENUMS, FLOATS, assert_close, covers, noise, params
from torch.nn import functional

# An image's size, and a window's size, stride, padding and dilation.
GEOMETRIES = [
    ((7, 9), (3, 3), (1, 1), (1, 1), (1, 1)),
    ((11, 14), (2, 4), (2, 3), (0, 2), (3, 2)),
    ((6, 5), (1, 2), (4, 3), (0, 0), (1, 1)),  # strides that skip values
    ((4, 3), (3, 2), (1, 2), (3, 1), (2, 1)),  # windows with nothing but padding
    ((2, 600), (2, 5), (1, 2), (0, 3), (1, 3)),  # rows of several pieces
]
every_geometry = pytest.mark.parametrize("geometry", GEOMETRIES)
every_float = pytest.mark.parametrize("kind", FLOATS)
SUMS = 1e-12  # what the order of a sum in float64 may change


def window(geometry, **fields):
    names = ["kernel", "stride", "padding", "dilation"]
    return params("window", **{n: p[::-1] for n, p in zip(names, geometry[1:])}, **fields)


def exact(x):
    return torch.from_numpy(x.values)


def widths(geometry):
    return [pair[1] for pair in geometry]


def unfold(x, geometry):
    """[b, oh, ow, c * kh * kw]"""
    (height, _), size, stride, padding, dilation = geometry
    rows = (height + 2 * padding[0] - dilation[0] * (size[0] - 1) - 1) // stride[0] + 1
    return functional.unfold(x, size, dilation, padding, stride).mT.unflatten(1, (rows, -1))


@covers("im2col", "im2col_back")
@every_geometry
@every_float
def test_im2col_and_its_gradient(graphs, geometry, kind):
    x = noise((2, 30, *geometry[0]), kind)
    image = exact(x).requires_grad_()
    columns = unfold(image, geometry)
    got = graphs.build("im2col", x, window(geometry))
    assert got.type == kind
    assert_close(got, columns.detach(), roundings=0)

    grad = noise(columns.shape, kind, seed=1)
    columns.backward(exact(grad))
    got = graphs.op("im2col_back", grad, params=window(geometry), destination=x)
    assert_close(got, image.grad, absolute=SUMS)


@covers("conv_2d")
@every_geometry
@every_float
@pytest.mark.parametrize("groups", [1, 2, 6])
def test_convolutions(graphs, geometry, kind, groups):
    suffix = "_depthwise" if groups == 6 else ""
    shape = window(geometry, groups=0 if suffix else groups)
    x, kernel = (noise((2, 6, *geometry[0]), kind), noise((12, 6 // groups, *geometry[1]), kind, 1))
    wanted = functional.conv2d(exact(x), exact(kernel), None, *geometry[2:], groups)
    got = graphs.build(f"conv_2d{suffix}", kernel, x, shape)
    assert got.type == "f32"
    assert_close(got, wanted, absolute=SUMS)

    length, size, *steps = widths(geometry)
    x, kernel = noise((2, 6, length)), noise((12, 6 // groups, size), kind, 1)
    wanted = functional.conv1d(exact(x), exact(kernel), None, *steps, groups)
    assert_close(graphs.build(f"conv_1d{suffix}", kernel, x, shape), wanted, absolute=SUMS)


@covers("conv_transpose_2d")
@every_geometry
@every_float
def test_transposed_convolutions(graphs, geometry, kind):
    image, size, stride, padding, dilation = geometry
    x, kernel = noise((2, 3, *image), kind), noise((3, 4, *size), kind, 1)
    wanted = functional.conv_transpose2d(
        exact(x), exact(kernel), stride=stride, padding=padding, dilation=dilation
    )
    got = graphs.build("conv_transpose_2d", kernel, x, window(geometry))
    assert_close(got, wanted, absolute=SUMS)

    length, size, stride, padding, dilation = widths(geometry)
    x, kernel = noise((2, 3, length)), noise((3, 4, size), kind, 1)
    wanted = functional.conv_transpose1d(
        exact(x), exact(kernel), stride=stride, padding=padding, dilation=dilation
    )
    got = graphs.build("conv_transpose_1d", kernel, x, window(geometry))
    assert_close(got, wanted, absolute=SUMS)


@covers("max_pool", "mean_pool")
@every_geometry
@every_float
def test_pools(graphs, geometry, kind):
    """PyTorch limits a pool's padding and has no dilated mean, so these are padded and unfolded."""
    image, size, stride, (above, left), dilation = geometry
    x = noise((2, 3, *image), kind)
    padded = functional.pad(exact(x), (left, left, above, above), value=-np.inf)
    got = graphs.build("pool_2d", ENUMS["OP_MAX_POOL"], x, window(geometry))
    assert_close(got, functional.max_pool2d(padded, size, stride, 0, dilation), roundings=0)

    def sums(values):
        return unfold(values, geometry).unflatten(3, (3, -1)).sum(4).permute(0, 3, 1, 2)

    inside = sums(torch.ones_like(exact(x))).clamp(min=1)
    for flags, count in [(0, size[0] * size[1]), (ENUMS["WINDOW_SKIP_PADDING"], inside)]:
        got = graphs.build("pool_2d", ENUMS["OP_MEAN_POOL"], x, window(geometry, flags=flags))
        assert_close(got, sums(exact(x)) / count, absolute=SUMS)


@pytest.mark.parametrize("flags", [0, ENUMS["WINDOW_SKIP_PADDING"]])
def test_pools_of_signals(graphs, flags):
    x = noise((2, 3, 17))
    x.data[0, 1, 6] = np.nan
    shape = window([None, (4, 4), (3, 3), (2, 2), (1, 1)], flags=flags)
    wanted = functional.avg_pool1d(exact(x), 4, 3, 2, count_include_pad=not flags)
    assert_close(graphs.build("pool_1d", ENUMS["OP_MEAN_POOL"], x, shape), wanted, absolute=SUMS)
    shape.flags = 0
    wanted = functional.max_pool1d(exact(x), 4, 3, 2)
    assert_close(graphs.build("pool_1d", ENUMS["OP_MAX_POOL"], x, shape), wanted, roundings=0)


@every_float
def test_views(graphs, kind):
    """Inputs whose dimensions are reversed, and whose rows start at an odd offset."""
    geometry = GEOMETRIES[1]
    (height, width), size, stride, padding, dilation = geometry
    x, kernel = (noise((width + 1, height, 3, 2), kind), noise((*size[::-1], 3, 3), kind, 1))
    image, weights = (exact(x).permute(3, 2, 1, 0)[..., 1:], exact(kernel).permute(3, 2, 1, 0))
    with graphs.graph() as g:
        x = g.build("slice", g.build("permute", x, 3, 2, 1, 0), 0, 1, width)
        kernel = g.build("permute", kernel, 3, 2, 1, 0)
        got = g.run(
            g.build("im2col", x, window(geometry)),
            g.build("conv_2d", kernel, x, window(geometry)),
            g.build("conv_transpose_2d", kernel, x, window(geometry)),
            g.op("max_pool", x, params=window(geometry)),
        )
    wanted = [
        unfold(image, geometry),
        functional.conv2d(image, weights, None, stride, padding, dilation),
        functional.conv_transpose2d(image, weights, None, stride, padding, dilation=dilation),
        functional.max_pool2d(image, size, stride, padding, dilation),
    ]
    for result, values in zip(got, wanted, strict=True):
        assert_close(result, values, absolute=SUMS)


@pytest.mark.parametrize(
    ("image", "columns", "convolved"),
    [
        ((0, 2, 4, 4), (0, 4, 4, 18), (0, 2, 4, 4)),
        ((1, 0, 4, 4), (1, 4, 4, 0), (1, 2, 4, 4)),
        ((1, 2, 0, 4), (1, 0, 4, 18), (1, 2, 0, 4)),
        ((1, 2, 4, 0), (1, 4, 0, 18), (1, 2, 4, 0)),
    ],
)
def test_empty_images(graphs, image, columns, convolved):
    x, shape = noise(image), window(GEOMETRIES[0])
    assert graphs.build("im2col", x, shape).shape == columns
    assert graphs.op("im2col_back", noise(columns), params=shape, destination=x).shape == image
    for op in ["max_pool", "mean_pool"]:
        assert graphs.op(op, x, params=shape).shape == image
    for op, channels in [("conv_2d", (2, image[1])), ("conv_transpose_2d", (image[1], 2))]:
        assert_close(graphs.build(op, noise((*channels, 3, 3)), x, shape), np.zeros(convolved))
    assert graphs.build("conv_2d_depthwise", noise((image[1], 1, 3, 3)), x, shape).shape == image
