"""Matrix products and attention, against NumPy and PyTorch in double precision."""

import itertools

import numpy as np
import pytest
import torch
from graphs import (
    ENUMS,
    FLOATS,
    QUANTIZED,
    TenonError,
    assert_close,
    covers,
    noise,
    params,
    random_blocks,
    stored,
)
from torch.nn import functional
from weighting import alibi_slopes, softmax_with_sinks

CACHE_TYPES = [*FLOATS, "q4_0", "q4_1", "q5_0", "q5_1", "q8_0"]
HEAD_SIZES = [(size, size) for size in [40, 64, 72, 80, 88, 96, 112, 128, 256, 512]]
HEAD_SIZES += [(192, 128), (320, 256), (576, 512)]
CAUSAL, VALID_LENGTH = ENUMS["ATTENTION_CAUSAL"], ENUMS["ATTENTION_VALID_LENGTH"]
# What double precision loses where terms of about 1 cancel.
CANCELLATION = 1e-12
floats = pytest.mark.parametrize("kind", FLOATS)
numerics = pytest.mark.parametrize("weights", FLOATS + QUANTIZED)


def sample(shape, kind):
    return (noise if kind in FLOATS else random_blocks)(shape, kind)


def assert_product(got, wanted, w):
    assert got.type == "f32"
    assert_close(got, wanted, absolute=CANCELLATION * np.abs(w.values).max(initial=0))


@covers("matmul")
@floats
@numerics
def test_matmul_shares_weights_among_batches(graphs, kind, weights):
    w, x = sample((1, 2, 19, 512), weights), noise((2, 6, 3, 512), kind)
    assert_product(graphs.op("matmul", w, x), x.values @ w.values.repeat(3, 1).swapaxes(2, 3), w)


@floats
@pytest.mark.parametrize("sizes", [(1, 1, 1), (259, 33, 2), (0, 3, 2), (4, 0, 2), (4, 3, 0)])
def test_products_of_odd_and_empty_sizes(graphs, kind, sizes):
    k, m, n = sizes
    w, x = noise((2, 1, m, k), kind), noise((4, 1, n, k), kind, seed=1)
    assert_product(graphs.op("matmul", w, x), x.values @ w.values.repeat(2, 0).swapaxes(2, 3), w)
    a, b = noise((k, m), kind), noise((k, n), kind, seed=1)
    assert_product(graphs.build("outer_product", a, b), b.values.T @ a.values, a)
    experts, ids = noise((2, m, k), kind), np.ones((n, 1), np.int32)
    columns = noise((n, 1, k), kind, seed=1)
    got = graphs.op("matmul_id", experts, columns, ids)
    assert_product(got, columns.values @ experts.values[1].T, experts)


@covers("matmul_id")
@floats
@numerics
def test_matmul_id(graphs, kind, weights):
    experts, ids = sample((4, 7, 256), weights), np.int32([[3, 0], [1, 1], [2, 3]])
    for columns in [1, 2]:
        x = noise((3, columns, 256), kind)
        wanted = (experts.values[ids] @ x.values[..., None])[..., 0]
        assert_product(graphs.op("matmul_id", experts, x, ids), wanted, experts)


@pytest.mark.parametrize("expert", [-1, 4, 2**31 - 1])
def test_an_expert_out_of_range_is_an_error(graphs, expert):
    with pytest.raises(TenonError, match=f"expert index {expert} is out of range"):
        graphs.op("matmul_id", noise((4, 7, 8)), noise((8,)), np.int32([0, expert]))


@floats
@numerics
def test_outer_product(graphs, kind, weights):
    a, b = sample((2, 5, 256), weights), noise((4, 5, 3), kind)
    wanted = np.einsum("bkm,bkn->bnm", a.values.repeat(2, 0), b.values)
    assert_product(graphs.build("outer_product", a, b), wanted, a)


def assert_plain_attention(graphs, q, k, v):
    inputs = (torch.from_numpy(x.values) for x in (q, k, v))
    wanted = functional.scaled_dot_product_attention(*inputs, scale=0.125, enable_gqa=True)
    got = graphs.op("attention", q, k, v, params=params("attention", scale=0.125))
    assert_close(got, wanted, absolute=CANCELLATION)


