import gc
import operator
import weakref
from concurrent.futures import ThreadPoolExecutor

import gguf
import numpy as np
import pytest
import tenon
import torch
from numpy.testing import assert_allclose, assert_array_equal


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


def computed(function, *arrays):
    graph = tenon.Graph()
    result = graph.output(function(*map(graph.tensor, arrays)))
    graph.run()
    return result


def test_arrays_are_read_and_written_where_they_lie():
    x, w, y = noise(3, 64), noise(5, 64), np.zeros((3, 10), np.float32)
    graph = tenon.Graph()
    graph.tensor(x).linear(graph.constant(w), out=graph.tensor(y[:, ::2]))
    for _ in range(2):
        x += 1
        graph.run()
        assert_allclose(y[:, ::2], x @ w.T, atol=1e-4)
        assert not y[:, 1::2].any()


def test_overlapping_views_are_read_before_they_are_written():
    x = np.arange(4096, dtype=np.float32)
    graph = tenon.Graph()
    graph.op("neg", graph.tensor(x[:-1]), out=graph.tensor(x[1:]))
    graph.run()
    assert_array_equal(x[1:], -np.arange(4095))


@pytest.mark.parametrize("op", [operator.add, operator.sub, operator.mul, operator.truediv])
@pytest.mark.parametrize(
    "shapes", [((2, 3), (2, 3)), ((3,), (2, 3)), ((4, 1, 3), (2, 1)), ((), (1, 1)), ((0, 3), (3,))]
)
def test_arithmetic_broadcasts_as_in_numpy(op, shapes):
    a, b = (np.asarray(noise(*shape, 1)[..., 0] + 4) for shape in shapes)
    for function in [op, lambda x, _: op(x, 3), lambda _, y: op(np.float32(0.3), y)]:
        assert_allclose(computed(function, a, b), function(a, b), rtol=1e-6, strict=True)


@pytest.mark.parametrize(
    "shapes",
    [((3, 8), (8, 5)), ((8,), (8, 5)), ((2, 3, 8), (8, 1)), ((3, 8), (2, 8, 5)),
     ((2, 1, 3, 8), (4, 8, 5)), ((8,), (2, 8, 5)), ((3, 8), (8,)), ((8,), (8,)), ((1, 3, 8), (8, 1))],
)  # fmt: skip
def test_products_are_numpys(shapes):
    a, b = (noise(*shape) for shape in shapes)
    assert_allclose(computed(operator.matmul, a, b), a @ b, atol=1e-5, strict=True)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.T,
        lambda x: x.transpose((1, 0, 2)).reshape(x.shape),
        lambda x: x.transpose(1, -1, 0),
        lambda x: x.T.reshape(-1, 6),
        lambda x: x[1:, :-1, 2:100],
        lambda x: x[5:],
        lambda x: -x,
    ],
)
def test_views_are_numpys(view):
    x = noise(2, 3, 4)
    assert_array_equal(computed(view, x), view(x), strict=True)


@pytest.mark.parametrize("dtype", ["float16", "int8", "int16", "int32", "int64"])
def test_types_are_kept(dtype):
    x = np.asfortranarray(np.arange(12, dtype=dtype).reshape(3, 4))
    assert_array_equal(computed(lambda it: it, x), x, strict=True)


def test_ops_and_builders_by_name_agree_with_torch():
    q, k, v = noise(2, 5, 32), noise(2, 5, 32) * 2, noise(2, 5, 16)
    got = computed(
        lambda *x: x[0].graph.op("attention", *x, scale=32**-0.5, flags="attention_causal"), q, k, v
    )
    wanted = torch.nn.functional.scaled_dot_product_attention(
        *map(torch.tensor, (q, k, v)), is_causal=True
    )
    assert_allclose(got, wanted, atol=1e-5)
    assert_allclose(computed(lambda x: x.softmax(), q), torch.tensor(q).softmax(-1), atol=1e-6)
    assert_allclose(computed(lambda x: x.sum(), q), q.sum(-1, keepdims=True), atol=1e-5)
    got = computed(lambda x: x.graph.build("top_k", x, 3), q)
    assert_array_equal(got, torch.tensor(q).topk(3).indices)

    kernel, image = noise(4, 2, 3, 3), noise(1, 2, 9, 9)
    window = {"stride": (2, 2), "dilation": (1, 1), "padding": (1, 1)}
    got = computed(lambda *x: x[0].graph.build("conv_2d", *x, window), kernel, image)
    wanted = torch.nn.functional.conv2d(torch.tensor(image), torch.tensor(kernel), **window)
    assert_allclose(got, wanted, atol=1e-4)


@pytest.mark.parametrize("kind", ["q8_0", "q4_K", "iq3_s", "mxfp4", "bf16"])
def test_blocks_are_ggufs(kind):
    w, x = noise(32, 256), noise(3, 256)
    blocks = tenon.encode(w, kind)
    values = gguf.dequantize(blocks.data, gguf.GGMLQuantizationType[kind.upper()])
    assert blocks.shape == w.shape
    assert_allclose(tenon.decode(blocks), values, rtol=1e-6, atol=1e-7)
    assert np.std(values - w) < 0.2
    got = computed(lambda it: it.linear(it.graph.constant(blocks)), x)
    assert np.std(got - x @ values.T) < 0.01 * np.std(got)


def test_a_graph_keeps_its_arrays_and_context_and_then_lets_go():
    graph, x = tenon.Graph(tenon.Context(threads=1)), np.ones(1 << 20, np.float32)
    result, watched = graph.output(graph.constant(x).sum()), weakref.ref(x)
    del x
    gc.collect()
    graph.run()
    assert result == 1 << 20
    del graph
    assert watched() is None


