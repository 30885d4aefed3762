"""ssm_conv, ssm_scan and rwkv_wkv6 agree with the ggml that is installed with llama.cpp."""

import ctypes
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from graphs import FLOATS, TYPES, assert_close, covers, noise, stored


class Arena(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_size_t), ("memory", ctypes.c_void_p), ("lazy", ctypes.c_bool))


@pytest.fixture(scope="module")
def ggml():
    """ggml(op, *inputs) gives the flat result of ggml_OP."""
    folder = Path(shutil.which("llama-quantize")).resolve().parents[1] / "lib"
    library = ctypes.CDLL(str(folder / "libggml-cpu.so"))

    def call(name, *arguments):
        function = getattr(library, f"ggml_{name}")
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    def tensor(context, x):
        shape = map(ctypes.c_int64, (*reversed(x.shape), 1, 1, 1)[:4])
        made = call("new_tensor_4d", context, TYPES[x.type], *shape)
        ctypes.memmove(call("get_data", made), x.data.tobytes(), x.data.nbytes)
        return made

    def compute(op, *inputs):
        context = call("init", Arena(16 << 20))
        result = call(op, context, *(tensor(context, x) for x in inputs))
        graph = call("new_graph", context)
        call("build_forward_expand", graph, result)
        assert library.ggml_graph_compute_with_ctx(context, graph, 1) == 0
        data = ctypes.string_at(call("get_data", result), call("nbytes", result).value)
        call("free", context)
        return np.frombuffer(data, np.float32)

    return compute


def assert_agrees(results, wanted):
    """To within the rounding of ggml's sums, which are in f32."""
    got = np.concatenate([x.values.ravel() for x in results])
    np.testing.assert_allclose(got, wanted, rtol=0, atol=2e-6 * np.abs(wanted).max())


def recur(graphs, op, inputs, views=False):
    """The results and the final states. A view has its dimensions reversed in memory."""
    with graphs.graph() as g:
        if views:
            inputs = [stored(np.array(x.data, ndmin=4).T, x.type) for x in inputs]
            inputs = [g.build("permute", x, 3, 2, 1, 0) for x in inputs]
        parts = g.build(op, *inputs)
        return g.run(parts.results, parts.states)


@pytest.mark.parametrize("kind", FLOATS)
@pytest.mark.parametrize(("taps", "tokens"), [(4, 1), (4, 300), (1, 5), (9, 3)])
def test_ssm_conv(graphs, ggml, kind, taps, tokens):
    x, kernel = noise((2, 7, taps - 1 + tokens), kind), noise((7, taps), kind, seed=1)
    got = graphs.build("ssm_conv", x, kernel)
    assert_agrees([got], ggml("ssm_conv", stored(x.values), stored(kernel.values)))
    x, kernel = torch.from_numpy(x.values), torch.from_numpy(kernel.values)
    wanted = torch.nn.functional.conv1d(x, kernel[:, None], groups=7).mT
    assert_close(got, wanted, absolute=1e-12)


def scan_inputs(size, channels, groups, rates, tokens):
    steps = noise((3, tokens, 6), seed=2, scale=3)
    steps.data[0, :1, :2] = 100, -100
    return [
        noise((4, 6, channels, size)),
        noise((3, tokens, 6, channels), seed=1),
        steps,
        stored(-np.exp(noise((6, rates), seed=3).values)),
        noise((3, tokens, groups, size), seed=4),
        noise((3, tokens, groups, size), seed=5),
        stored([3, 0, 3], "i32"),
    ]


@covers("ssm_scan")
@pytest.mark.parametrize("views", [False, True])
@pytest.mark.parametrize("tokens", [1, 13])
@pytest.mark.parametrize(
    ("size", "channels", "groups", "rates"),
    [(16, 1, 1, 16), (128, 8, 2, 1), (5, 3, 3, 5), (7, 2, 6, 1)],
    ids=["mamba", "mamba2", "odd", "ungrouped"],
)
def test_ssm_scan(graphs, ggml, size, channels, groups, rates, tokens, views):
    inputs = scan_inputs(size, channels, groups, rates, tokens)
    results, states = recur(graphs, "ssm_scan", inputs, views)
    assert (results.shape, states.shape) == (inputs[1].shape, (3, 6, channels, size))
    wanted = ggml("ssm_scan", *inputs)
    assert_agrees([results], wanted[: results.data.size])
    assert_agrees([states], wanted[results.data.size :])


def wkv_inputs(size, sequences, tokens):
    k, v, r, decay = (noise((sequences * tokens, 3, size), seed=seed) for seed in range(4))
    decay = stored(np.exp(-np.exp(decay.values)))
    return [k, v, r, noise((3, size), seed=4), decay, noise((sequences, 3, size, size), seed=5)]


@covers("rwkv_wkv6")
@pytest.mark.parametrize("views", [False, True])
@pytest.mark.parametrize(("size", "sequences", "tokens"), [(64, 1, 1), (64, 2, 9), (5, 3, 4)])
def test_rwkv_wkv6(graphs, ggml, size, sequences, tokens, views):
    inputs = wkv_inputs(size, sequences, tokens)
    results, states = recur(graphs, "rwkv_wkv6", inputs, views)
    assert (results.shape, states.shape) == ((1, *inputs[0].shape), inputs[5].shape)
    wanted = ggml("rwkv_wkv6", *inputs[:5], stored(inputs[5].data.reshape(sequences, -1)))
    assert_agrees([results], wanted[: results.data.size])
    assert_agrees([states], wanted[results.data.size :])


def test_no_tokens_leave_the_states(graphs):
    assert graphs.build("ssm_conv", noise((2, 7, 3)), noise((7, 4))).shape == (1, 2, 0, 7)
    inputs = scan_inputs(4, 2, 1, 1, tokens=0)
    results, states = recur(graphs, "ssm_scan", inputs)
    assert results.shape == (3, 0, 6, 2)
    assert_close(states, inputs[0].values[[3, 0, 3]], roundings=0)
    inputs = wkv_inputs(4, 2, tokens=0)
    results, states = recur(graphs, "rwkv_wkv6", inputs)
    assert results.shape == (1, 0, 3, 4)
    assert_close(states, inputs[5].values, roundings=0)
