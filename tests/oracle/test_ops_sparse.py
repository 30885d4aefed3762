"""Paged attention, and the ranking and masking of cells, against PyTorch."""

import numpy as np
import pytest
import torch
from graphs import ENUMS, TenonError, assert_close, covers, noise, params
from torch.nn.functional import scaled_dot_product_attention


@covers("paged_attention")
@pytest.mark.parametrize("causal", [False, True])
def test_paged_attention(graphs, causal):
    q, k, v = noise((2, 4, 3, 8)), noise((2, 20, 8), "f16"), noise((2, 20, 5), "f16")
    mask = noise((2, 1, 3, 7))
    table = np.array([[9, 3, -1, 19, 0, 4, 5], [9, 3, 7, 8, 1, 99, 99]], np.int32)
    lengths = np.array([7, 5], np.int32)
    settings = params("attention", scale=0.5, flags=causal * ENUMS["ATTENTION_CAUSAL"])
    got = graphs.op("paged_attention", q, k, v, mask, None, table, lengths, params=settings)
    wanted = []
    for j, length in enumerate(lengths):
        rows = table[j, :length]
        shown = (rows >= 0) & (np.tri(3, length, length - 3, dtype=bool) | (not causal))
        bias = np.where(shown, mask.values[j, :, :, :length], -np.inf)
        inputs = map(torch.tensor, (q.values[j], k.values[:, rows], v.values[:, rows], bias))
        wanted.append(scaled_dot_product_attention(*inputs, scale=0.5, enable_gqa=True))
    assert_close(got, np.array(wanted), absolute=1e-12)
    with pytest.raises(TenonError, match="row index 99 is out of range"):
        graphs.op("paged_attention", q, k, v, None, None, table, params=settings)


@covers("key_scores")
def test_key_scores(graphs):
    q, k = noise((2, 3, 4, 32)), noise((1, 1, 9, 32), "q8_0")
    weights, mask = noise((2, 1, 4, 3)), noise((4, 9), "f16")
    products = np.einsum("bhnd,cd->bhnc", q.values, k.values[0, 0]).clip(0)
    wanted = np.einsum("bhnc,bnh->bnc", products, weights.values[:, 0]) + mask.values
    assert_close(graphs.op("key_scores", q, k, weights, mask), wanted[:, None], absolute=1e-12)


@covers("sparse_mask")
def test_sparse_mask(graphs):
    mask, hidden = np.arange(6.0), -np.inf
    picks = np.array([[2, -1, 0], [1, 6, 1]], np.int32)
    assert_close(
        graphs.op("sparse_mask", mask, picks),
        [[0, hidden, 2, hidden, hidden, hidden], [hidden, 1, hidden, hidden, hidden, hidden]],
    )
    scores = np.array([[hidden, 0, 5], [0, -3, 0]])
    members = np.array([[0, 1], [2, 9], [4, 5]], np.int32)
    assert_close(
        graphs.op("sparse_mask", mask, picks, scores, members, np.array([[3], [-1]], np.int32)),
        [[hidden, hidden, hidden, 3, 4, 5], [hidden, hidden, 2, hidden, hidden, hidden]],
    )