def test_a_copy_is_no_alias_and_neighbouring_columns_do_not_overlap():
    x = noise(4, 6)
    graph, before = tenon.Graph(), x.copy()
    copy = graph.tensor(x[:, :3]).astype("f32")
    result = graph.output(graph.op("scale", graph.constant(x[:, 3:]), bias=1, out=copy))
    with pytest.raises(ValueError, match="resize"):
        x.resize(4, refcheck=False)
    graph.run()
    assert_array_equal(x, before)
    assert_array_equal(result, x[:, 3:] + 1)


def test_a_destructor_in_a_collected_cycle_gets_an_error():
    seen = []

    class Owner:
        def __del__(self):
            try:
                self.graph.run()
            except ReferenceError as error:
                seen.append(error)

    owner = Owner()
    owner.graph, owner.cycle = tenon.Graph(), owner
    del owner
    gc.collect()
    assert len(seen) == 1


def test_threads_share_a_context():
    w = noise(64, 64)
    with ThreadPoolExecutor(4) as pool:
        got = list(pool.map(lambda n: computed(operator.matmul, w * n, w), range(16)))
    for n, it in enumerate(got):
        assert_allclose(it, w * n @ w, atol=1e-3)


X = noise(4, 32)
BYTES = bytearray(64)


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda g: g.tensor(np.zeros(3)), TypeError, "float64"),
        (lambda g: g.tensor(X.astype(">f4")), TypeError, ">f4"),
        (lambda g: g.tensor([1.0]), TypeError, "list"),
        (lambda g: g.tensor(X[::-1]), ValueError, "backwards"),
        (lambda g: g.tensor(X.reshape(1, 1, 1, 4, 32)), ValueError, "at most 4"),
        (lambda g: g.tensor(np.frombuffer(bytes(8), "f4")), ValueError, "read-only"),
        (lambda g: g.tensor(np.frombuffer(BYTES, "f4", 4, 1)), tenon.TenonError, "align"),
        (
            lambda g: [g.tensor(np.frombuffer(BYTES, "f4", n)) for n in (4, 8)],
            ValueError,
            "overlaps",
        ),
        (lambda g: (g.constant(X), g.tensor(X[1])), ValueError, "overlaps"),
        (lambda g: (g.tensor(X), g.constant(X[1])), ValueError, "overlaps"),
        (lambda g: g.op("neg", g.tensor(X + 1), out=g.constant(X)), tenon.TenonError, "constant"),
        (lambda g: g.tensor(X) + g.tensor(X[:2]), ValueError, "broadcast"),
        (lambda g: g.tensor(X) + X, TypeError, "Tensor"),
        (lambda g: g.tensor(X) + tenon.Graph().tensor(X), ValueError, "another graph"),
        (lambda g: g.tensor(X) @ g.tensor(X), ValueError, "cannot multiply"),
        (lambda g: g.tensor(X).linear(g.tensor(X.T)), tenon.TenonError, "matmul"),
        (lambda g: g.op("relax", g.tensor(X)), ValueError, "TENON_OP_RELAX"),
        (lambda g: g.op("rms_norm", g.tensor(X), eps=1), TypeError, "only epsilon"),
        (lambda g: g.op("neg", g.tensor(X), scale=1), TypeError, "no parameters"),
        (lambda g: g.build("top_k", g.tensor(X), -1), OverflowError, "negative"),
        (lambda g: g.op("argsort", g.tensor(X)), TypeError, "needs count"),
        (lambda g: g.op("argsort", g.tensor(X), count=-1), ValueError, "count cannot be -1"),
        (lambda g: g.tensor(X).softmax(-1), TypeError, "positional"),
        (lambda g: g.tensor(X).astype(None), ValueError, "not a type"),
        (lambda g: g.tensor(np.ma.array(X)), TypeError, "mask"),
        (lambda g: g.output(X), TypeError, "Tensor"),
        (lambda _: tenon.Graph("cpu"), TypeError, "Context"),
        (lambda g: g.build("pad", g.tensor(X), [1], [1]), TypeError, "cannot be passed"),
        (lambda g: g.build("context_destroy"), ValueError, "no builder"),
        (lambda g: g.build("tensor_name", 0), ValueError, "no builder"),
        (lambda g: (g.run(), g.tensor(X)), ValueError, "cannot grow"),
        (lambda _: tenon.encode(X, "q4_K"), ValueError, "256"),
        (lambda _: tenon.encode(X, "q9"), ValueError, "q9"),
        (lambda _: tenon.encode(X * np.nan, "q4_0"), tenon.TenonError, "NaN"),
        (lambda _: tenon.Blocks("q4_0", np.zeros(17, np.uint8)), ValueError, "18"),
        (lambda _: tenon.Context(backend="abacus"), tenon.TenonError, "abacus"),
        (lambda _: tenon.Context(backend="cpu\0"), ValueError, "zero byte"),
    ],
)
def test_misuse_is_named(misuse, error, words):
    with pytest.raises(error, match=words):
        misuse(tenon.Graph())


def test_a_graph_runs_again_after_an_index_out_of_range():
    graph, indices = tenon.Graph(), np.array([4], np.int32)
    row = graph.output(graph.op("get_rows", graph.constant(X), graph.tensor(indices)))
    with pytest.raises(tenon.TenonError) as caught:
        graph.run()
    assert caught.value.status == "out_of_range"
    indices[0] = 2
    graph.run()
    assert_array_equal(row, X[2:3])
