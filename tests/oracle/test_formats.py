"""The block formats against the gguf package and ggml. With -s, prints the errors of encoding."""

import ctypes
import os
import shutil
from pathlib import Path

import gguf
import numpy as np
import pytest
from safetensors import safe_open

Type = gguf.GGMLQuantizationType

ROOT = Path(__file__).parents[2]
FLOATS = ["F32", "F16", "BF16"]
ROUNDED = ["Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0"]
SEARCHED = ["Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "IQ4_NL", "IQ4_XS"]
SEARCHED += ["TQ1_0", "TQ2_0", "MXFP4", "NVFP4"]
CODEBOOKS = ["IQ1_S", "IQ1_M", "IQ2_XXS", "IQ2_XS", "IQ2_S", "IQ3_XXS", "IQ3_S"]
NOT_IN_GGUF = ["Q8_1", "Q8_K"]
BLOCKS = 4096

GPT2_TENSORS = [
    "wte.weight",
    "wpe.weight",
    "h.0.attn.c_attn.weight",
    "h.3.mlp.c_proj.weight",
    "h.6.mlp.c_fc.weight",
    "h.11.attn.c_proj.weight",
]
SMOLLM2_TENSORS = [
    "model.embed_tokens.weight",
    "model.layers.0.self_attn.q_proj.weight",
    "model.layers.5.self_attn.v_proj.weight",
    "model.layers.11.mlp.down_proj.weight",
    "model.layers.20.mlp.gate_proj.weight",
    "model.layers.29.self_attn.o_proj.weight",
]

Conversion = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)


class Format(ctypes.Structure):
    _fields_ = (("decode", Conversion), ("encode", Conversion))


def block_shape(name):
    """Values and bytes in a block. The gguf package counts q8_1's two f16 fields as f32."""
    return (32, 36) if name == "Q8_1" else gguf.GGML_QUANT_SIZES[Type[name]]


