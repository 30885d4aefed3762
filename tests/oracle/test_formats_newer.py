"""The formats that only ggml 1.0 has, against the one in $LLAMA_CPP_PYTHON."""

import ctypes
import os
from pathlib import Path

import numpy as np
import pytest
from graphs import TYPES
from test_formats import Conversion, ours, real_weights  # noqa: F401

BLOCKS = {"q1_0": (128, 18), "q2_0": (64, 18), "f8_e4m3": (1, 1)}
pytestmark = pytest.mark.parametrize("name", BLOCKS)


@pytest.fixture(scope="module")
def newer_ggml():
    folder = Path(os.environ["LLAMA_CPP_PYTHON"], "package/llama_cpp/lib")
    return ctypes.CDLL(str(folder / "libggml-base.so"))


def test_every_bit_decodes_alike(ours, newer_ggml, name):  # noqa: F811
    length, size = BLOCKS[name]
    blocks = np.random.default_rng(1).integers(0, 256, (4096, size), np.uint8)
    got, wanted = np.empty((2, len(blocks) * length), np.float32)
    ours.format_of(TYPES[name])[0].decode(got.ctypes.data, blocks.ctypes.data, got.size)
    decode = Conversion((f"dequantize_row_{name}", newer_ggml))
    decode(blocks.ctypes.data, wanted.ctypes.data, wanted.size)
    np.testing.assert_array_equal(got, wanted)


def test_real_weights_get_the_same_codes(ours, newer_ggml, real_weights, name):  # noqa: F811
    length, size = BLOCKS[name]
    values = np.concatenate([weights[:64].ravel() for weights in real_weights.values()])
    if name == "f8_e4m3":  # every finite f16 has all its ties and limits
        halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
        values = np.concatenate([values, halves[np.isfinite(halves)]], dtype=np.float32)
    got, wanted = np.empty((2, values.size // length, size), np.uint8)
    ours.format_of(TYPES[name])[0].encode(got.ctypes.data, values.ctypes.data, values.size)
    encode = Conversion((f"quantize_row_{name}_ref", newer_ggml))
    encode(values.ctypes.data, wanted.ctypes.data, values.size)
    if name == "q1_0":  # ggml sums the scale in f32
        scales = [blocks[:, :2].copy().view(np.int16) for blocks in (got, wanted)]
        np.testing.assert_allclose(*scales, rtol=0, atol=1)
        got, wanted = got[:, 2:], wanted[:, 2:]
    np.testing.assert_array_equal(got, wanted)
