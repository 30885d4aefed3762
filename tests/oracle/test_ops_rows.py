"""The ops and builders over rows, against PyTorch and NumPy in double precision."""

import math

import numpy as np
import pytest
import torch
from graphs import ENUMS, FLOATS, assert_close, covers, noise, params, stored
from numpy.testing import assert_array_equal
from torch.nn import functional
from transformers import LlamaConfig
from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS
from weighting import alibi_slopes, softmax_with_sinks

pytestmark = pytest.mark.parametrize("kind", FLOATS)

SHAPES = [(2, 3, 4, 261), (3, 1), (0, 5), (3, 0)]
# What double precision loses where terms cancel.
CANCELLATION = 1e-13


def exact(x):
    return torch.from_numpy(x.values)


@covers("sum_rows", "max_rows")
@pytest.mark.parametrize("shape", SHAPES)
def test_reductions(graphs, kind, shape):
    x = noise(shape, kind)
    assert_close(graphs.op("sum_rows", x), x.values.sum(-1, keepdims=True), absolute=CANCELLATION)
    assert_close(graphs.op("max_rows", x), x.values.max(-1, keepdims=True, initial=-np.inf))
    assert_close(graphs.build("mean", x), exact(x).mean(-1, keepdim=True), roundings=3)
    row_rounding = np.abs(x.values.sum(-1)).sum() * 2.0**-24
    assert_close(graphs.build("sum", x), x.values.sum(), absolute=row_rounding)


def test_reductions_keep_a_nan(graphs, kind):
    x = stored([[np.nan, 1, 2], [1, np.nan, 2], [2, 1, np.nan], [-np.inf, 1, np.inf]], kind)
    assert_close(graphs.op("sum_rows", x), exact(x).sum(-1, keepdim=True))
    assert_close(graphs.op("max_rows", x), exact(x).amax(-1, keepdim=True))


def test_sums_may_pass_the_range_of_f16_on_the_way(graphs, kind):
    x = stored([[1024] * 256, [-1024] * 255 + [-1016]], kind)
    assert_close(graphs.build("sum", x), 8)
    assert_close(graphs.build("mean", x), x.values.mean(-1, keepdims=True))


