"""The ops and builders that move values, against NumPy, PyTorch and gguf."""

import itertools

import numpy as np
import pytest
import torch
from graphs import FLOATS, QUANTIZED, TenonError, covers, noise, random_blocks, stored
from numpy.testing import assert_array_equal

INTEGERS = ["i8", "i16", "i32", "i64"]
ENCODED = ["q4_0", "q4_1", "q5_0", "q5_1", "q8_0"]
TORCH_FLOATS = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
floats = pytest.mark.parametrize("kind", FLOATS)
unquantized = pytest.mark.parametrize("kind", FLOATS + INTEGERS)


def sample(shape, kind, seed=0):
    return noise(shape, kind, seed, scale=20)


def assert_holds(got, kind, wanted):
    assert got.type == kind
    assert got.shape == (1,) * (4 - np.ndim(wanted)) + np.shape(wanted)
    assert_array_equal(got.values.reshape(np.shape(wanted)), wanted)


@covers("copy")
@pytest.mark.parametrize(("source", "target"), list(itertools.product(FLOATS + INTEGERS, FLOATS)))
def test_copy_rounds_to_nearest_even(graphs, source, target):
    values = sample((300,), "f32").values
    if source in FLOATS:
        ties = [1 + odd * 2.0**-bits for odd in (1, 3) for bits in (8, 11)]
        values = [*values, *ties, 65519, 65520, 2.0**-25, 3 * 2.0**-25, 1e38, -np.inf, np.nan]
    x = stored(values, source)
    wanted = torch.tensor(x.values).float().to(TORCH_FLOATS[target]).double().numpy()
    assert_holds(graphs.build("copy", x, noise(x.shape, target)), target, wanted)


