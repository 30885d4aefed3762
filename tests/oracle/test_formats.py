"""The block formats against the gguf package, bit for bit."""

import ctypes
import os
from pathlib import Path

import gguf
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
ENCODED = ["F32", "F16", "BF16", "Q4_0", "Q5_0", "Q8_0"]
DECODED = [
    *ENCODED,
    *"Q4_1 Q5_1 Q2_K Q3_K Q4_K Q5_K Q6_K IQ1_S IQ1_M IQ2_XXS IQ2_XS IQ2_S IQ3_XXS IQ3_S IQ4_NL IQ4_XS TQ1_0 TQ2_0 MXFP4 NVFP4".split(),
]
BLOCKS = 4096

Conversion = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)


class Format(ctypes.Structure):
    _fields_ = (("decode", Conversion), ("encode", Conversion))


@pytest.fixture(scope="module")
def format_of(run, tmp_path_factory):
    """The plugins hide this function, so the formats are compiled into a library of their own."""
    path = tmp_path_factory.mktemp("formats") / "formats.so"
    flags = ["-std=c11", "-O2", "-ffp-contract=off", "-shared", "-fPIC"]
    includes = [f"-I{ROOT / 'abi'}", f"-I{ROOT / 'plugins'}"]
    sources = (ROOT / "plugins/formats").glob("*.c")
    run(*os.environ.get("CC", "cc").split(), *flags, *includes, *sources, "-lm", "-o", path)
    function = ctypes.CDLL(str(path)).format_of
    function.restype = ctypes.POINTER(Format)
    return lambda kind: function(int(kind)).contents


@pytest.mark.parametrize("name", DECODED)
def test_random_blocks_decode_alike(format_of, name):
    kind = gguf.GGMLQuantizationType[name]
    _, block_bytes = gguf.GGML_QUANT_SIZES[kind]
    blocks = np.random.default_rng(1).integers(0, 256, (BLOCKS, block_bytes), dtype=np.uint8)
    with np.errstate(invalid="ignore"):  # some random scales are infinite or NaN
        wanted = gguf.dequantize(blocks, kind)
    got = np.empty_like(wanted)
    format_of(kind).decode(got.ctypes.data, blocks.ctypes.data, got.size)
    numbers = ~np.isnan(wanted)
    np.testing.assert_array_equal(~np.isnan(got), numbers)
    np.testing.assert_array_equal(got[numbers].view(np.uint32), wanted[numbers].view(np.uint32))


@pytest.mark.parametrize("name", ENCODED)
def test_weights_encode_alike(format_of, name):
    kind = gguf.GGMLQuantizationType[name]
    random = np.random.default_rng(2)
    sizes = 10 ** random.uniform(-4, 3, (BLOCKS, 1))
    weights = (random.standard_normal((BLOCKS, 256)) * sizes).astype(np.float32)
    weights[0] = 0
    wanted = gguf.quantize(weights, kind).view(np.uint8)
    got = np.empty_like(wanted)
    format_of(kind).encode(got.ctypes.data, weights.ctypes.data, weights.size)
    np.testing.assert_array_equal(got, wanted)