@covers("argsort")
def test_orders_are_stable_and_put_nans_last(graphs, kind):
    choices = [-np.inf, -2, -0.0, 0, 1, 1.5, np.inf, np.nan, -np.nan]
    tied = stored(np.random.default_rng(1).choice(choices, (2, 3, 40)), kind)
    for x in [tied, stored([[np.nan] * 3], kind), *(noise(shape, kind) for shape in SHAPES)]:
        values = x.values.reshape((1,) * (4 - len(x.shape)) + x.shape)
        rising, falling = np.argsort(values, kind="stable"), np.argsort(-values, kind="stable")
        assert_array_equal(graphs.build("argsort", x, ENUMS["ASCENDING"]).values, rising)
        assert_array_equal(graphs.build("argsort", x, ENUMS["DESCENDING"]).values, falling)
        for count in {0, x.shape[-1] // 3, x.shape[-1]}:
            assert_array_equal(graphs.build("top_k", x, count).values, falling[..., :count])
    first = np.nanargmax(tied.values, -1, keepdims=True)
    assert_array_equal(graphs.build("argmax", tied).values[0], first)


@covers("norm", "rms_norm", "l2_norm")
@pytest.mark.parametrize("epsilon", [2.0**-20, 0.5, 32])
def test_norms(graphs, kind, epsilon):
    offset = stored(noise((2, 64)).values + 100, kind)
    for x in [offset, stored(np.zeros((2, 7)), kind), *(noise(shape, kind) for shape in SHAPES)]:
        wanted = {
            "norm": functional.layer_norm(exact(x), x.shape[-1:], eps=epsilon),
            "rms_norm": functional.rms_norm(exact(x), x.shape[-1:], eps=epsilon),
            "l2_norm": functional.normalize(exact(x), dim=-1, eps=epsilon),
        }
        for name, values in wanted.items():
            got = graphs.op(name, x, params=params("norm", epsilon=epsilon))
            assert_close(got, values, absolute=CANCELLATION)


@pytest.mark.parametrize(("channels", "groups"), [(6, 1), (6, 3), (6, 6), (7, 3), (9, 4), (2, 5)])
def test_group_norm(graphs, kind, channels, groups):
    x, epsilon = noise((2, channels, 3, 5), kind), 2.0**-10
    if channels % groups == 0:
        wanted = functional.group_norm(exact(x), groups, eps=epsilon)
    else:
        runs = exact(x).chunk(groups, 1)
        wanted = torch.cat([functional.group_norm(run, 1, eps=epsilon) for run in runs], 1)
    assert_close(graphs.build("group_norm", x, groups, epsilon), wanted, absolute=CANCELLATION)
    for shape in [(2, 0, 3, 5), (2, channels, 0, 5), (0, channels, 3, 5)]:
        assert graphs.build("group_norm", noise(shape, kind), groups, epsilon).shape == shape


@covers("softmax")
@pytest.mark.parametrize("mask_kind", [None, *FLOATS])
@pytest.mark.parametrize("has_sinks", [False, True])
@pytest.mark.parametrize(("heads", "max_bias"), [(4, 0), (4, 8), (6, 8), (6, 3)])
def test_softmax(graphs, kind, mask_kind, has_sinks, heads, max_bias):
    x = noise((2, heads, 3, 261), kind, scale=20)
    sinks = noise((heads,), scale=20) if has_sinks else None
    logits, mask = 0.75 * exact(x), None
    if mask_kind:
        bias = noise((1, 2, 3, 261)).values
        bias[bias < -1] = bias[0, 1, 2] = -np.inf
        mask = stored(bias, mask_kind)
        logits += alibi_slopes(heads, max_bias) * exact(mask).tile(heads // 2, 1, 1)
    got = graphs.op(
        "softmax", x, mask, sinks, params=params("softmax", scale=0.75, max_bias=max_bias)
    )
    assert_close(got, softmax_with_sinks(logits, sinks))


@covers("log_softmax")
def test_log_softmax(graphs, kind):
    edges = stored([[6e4, -6e4, 0], [-np.inf, 1, 2], [np.nan, 1, 2], [np.inf, 1, 2]], kind)
    for x in [edges, *(noise(shape, kind, scale=5) for shape in SHAPES)]:
        assert_close(graphs.op("log_softmax", x), exact(x).log_softmax(-1), absolute=CANCELLATION)
        assert_close(
            graphs.op("softmax", x, params=params("softmax", scale=1)), exact(x).softmax(-1)
        )
    assert_close(graphs.op("log_softmax", stored([-np.inf] * 3, kind)), [-np.inf] * 3)


@covers("hadamard")
@pytest.mark.parametrize("length", [1, 2, 8, 512])
def test_hadamard(graphs, kind, length):
    matrix = np.ones((1, 1))
    while len(matrix) < length:
        matrix = np.kron([[1, 1], [1, -1]], matrix)
    for x in [noise((2, 3, length), kind), noise((0, length), kind)]:
        wanted = x.values @ matrix / math.sqrt(length)
        assert_close(graphs.op("hadamard", x), wanted, absolute=CANCELLATION)


def rotated(x, positions, frequencies, magnitude, pairing):
    """Each pair is multiplied as a complex number."""
    pairs = np.arange(len(frequencies))
    real, imaginary = (
        (2 * pairs, 2 * pairs + 1) if pairing == "ADJACENT" else (pairs, pairs + len(pairs))
    )
    values = x.values
    turns = magnitude * np.exp(1j * positions[:, None, None] * frequencies)
    product = (values[..., real] + 1j * values[..., imaginary]) * turns
    values[..., real], values[..., imaginary] = product.real, product.imag
    return values


@covers("rope")
@pytest.mark.parametrize("pairing", ["ADJACENT", "HALVES"])
@pytest.mark.parametrize("dimensions", [64, 20, 0])
@pytest.mark.parametrize("has_factors", [False, True])
def test_rope(graphs, kind, pairing, dimensions, has_factors):
    settings = params(
        "rope",
        pairing=ENUMS[f"ROPE_{pairing}"],
        dimensions=dimensions,
        base=5e5,
        frequency_scale=0.25,
        magnitude=1.5,
    )
    factors = stored(np.linspace(1, 8, dimensions // 2)) if has_factors else None
    frequencies = 0.25 * 5e5 ** -np.linspace(0, 1, dimensions // 2, endpoint=False)
    frequencies /= factors.values if has_factors else 1
    for positions in [np.int32([0, 1, -3, 77, 131071]), np.int32([])]:
        x = noise((2, len(positions), 3, 64), kind)
        got = graphs.op("rope", x, positions, factors, params=settings)
        # Angles of 3e4 are known to 1e-11.
        assert_close(got, rotated(x, positions, frequencies, 1.5, pairing), absolute=1e-10)


@pytest.mark.parametrize("pairing", ["ADJACENT", "HALVES"])
@pytest.mark.parametrize("mix", [1, 0.5])
def test_yarn_has_the_frequencies_of_transformers(graphs, kind, pairing, mix):
    scaling = {
        "rope_type": "yarn",
        "factor": 4.0,
        "original_max_position_embeddings": 2048,
        "rope_theta": 1e4,
    }
    config = LlamaConfig(head_dim=64, max_position_embeddings=8192, rope_scaling=scaling)
    yarn, magnitude = ROPE_INIT_FUNCTIONS["yarn"](config, "cpu")
    frequencies = mix * yarn.double().numpy() + (1 - mix) / 4 * 1e4 ** (-np.arange(32) / 32)
    settings = params(
        "rope",
        pairing=ENUMS[f"ROPE_{pairing}"],
        dimensions=64,
        base=1e4,
        frequency_scale=0.25,
        magnitude=magnitude,
        yarn_mix=mix,
        yarn_beta_fast=32,
        yarn_beta_slow=1,
        yarn_context=2048,
    )
    x, positions = noise((4, 3, 64), kind), np.int32([0, 1, 30, 100])
    wanted = rotated(x, positions, frequencies, settings.magnitude, pairing)
    # Those frequencies are f32, and the error of an angle grows with the position.
    error = 2 * 2.0**-24 * positions.max() * np.abs(wanted).max()
    assert_close(graphs.op("rope", x, positions, params=settings), wanted, absolute=error)
