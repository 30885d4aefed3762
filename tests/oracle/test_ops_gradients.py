"""The gradients of silu, get_rows and attention agree with PyTorch's autograd."""

import numpy as np
import pytest
import torch
from graphs import ENUMS, FLOATS, assert_close, covers, noise, params, stored

every_float = pytest.mark.parametrize("kind", FLOATS)
SUMS = 1e-12  # what the order of a sum in float64 may change
CAUSAL, VALID_LENGTH = ENUMS["ATTENTION_CAUSAL"], ENUMS["ATTENTION_VALID_LENGTH"]


def variable(x):
    return torch.from_numpy(x.values).requires_grad_()


@covers("silu_back")
@every_float
@pytest.mark.parametrize("shape", [(2, 3, 5, 37), (3, 0)])
def test_silu(graphs, kind, shape):
    x, grad = noise(shape, kind, scale=8), noise(shape, kind, seed=1)
    at = variable(x)
    torch.nn.functional.silu(at).backward(torch.from_numpy(grad.values))
    assert_close(graphs.op("silu_back", grad, x), at.grad, absolute=SUMS)


@covers("get_rows_back")
@every_float
@pytest.mark.parametrize("index_type", ["i32", "i64"])
@pytest.mark.parametrize(("length", "count"), [(7, 40), (7, 0), (5000, 9)])
def test_get_rows(graphs, kind, index_type, length, count):
    table, grad = (noise((2, 3, 11, length), kind), noise((2, 3, count, length), kind, seed=1))
    indices = np.random.default_rng(0).integers(11, size=(2, 3, count))
    at = variable(table)
    rows = at.gather(2, torch.from_numpy(indices)[..., None].expand(grad.shape))
    rows.backward(torch.from_numpy(grad.values))
    got = graphs.op("get_rows_back", grad, stored(indices, index_type), destination=table)
    assert_close(got, at.grad, absolute=SUMS)


def attend(q, k, v, mask, sinks, settings, length):
    batches, heads, queries, _ = q.shape
    k, v = (
        x.repeat_interleave(batches // x.shape[0], 0).repeat_interleave(heads // x.shape[1], 1)
        for x in (k[:, :, :length], v[:, :, :length])
    )
    scores = settings.scale * q @ k.mT
    if settings.softcap:
        scores = settings.softcap * torch.tanh(scores / settings.softcap)
    if mask is not None:
        assert heads == 6
        ranks = torch.tensor([1, 2, 3, 4, 0.5, 1.5], dtype=torch.float64)[:, None, None]
        slopes = 2 ** (-settings.max_bias * ranks / 4)
        scores = scores + slopes * torch.from_numpy(mask.values[..., :length])
    age = torch.arange(length - queries, length)[:, None] - torch.arange(length)
    if settings.flags & CAUSAL:
        scores = scores.masked_fill((age < 0) | (age >= (settings.window or length)), -np.inf)
    # Without sinks, one that is far below any score serves the queries that see no key.
    sink = torch.full((heads,), -1e4) if sinks is None else torch.from_numpy(sinks.values)
    scores = torch.cat([scores, sink[:, None, None].expand(batches, heads, queries, 1)], 3)
    return scores.softmax(3)[..., :-1] @ v


def random_mask(queries, cells):
    mask = noise((2, 1, queries, cells), "f16", seed=4)
    mask.data[mask.data < -0.5] = -np.inf
    mask.data[0, 0, :1] = -np.inf
    return mask


def check_attention(graphs, kinds, features, queries=5, cells=9, size=32):
    features = dict(features)
    mask = random_mask(queries, cells) if features.pop("mask", False) else None
    sinks = noise((6,), seed=5) if features.pop("sinks", False) else None
    length, shared = features.pop("length", cells), features.pop("shared", (2, 6))
    settings = params("attention", scale=0.3, **features)
    q, grad = (noise((2, 6, queries, size), kinds[0]), noise((2, 6, queries, 64), kinds[0], 3))
    k, v = (noise((*shared, cells, size), kinds[1], 1), noise((*shared, cells, 64), kinds[2], 2))
    at = [variable(x) for x in (q, k, v)]
    attend(*at, mask, sinks, settings, length).backward(torch.from_numpy(grad.values))
    k.data[:, :, length:].view(np.uint8)[...] = 0xFF  # a NaN in every type
    v.data[:, :, length:].view(np.uint8)[...] = 0xFF
    for name, x in zip("qkv", at, strict=True):
        inputs = q, k, v, grad, mask, sinks
        got = graphs.op(f"attention_back_{name}", *inputs, params=settings, valid_length=length)
        assert_close(got, x.grad, absolute=SUMS)


EVERYTHING = {
    "mask": True,
    "sinks": True,
    "max_bias": 8,
    "softcap": 1.5,
    "flags": CAUSAL | VALID_LENGTH,
    "window": 4,
    "length": 7,
    "shared": (1, 2),
}


@covers("attention_back_q", "attention_back_k", "attention_back_v")
@pytest.mark.parametrize(
    "features",
    [
        {},
        {"mask": True},
        {"mask": True, "max_bias": 8},
        {"sinks": True},
        {"softcap": 1.5},
        {"flags": CAUSAL},
        {"flags": CAUSAL, "window": 3},
        {"flags": VALID_LENGTH, "length": 6},
        {"flags": CAUSAL | VALID_LENGTH, "length": 3},
        {"shared": (2, 3)},
        {"shared": (1, 1)},
        EVERYTHING,
    ],
    ids=str,
)
def test_attention_features(graphs, features):
    check_attention(graphs, ["f32"] * 3, features)


@pytest.mark.parametrize("kinds", ["f16 f16 f16", "bf16 bf16 bf16", "f32 q8_0 q4_0"])
def test_attention_types(graphs, kinds):
    check_attention(graphs, kinds.split(), EVERYTHING)


@pytest.mark.parametrize("empty", ["queries", "cells", "size"])
def test_empty_attention(graphs, empty):
    check_attention(graphs, ["f32"] * 3, {"mask": True}, **{empty: 0})


@every_float
def test_views(graphs, kind):
    """Every input with its dimensions reversed gives the bits that a packed copy does."""
    settings = params("attention", scale=0.3, softcap=2)
    shapes = {
        "silu_back": [(2, 3, 4, 5)] * 2,
        **{f"attention_back_{x}": [(2, 3, 4, 4)] * 5 for x in "qkv"},
    }
    for op, inputs in shapes.items():
        with graphs.graph() as g:
            inputs = [noise(shape[::-1], kind, seed) for seed, shape in enumerate(inputs)]
            views = [g.build("permute", x, 3, 2, 1, 0) for x in inputs]
            copies = [g.op("copy", x) for x in views]
            given = None if op == "silu_back" else settings
            got, wanted = g.run(g.op(op, *views, params=given), g.op(op, *copies, params=given))
        assert np.isfinite(wanted.values).all()
        np.testing.assert_array_equal(got.data, wanted.data)