def empty_blocks(name, weights):
    length, size = block_shape(name)
    return np.empty((weights.size // length, size), dtype=np.uint8)


def empty_values(name, blocks):
    return np.empty((len(blocks), block_shape(name)[0]), dtype=np.float32)


class Tenon:
    def __init__(self, path):
        self.format_of = ctypes.CDLL(str(path)).format_of
        self.format_of.restype = ctypes.POINTER(Format)

    def decode(self, name, blocks):
        values = empty_values(name, blocks)
        self.format_of(Type[name])[0].decode(values.ctypes.data, blocks.ctypes.data, values.size)
        return values

    def encode(self, name, weights):
        blocks = empty_blocks(name, weights)
        self.format_of(Type[name])[0].encode(blocks.ctypes.data, weights.ctypes.data, weights.size)
        return blocks


class Ggml:
    def __init__(self, path):
        self.library = ctypes.CDLL(str(path))

    def decode(self, name, blocks):
        if name == "Q8_1":  # it has no decoder; without its sum it is q8_0
            return self.decode("Q8_0", np.delete(blocks, [2, 3], axis=1).copy())
        values = empty_values(name, blocks)
        function = Conversion((f"dequantize_row_{self.spelling(name)}", self.library))
        function(blocks.ctypes.data, values.ctypes.data, values.size)
        return values

    def encode(self, name, weights):
        """As llama-quantize does without an importance matrix, or an even one if it needs one."""
        blocks = empty_blocks(name, weights)
        source, target = weights.ctypes, blocks.ctypes
        if name in NOT_IN_GGUF:
            function = Conversion((f"quantize_row_{self.spelling(name)}_ref", self.library))
            function(source.data, target.data, weights.size)
        else:
            start, rows, length = map(ctypes.c_int64, (0, *weights.shape))
            even = np.ones(weights.shape[1], np.float32)
            guide = even.ctypes if name in ("IQ1_S", "IQ1_M", "IQ2_XXS", "IQ2_XS") else None
            self.library.ggml_quantize_chunk(Type[name], source, target, start, rows, length, guide)
        return blocks

    @staticmethod
    def spelling(name):
        return name.lower().replace("_k", "_K")


@pytest.fixture(scope="module")
def ours(run, tmp_path_factory):
    """The plugins hide format_of, so the formats are compiled into a library of their own."""
    path = tmp_path_factory.mktemp("formats") / "formats.so"
    flags = ["-std=c11", "-O2", "-pthread", "-ffp-contract=off", "-shared", "-fPIC"]
    includes = [f"-I{ROOT / 'abi'}", f"-I{ROOT / 'plugins'}"]
    sources = (ROOT / "plugins/formats").glob("*.c")
    run(*os.environ.get("CC", "cc").split(), *flags, *includes, *sources, "-lm", "-o", path)
    return Tenon(path)


@pytest.fixture(scope="module")
def ggml():
    """The library that is installed with llama.cpp's programs."""
    return Ggml(Path(shutil.which("llama-quantize")).parents[1] / "lib/libggml-base.so")


@pytest.fixture(scope="module")
def real_weights(gpt2, smollm2):
    """Up to 2^18 values from the start of each tensor, in rows of 256."""
    tensors = {}
    for folder, names in ((gpt2, GPT2_TENSORS), (smollm2, SMOLLM2_TENSORS)):
        with safe_open(folder / "model.safetensors", "pt") as file:
            for name in names:
                tensors[name] = file.get_slice(name)[:512].float().numpy().reshape(-1, 256)[:1024]
    return tensors


def random_blocks(name):
    return np.random.default_rng(1).integers(0, 256, (BLOCKS, block_shape(name)[1]), dtype=np.uint8)


def random_weights():
    random = np.random.default_rng(2)
    sizes = 10 ** random.uniform(-4, 3, (BLOCKS, 1))
    sizes[0] = 0
    return (random.standard_normal((BLOCKS, 256)) * sizes + 0).astype(np.float32)


def assert_same_bits(got, wanted):
    """Some random scales are infinite or NaN, and one NaN is as good as another."""
    numbers = ~np.isnan(wanted)
    np.testing.assert_array_equal(~np.isnan(got), numbers)
    np.testing.assert_array_equal(got[numbers].view(np.uint32), wanted[numbers].view(np.uint32))


@pytest.mark.parametrize("name", FLOATS + ROUNDED + SEARCHED + CODEBOOKS)
def test_random_blocks_decode_as_in_gguf(ours, name):
    blocks = random_blocks(name)
    with np.errstate(invalid="ignore", over="ignore"):
        assert_same_bits(ours.decode(name, blocks), gguf.dequantize(blocks, Type[name]))


@pytest.mark.parametrize("name", NOT_IN_GGUF)
def test_random_blocks_decode_as_in_ggml(ours, ggml, name):
    blocks = random_blocks(name)
    assert_same_bits(ours.decode(name, blocks), ggml.decode(name, blocks))


@pytest.mark.parametrize("name", FLOATS + ROUNDED)
def test_weights_encode_as_in_gguf(ours, name):
    weights = random_weights()
    wanted = gguf.quantize(weights, Type[name]).view(np.uint8)
    np.testing.assert_array_equal(ours.encode(name, weights).ravel(), wanted.ravel())


def test_q8_1_and_its_sums_encode_as_in_ggml(ours, ggml):
    weights = random_weights()
    np.testing.assert_array_equal(ours.encode("Q8_1", weights), ggml.encode("Q8_1", weights))


@pytest.mark.parametrize("name", ROUNDED + SEARCHED + CODEBOOKS + NOT_IN_GGUF)
def test_real_weights_err_no_more_than_in_ggml(ours, ggml, real_weights, name):
    def error(encoder, weights):
        decoded = ggml.decode(name, encoder.encode(name, weights)).reshape(weights.shape)
        return np.linalg.norm(decoded.astype(np.float64) - weights) / np.linalg.norm(weights)

    rows = 128 if name in CODEBOOKS else None  # ggml searches those slowly
    errors = np.array([[error(ours, w[:rows]), error(ggml, w[:rows])] for w in real_weights.values()])
    ratios = errors[:, 0] / errors[:, 1]
    print(
        f"\n{Ggml.spelling(name)}: median error {np.median(errors[:, 0]):.4f}, "
        f"over ggml's: median {np.median(ratios):.3f}, worst {ratios.max():.3f}"
    )
    assert ratios.max() <= 1.01, dict(zip(real_weights, ratios, strict=True))
