"""The elementwise ops and builders against PyTorch in double precision."""

import numpy as np
import pytest
import torch
from graphs import FLOATS, TenonError, assert_close, covers, noise, params, stored
from torch.nn import functional

pytestmark = pytest.mark.parametrize("kind", FLOATS)

SHAPE = (2, 3, 4, 261)
SHAPES = [SHAPE, (2, 0, 5), (3, 0)]
EDGES = [0, -0.0, 1e-30, 0.5, 1, 3, 14, 100, 6e4, 1e30, np.inf, np.nan]
EDGES += [-x for x in EDGES]
# 1 + erf(x) and 1 + tanh(x) cancel in PyTorch.
CANCELLATION = 1e-14

UNARY = {
    "silu": functional.silu,
    "gelu": lambda x: functional.gelu(x, approximate="tanh"),
    "gelu_erf": functional.gelu,
    "gelu_quick": lambda x: x * torch.sigmoid(1.702 * x),
    "relu": functional.relu,
    "elu": functional.elu,
    "sigmoid": torch.sigmoid,
    "hardsigmoid": functional.hardsigmoid,
    "hardswish": functional.hardswish,
    "tanh": torch.tanh,
    "abs": torch.abs,
    "sgn": torch.sign,
    "neg": torch.neg,
    "step": lambda x: torch.heaviside(x, x.new_zeros(1)),
    "sqr": torch.square,
    "sqrt": torch.sqrt,
    "log": torch.log,
    "exp": torch.exp,
    "sin": torch.sin,
    "cos": torch.cos,
}
# At -infinity PyTorch multiplies by 0, and Tenon gives the limit.
VANISHING = ["silu", "gelu", "gelu_erf", "gelu_quick", "hardswish"]
BINARY = {"add": torch.add, "sub": torch.sub, "mul": torch.mul, "div": torch.div}
GATED = {
    "swiglu": "silu",
    "geglu": "gelu",
    "geglu_erf": "gelu_erf",
    "geglu_quick": "gelu_quick",
    "reglu": "relu",
}


def exact(x):
    return torch.from_numpy(x.values)


def samples(kind):
    return [noise(shape, kind, scale=3) for shape in SHAPES] + [stored(EDGES, kind)]


@covers(*UNARY)
@pytest.mark.parametrize("name", UNARY)
def test_unary(graphs, name, kind):
    for x in samples(kind):
        wanted = UNARY[name](exact(x))
        wanted[exact(x).isnan()] = np.nan
        if name in VANISHING:
            wanted[exact(x).isneginf()] = 0
        got = graphs.op(name, x)
        assert got.type == kind
        assert_close(got, wanted, absolute=CANCELLATION * (name in ["gelu", "gelu_erf"]))


@covers(*BINARY)
@pytest.mark.parametrize("name", BINARY)
@pytest.mark.parametrize("other", FLOATS)
def test_binary_repeats_its_second_input(graphs, name, kind, other):
    a = noise(SHAPE, kind)
    for shape in [SHAPE, (1, 1, 1, 1), (1, 3, 1, 261), (2, 1, 2, 29), (1, 1, 4, 1)]:
        b = noise(shape, other, seed=1)
        tiled = exact(b).tile([whole // part for whole, part in zip(SHAPE, shape, strict=True)])
        assert_close(graphs.op(name, a, b), BINARY[name](exact(a), tiled))


@pytest.mark.parametrize("name", BINARY)
def test_binary_at_the_edges(graphs, name, kind):
    a, b = (stored(x, kind) for x in np.meshgrid(EDGES, EDGES))
    assert_close(graphs.op(name, a, b), BINARY[name](exact(a), exact(b)))
    assert graphs.op(name, noise((0, 5), kind), noise((5,), kind)).shape == (1, 1, 0, 5)


@covers("scale", "clamp", "leaky_relu")
def test_ops_with_parameters(graphs, kind):
    for x in samples(kind):
        assert_close(graphs.build("scale", x, -1.5, 0.25), exact(x) * -1.5 + 0.25)
        for limits in [(-1, 2.5), (1, 1), (-np.inf, 0), (0.5, np.inf)]:
            assert_close(graphs.build("clamp", x, *limits), exact(x).clamp(*limits))
        got = graphs.op("leaky_relu", x, params=params("leaky_relu", slope=0.125))
        assert_close(got, functional.leaky_relu(exact(x), 0.125))


@covers(*GATED)
@pytest.mark.parametrize("name", GATED)
def test_gated(graphs, name, kind):
    for shape in SHAPES:
        gate, up = noise(shape, kind, scale=3), noise(shape, kind, seed=1)
        wanted = UNARY[GATED[name]](exact(gate)) * exact(up)
        assert_close(graphs.op(name, gate, up), wanted, absolute=CANCELLATION)


@covers("clamped_swiglu")
@pytest.mark.parametrize("limit", [0, 2, 7, np.inf])
def test_clamped_swiglu(graphs, kind, limit):
    settings = params("clamped_swiglu", alpha=1.702, limit=limit)
    for shape in SHAPES:
        gate, up = noise(shape, kind, scale=5), noise(shape, kind, seed=1, scale=5)
        g, u = exact(gate).clamp(max=limit), exact(up).clamp(-limit, limit)
        wanted = g * torch.sigmoid(settings.alpha * g) * (u + 1)
        assert_close(graphs.op("clamped_swiglu", gate, up, params=settings), wanted)


@pytest.mark.parametrize("result", FLOATS)
def test_add_into_another_type(graphs, kind, result):
    a, b = noise((3, 64), kind), noise((64,), kind, seed=1)
    got = graphs.build("add", a, b, noise((3, 64), result))
    assert got.type == result
    assert_close(got, a.values + b.values)


@pytest.mark.parametrize("quantized", ["q4_0", "q5_0", "q8_0"])
def test_adds_onto_a_quantized_tensor(graphs, kind, quantized):
    a, b = noise((2, 3, 64), quantized), noise((5, 64), kind)
    ids = np.int32([[4, 0, 4], [1, 2, 3]])
    with graphs.graph() as graph:
        target = graph.tensor(a)
        sums = [
            graph.build("add_id", target, b, ids, None),
            graph.build("add", target, stored(b.values[0], kind), noise(a.shape)),
        ]
        graph.build("add", target, stored(b.values[0], kind), target)
        by_id, decoded, in_place = graph.run(*sums, target)
    np.testing.assert_array_equal(by_id.data[0], stored(a.values + b.values[ids], quantized).data)
    np.testing.assert_array_equal(in_place.data[0], stored(a.values + b.values[0], quantized).data)
    assert_close(decoded, a.values + b.values[0])


def test_add_id_takes_a_view_of_ids(graphs, kind):
    for tokens in [4, 0]:
        a, table = noise((tokens, 2, 33), kind), noise((5, 33), kind)
        ids = np.random.default_rng(1).integers(0, 5, (tokens, 5), np.int32)
        with graphs.graph() as graph:
            [got] = graph.run(
                graph.build("add_id", a, table, graph.build("slice", ids, 0, 1, 2), None)
            )
        assert_close(got, a.values + table.values[ids[:, 1:3]])
    with pytest.raises(TenonError, match="index 5 is out of range"):
        graphs.build("add_id", noise((1, 33), kind), table, np.int32([5]), None)
