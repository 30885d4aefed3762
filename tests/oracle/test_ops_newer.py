"""The rest of ABI 1.1's ops and parameters, against PyTorch, transformers and NumPy."""

import numpy as np
import pytest
import torch
from graphs import ENUMS, TenonError, assert_close, covers, noise, params, stored
from torch.nn import functional
from transformers.activations import XIELUActivation
from transformers.models.qwen3_next.modeling_qwen3_next import (
    torch_recurrent_gated_delta_rule,
)

FUNCTIONS = {
    "softplus": lambda x: np.logaddexp(x, 0),
    "expm1": np.expm1,
    "floor": np.floor,
    "ceil": np.ceil,
    "round": lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
    "trunc": np.trunc,
    "cumsum": lambda x: x.cumsum(-1),
}


@covers(*FUNCTIONS)
@pytest.mark.parametrize("op", FUNCTIONS)
def test_function(graphs, op):
    x = stored([np.arange(-40, 40) / 4, noise((80,), scale=20).values])
    assert_close(graphs.op(op, x), FUNCTIONS[op](x.values), absolute=1e-12)


@covers("xielu")
def test_xielu(graphs):
    x = noise((3, 50), scale=3)
    theirs = XIELUActivation(0.75, 1.25, 0.5, -0.25, dtype=torch.float64)
    wanted = theirs(torch.tensor(x.values)).detach().numpy()
    settings = params("xielu", slope=0.5, above=0.75, below=1.25, epsilon=-0.25)
    assert_close(graphs.op("xielu", x, params=settings), wanted, absolute=1e-7)


def test_clamped_swiglu_without_a_bias(graphs):
    gate, up = noise((70,), scale=3), noise((70,), seed=1, scale=3)
    settings = params("clamped_swiglu", alpha=1, limit=2, flags=ENUMS["SWIGLU_NO_BIAS"])
    wanted = functional.silu(torch.tensor(gate.values).clamp(max=2)).numpy() * up.values.clip(-2, 2)
    assert_close(graphs.op("clamped_swiglu", gate, up, params=settings), wanted)


def test_fill_with_a_step(graphs):
    settings = params("fill", value=2, step=-0.75)
    got = graphs.op("fill", params=settings, destination=np.zeros((2, 5), np.int32))
    assert got.values[0, 0].tolist() == [[2, 1, 0, 0, -1]] * 2


def test_an_index_of_minus_one_needs_its_flag(graphs):
    table, indices = noise((3, 4)), np.array([2, -1], np.int32)
    skipping = params("index", flags=ENUMS["INDEX_SKIP"])
    got = graphs.op("get_rows", table, indices, params=skipping)
    assert_close(got, [table.values[2], np.zeros(4)])
    experts, x = noise((3, 5, 4)), noise((4,))
    got = graphs.op("matmul_id", experts, x, indices, params=skipping)
    assert_close(got, [experts.values[2] @ x.values, np.zeros(5)], absolute=1e-12)
    with pytest.raises(TenonError, match="index -1 is out of range"):
        graphs.op("matmul_id", experts, x, indices, params=params("index"))


@covers("mix_rows")
def test_mix_rows(graphs):
    x, weights, base = noise((2, 3, 4, 9)), noise((2, 3, 5, 4)), noise((2, 3, 5, 9))
    wanted = weights.values @ x.values
    assert_close(graphs.op("mix_rows", x, weights), wanted, absolute=1e-12)
    assert_close(graphs.op("mix_rows", x, weights, base), wanted + base.values, absolute=1e-12)


@covers("sinkhorn")
def test_sinkhorn(graphs):
    x, epsilon = noise((3, 4, 4), scale=2), 2**-7
    wanted = torch.tensor(x.values).softmax(-1) + epsilon
    for axis in [-2, -1, -2, -1, -2]:
        wanted = wanted / (wanted.sum(axis, keepdim=True) + epsilon)
    settings = params("sinkhorn", rounds=3, epsilon=epsilon)
    assert_close(graphs.op("sinkhorn", x, params=settings), wanted.numpy())


@covers("resize")
@pytest.mark.parametrize("size", [(13, 29), (3, 4)])
@pytest.mark.parametrize(
    ("name", "flag", "theirs"),
    [
        ("NEAREST", None, {"mode": "nearest"}),
        ("LINEAR", None, {"mode": "bilinear"}),
        ("LINEAR", "ALIGN_CORNERS", {"mode": "bilinear", "align_corners": True}),
        ("LINEAR", "ANTIALIAS", {"mode": "bilinear", "antialias": True}),
        ("CUBIC", None, {"mode": "bicubic"}),
        ("CUBIC", "ALIGN_CORNERS", {"mode": "bicubic", "align_corners": True}),
    ],
)
def test_resize(graphs, size, name, flag, theirs):
    x = noise((2, 3, 7, 11))
    flags = ENUMS[f"RESIZE_{flag}"] if flag else 0
    settings = params("resize", filter=ENUMS[f"RESIZE_{name}"], flags=flags)
    got = graphs.op("resize", x, params=settings, destination=np.zeros((2, 3, *size)))
    wanted = functional.interpolate(torch.tensor(x.values), size, **theirs)
    assert_close(got, wanted.numpy(), absolute=1e-12)