@covers("attention")
@pytest.mark.parametrize(("key_size", "value_size"), HEAD_SIZES)
def test_attention_head_sizes(graphs, key_size, value_size):
    caches = CACHE_TYPES if key_size % 32 == 0 else FLOATS
    for kind, cache in zip(itertools.cycle(FLOATS), caches):
        k, v = noise((2, 2, 17, key_size), cache), noise((2, 2, 17, value_size), cache, seed=1)
        assert_plain_attention(graphs, noise((2, 4, 3, key_size), kind), k, v)


@pytest.mark.parametrize("keys", CACHE_TYPES)
@pytest.mark.parametrize("values", CACHE_TYPES)
def test_attention_cache_types(graphs, keys, values):
    k, v = noise((1, 2, 33, 64), keys), noise((1, 2, 33, 64), values, seed=1)
    assert_plain_attention(graphs, noise((1, 2, 3, 64)), k, v)


@pytest.mark.parametrize(("heads", "key_heads"), [(1, 1), (3, 1), (10, 2), (14, 2), (32, 1)])
def test_attention_group_ratios(graphs, heads, key_heads):
    k, v = noise((1, key_heads, 9, 40), "f16"), noise((1, key_heads, 9, 40), "f16", seed=1)
    assert_plain_attention(graphs, noise((1, heads, 2, 40)), k, v)


@pytest.mark.parametrize(
    ("mask_kind", "max_bias"), [(None, 0), ("f32", 0), ("f16", 8), ("bf16", 3)]
)
@pytest.mark.parametrize(("causal", "window"), [(False, 0), (True, 0), (True, 4)])
@pytest.mark.parametrize("softcap", [0, 1.5])
@pytest.mark.parametrize("has_sinks", [False, True])
def test_attention_features_combine(
    graphs, mask_kind, max_bias, causal, window, softcap, has_sinks
):
    heads, queries, cells = 6, 5, 13
    q = noise((4, heads, queries, 40))
    sinks = noise((heads,)) if has_sinks else None
    bias = noise((2, 3, queries, cells)).values
    bias[bias < -1] = bias[:, :, 1] = -np.inf
    mask = stored(bias, mask_kind) if mask_kind else None
    for length in [cells, 9, 3, 0]:
        k, v = (noise((2, 2, cells, 40), "f16", seed) for seed in [1, 2])
        keys, values = (
            torch.from_numpy(x.values[:, :, :length].repeat(2, 0).repeat(3, 1)) for x in (k, v)
        )
        k.data[:, :, length:] = v.data[:, :, length:] = np.nan
        logits = torch.from_numpy(q.values) @ keys.mT * 0.25
        if softcap:
            logits = softcap * torch.tanh(logits / softcap)
        if mask:
            tiled = torch.from_numpy(mask.values[..., :length]).tile(2, 2, 1, 1)
            logits += alibi_slopes(heads, max_bias) * tiled
        if causal:
            seen = torch.ones(queries, length, dtype=torch.bool).tril(length - queries)
            seen = seen.triu(length - queries - window + 1) if window else seen
            logits = logits.where(seen, -np.inf)
        flags = CAUSAL * causal | VALID_LENGTH * (length < cells)
        settings = params(
            "attention", flags=flags, scale=0.25, max_bias=max_bias, softcap=softcap, window=window
        )
        got = graphs.op("attention", q, k, v, mask, sinks, params=settings, valid_length=length)
        assert_close(got, softmax_with_sinks(logits, sinks) @ values, absolute=CANCELLATION)


@pytest.mark.parametrize(("queries", "cells"), [(0, 4), (4, 0)])
def test_attention_over_nothing(graphs, queries, cells):
    cache = noise((2, cells, 64), "q8_0")
    got = graphs.op(
        "attention", noise((2, queries, 64)), cache, cache, params=params("attention", scale=1)
    )
    assert_close(got, np.zeros((2, queries, 64)))