@pytest.mark.parametrize(("source", "target"), list(itertools.product(FLOATS + INTEGERS, INTEGERS)))
def test_copy_to_integers_truncates_and_saturates(graphs, source, target):
    if source in FLOATS:
        x = stored([0.9, -0.9, 2.5, -3.5, 127.5, -129, 4e4, 3e9, -1e19, np.inf, np.nan], source)
    else:
        largest = 2 ** (int(source[1:]) - 1) - 1
        x = stored([0, -7, largest, largest // 2**9, -largest - 1], source)
    limit = 2 ** (int(target[1:]) - 1)
    wanted = [int(min(max(v, -limit), limit - 1)) for v in np.nan_to_num(x.values).tolist()]
    assert_holds(graphs.build("copy", x, noise(x.shape, target)), target, wanted)


@floats
@pytest.mark.parametrize("target", ENCODED)
def test_copy_and_set_rows_encode(graphs, kind, target):
    x = noise((3, 288), kind)
    wanted = stored(x.values, target).data
    assert_array_equal(graphs.build("copy", x, noise(x.shape, target, 1)).data[0, 0], wanted)
    table = noise((5, 288), target)
    got = graphs.build("set_rows", x, np.int64([4, 0, 2]), table)
    table.data[[4, 0, 2]] = wanted
    assert_array_equal(got.data[0, 0], table.data)


@covers("get_rows")
@pytest.mark.parametrize("kind", FLOATS + INTEGERS + QUANTIZED)
def test_get_rows(graphs, kind):
    table = (random_blocks if kind in QUANTIZED else sample)((2, 3, 5, 512), kind)
    for index_type, count in [(np.int32, 7), (np.int64, 7), (np.int32, 0)]:
        indices = np.random.default_rng(1).integers(0, 5, (2, 3, count), index_type)
        wanted = np.take_along_axis(table.values, indices[..., None], 2)
        result = kind if kind in INTEGERS else "f32"
        assert_holds(graphs.op("get_rows", table, indices), result, wanted)
    if kind in QUANTIZED:
        assert_holds(graphs.build("copy", table, noise(table.shape)), "f32", table.values)


@covers("set_rows")
@floats
@pytest.mark.parametrize("target", FLOATS)
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_set_rows(graphs, kind, target, index_type):
    table = noise((2, 4, 5, 9), target)
    for count in [3, 0]:
        rows = noise((2, 4, count, 9), kind)
        indices = index_type([[4, 0, 2], [1, 2, 3]])[:, :count]
        wanted = table.values
        places = np.tile(indices, (2, 2, 1))[..., None]
        np.put_along_axis(wanted, places, stored(rows.values, target).values, 2)
        assert_holds(graphs.build("set_rows", rows, indices, table), target, wanted)


@unquantized
def test_views(graphs, kind):
    x = sample((2, 3, 4, 5), kind)
    assert_holds(graphs.build("transpose", x), kind, x.values.swapaxes(2, 3))
    assert_holds(graphs.build("reshape_any", x, 4, 10, 1, 3), kind, x.values.reshape(3, 1, 10, 4))
    assert_holds(graphs.build("slice", x, 1, 1, 2), kind, x.values[:, :, 1:3])
    for order in itertools.permutations(range(4)):
        assert_holds(graphs.build("permute", x, *order), kind, x.values.T.transpose(order).T)


@pytest.mark.parametrize("kind", FLOATS + INTEGERS + ENCODED)
@pytest.mark.parametrize("dimension", range(4))
def test_concat(graphs, kind, dimension):
    axis = 3 - dimension
    for lengths in [(32, 64), (0, 32), (32, 0), (0, 0)]:
        shapes = [[2, 3, 2, 32], [2, 3, 2, 32]]
        shapes[0][axis], shapes[1][axis] = lengths
        a, b = (sample(shape, kind, seed) for seed, shape in enumerate(shapes))
        wanted = np.concatenate([a.values, b.values], axis)
        assert_holds(graphs.build("concat", a, b, dimension), kind, wanted)


@covers("repeat")
@unquantized
@pytest.mark.parametrize("times", [(1, 1, 1, 1), (2, 3, 1, 4), (1, 2, 3, 1), (1, 0, 2, 2)])
def test_repeat(graphs, kind, times):
    x = sample((2, 1, 3, 5), kind)
    wanted = np.tile(x.values, times)
    assert_holds(graphs.build("repeat", x, *wanted.shape[::-1]), kind, wanted)


@covers("fill")
@unquantized
def test_fill_and_pad(graphs, kind):
    for shape in [(2, 1, 3, 5), (1, 1, 0, 2)]:
        x = sample(shape, kind)
        assert_holds(
            graphs.build("fill", x, -2.75), kind, stored(np.full(shape, -2.75), kind).values
        )
        before, after = (1, 0, 2, 1), (3, 2, 0, 1)
        wanted = np.pad(x.values, list(zip(before, after, strict=True))[::-1])
        assert_holds(graphs.build("pad", x, before, after), kind, wanted)
        assert_holds(graphs.build("pad", x, None, None), kind, x.values)


@floats
def test_accumulate_changes_only_the_view(graphs, kind):
    x, addend = noise((6, 7), kind), noise((7, 2), kind)
    with graphs.graph() as graph:
        whole = graph.tensor(x)
        view = graph.build("transpose", graph.build("slice", whole, 1, 3, 2))
        graph.build("accumulate", view, addend)
        [got] = graph.run(whole)
    wanted = x.values
    wanted[3:5] += addend.values.T
    assert_holds(got, kind, stored(wanted, kind).values)


@unquantized
@pytest.mark.parametrize("length", [5, 1, 0])
def test_diag(graphs, kind, length):
    x = sample((2, 3, 1, length), kind)
    assert_holds(graphs.build("diag", x), kind, torch.diag_embed(torch.tensor(x.values[:, :, 0])))


@covers("diagonal_mask")
@floats
@pytest.mark.parametrize("diagonal", [-9, -1, 0, 2, 2**31 - 1])
def test_diagonal_mask(graphs, kind, diagonal):
    for shape, value in itertools.product([(2, 3, 4, 7), (0, 3)], [0, -np.inf]):
        x = noise(shape, kind)
        wanted = np.where(np.tril(np.ones(shape), diagonal), x.values, value)
        assert_holds(graphs.build("diagonal_mask", x, diagonal, value), kind, wanted)


@floats
@pytest.mark.parametrize(
    "shape", [(1, 6, 9, 2), (2, 7, 5, 3), (1, 2, 1, 4), (1, 0, 4, 2), (2, 4, 4, 0)]
)
def test_window_partition_and_its_inverse(graphs, kind, shape):
    x, side = noise(shape, kind), 3
    _, height, width, channels = shape
    padded = np.pad(x.values, [(0, 0), (0, -height % side), (0, -width % side), (0, 0)])
    corners = list(itertools.product(range(0, height, side), range(0, width, side)))
    wanted = [image[i : i + side, j : j + side] for image in padded for i, j in corners]
    windows = graphs.build("window_partition", x, side)
    assert_holds(windows, kind, np.reshape(wanted, (len(wanted), side, side, channels)))
    assert_holds(graphs.build("window_merge", windows, width, height), kind, x.values)


@covers("get_relative")
@floats
@pytest.mark.parametrize("width", [4, 1, 0])
def test_get_relative(graphs, kind, width):
    table = noise((max(2 * width - 1, 0), 5), kind)
    distances = np.subtract.outer(np.arange(width), np.arange(width))
    assert_holds(graphs.build("get_relative", table), kind, table.values[distances + width - 1])


@floats
@pytest.mark.parametrize("kw", [5, 0])
def test_add_relative(graphs, kind, kw):
    scores = noise((2, 3 * 4, 6 * kw), kind)
    across, down = noise((2, 3, 4, kw), kind), noise((2, 3, 4, 6), kind)
    wanted = np.float32(scores.values.reshape(2, 3, 4, 6, kw))
    wanted = wanted + np.float32(across.values[..., None, :]) + np.float32(down.values[..., None])
    got = graphs.build("add_relative", scores, across, down)
    assert_holds(got, kind, stored(wanted.reshape(scores.shape), kind).values)


def test_an_infinity_cannot_be_quantized(graphs):
    with pytest.raises(TenonError, match="q8_0 cannot encode"):
        graphs.build("add", noise((32,), "q8_0"), np.float32([np.inf]), None)


@covers("encode")
@pytest.mark.parametrize("target", ENCODED)
def test_encode_errs_less_than_rounding_on_correlated_inputs(graphs, target):
    x, length = noise((8, 64)), 64
    covariance = 0.9 ** abs(np.arange(length)[:, None] - np.arange(length))
    upper = np.linalg.cholesky(np.linalg.inv(covariance)).T
    importance = np.float32(np.diag(upper) ** -2)
    feedback = np.float32(-upper / np.diag(upper)[:, None])
    with graphs.graph(False) as graph:
        node = graph.op("encode", x, importance, feedback, destination=noise(x.shape, target, 1))
        (got,) = graph.run(node)

    def loss(values):
        errors = values.reshape(x.shape) - x.values
        return np.sum(errors @ covariance * errors)

    assert loss(got.values) < 0.3 * loss(stored(x.values, target).values)