def test_conv_3d(graphs):
    kernel, x = noise((4 * 2, 3, 2, 3)), noise((2, 9, 6, 7))
    window = params("window", stride=(1, 2), dilation=(2, 1), padding=(1, 0))
    depth = params("window", stride=(3, 0), dilation=(2, 0), padding=(2, 0))
    inputs = torch.tensor(x.values), torch.tensor(kernel.values).reshape(4, 2, 3, 2, 3)
    wanted = functional.conv3d(*inputs, None, (3, 2, 1), (2, 0, 1), (2, 1, 2))
    assert_close(graphs.build("conv_3d", kernel, x, window, depth), wanted.numpy(), absolute=1e-12)


@pytest.mark.parametrize(
    ("flag", "sections", "section_of", "rank_of"),
    [
        (None, (1, 2, 3, 0), [0, 1, 1, 2, 2, 2], range(6)),
        ("INTERLEAVED", (3, 2, 1, 0), [0, 1, 2, 0, 1, 3], range(6)),
        ("AXIAL", (3, 3, 0, 0), [0, 0, 0, 1, 1, 1], [0, 2, 4, 0, 2, 4]),
    ],
)
def test_rope_with_sections_and_an_offset(graphs, flag, sections, section_of, rank_of):
    x, positions = noise((5, 2, 16)), np.arange(20, dtype=np.int32).reshape(4, 5)
    fields = {"pairing": ENUMS["ROPE_HALVES"], "dimensions": 12, "offset": 3, "sections": sections}
    fields |= {"base": 100, "frequency_scale": 1, "magnitude": 1}
    flags = ENUMS[f"ROPE_{flag}"] if flag else 0
    got = graphs.op("rope", x, positions, params=params("rope", flags=flags, **fields))
    angles = positions[section_of].T * 100 ** (-np.array(rank_of) / 6)
    wanted = x.values
    turned = (wanted[..., 3:9] + 1j * wanted[..., 9:15]) * np.exp(1j * angles[:, None])
    wanted[..., 3:9], wanted[..., 9:15] = turned.real, turned.imag
    assert_close(got, wanted, absolute=1e-12)
    inverse = params("rope", flags=flags | ENUMS["ROPE_INVERSE"], **fields)
    assert_close(graphs.op("rope", got, positions, params=inverse), x.values, absolute=1e-6)


@covers("gated_delta")
def test_gated_delta_with_snapshots(graphs):
    q, k = noise((2, 5, 2, 8)), noise((2, 5, 2, 8), seed=1, scale=0.3)
    v, states = noise((2, 5, 4, 6)), noise((2, 4, 6, 8))
    gate, beta = (stored(s * np.abs(noise((2, 5, 4, 1), seed=2).values) / 3) for s in (-1, 1))
    with graphs.graph() as g:
        parts = g.build("gated_delta", q, k, v, gate, beta, states, 2)
        results, kept = g.run(parts.results, parts.states)
    inputs = [np.tile(x.values, (2, 1)) for x in (q, k)]
    inputs += [v.values, gate.values[..., 0], beta.values[..., 0]]
    for age in range(3):
        wanted, state = torch_recurrent_gated_delta_rule(
            *(torch.tensor(x[:, : 5 - age]) for x in inputs),
            initial_state=torch.tensor(states.values).mT,
            output_final_state=True,
        )
        assert_close(stored(results.values[:, : 5 - age]), wanted.numpy(), absolute=2e-6)
        assert_close(stored(kept.values[2 * age : 2 * age + 2]), state.mT.numpy(), absolute=2e-6)


@covers("rwkv_wkv7")
def test_rwkv_wkv7(graphs):
    inputs = [noise((6, 2, 4), seed=seed, scale=0.5) for seed in range(6)]
    states = noise((2, 2, 4, 4))
    with graphs.graph() as g:
        parts = g.build("rwkv_wkv7", *inputs, states)
        results, finals = g.run(parts.results, parts.states)
    state, wanted = states.values, np.empty((2, 3, 2, 4))
    for t in range(3):
        r, decay, k, v, a, b = (x.values.reshape(2, 3, 2, 4, 1)[:, t] for x in inputs)
        state = state * decay.mT + state @ a @ b.mT + v @ k.mT
        wanted[:, t] = (state @ r)[..., 0]
    assert_close(results, wanted.reshape(6, 2, 4), absolute=1e-12)
    assert_close(finals, state, absolute=1e-12)
