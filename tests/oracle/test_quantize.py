"""tenon quantize against llama-quantize, and a model in each weight type against llama.cpp."""

import os
import re
from pathlib import Path

import gguf
import numpy as np
import pytest

MIXES = ["q3_K_M", "q4_K_S", "q4_K_M", "q5_K_M"]
SHARED_NAMES = [*MIXES, "q2_K", "q3_K", "q3_K_S", "q3_K_L", "q4_K", "q5_K", "q5_K_S", "q6_K", "q8_0"]
SHARED_NAMES += ["q4_0", "q4_1", "q5_0", "q5_1", "iq4_nl", "iq4_xs", "tq1_0", "tq2_0", "mxfp4_moe"]
SHARED_NAMES += ["iq3_s", "iq3_m"]
GUIDED_NAMES = ["iq1_s", "iq1_m", "iq2_xxs", "iq2_xs", "iq2_s", "iq2_m", "q2_K_S", "iq3_xxs", "iq3_xs"]
GUIDED_NAMES += ["iq4_xs", "q4_0", "q5_0"]
FLOAT_BOUNDS = {"f32": 1e-4, "f16": 3e-3, "bf16": 3e-3}
QUANTIZED_BOUND = 0.04
# All but q8_1 and q8_K, which llama.cpp has for activations alone.
WRITTEN = [*FLOAT_BOUNDS, "q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "q2_K", "q3_K", "q4_K", "q5_K"]
WRITTEN += ["q6_K", "iq4_nl", "iq4_xs", "tq1_0", "tq2_0", "mxfp4", "nvfp4"]
CODEBOOKS = ["iq1_s", "iq1_m", "iq2_xxs", "iq2_xs", "iq2_s", "iq3_xxs", "iq3_s"]
# architecture, layers, experts, row length
OUTLINES = [
    ("llama", 22, 0, 256),
    ("llama", 80, 0, 256),
    ("llama", 17, 4, 256),
    ("llama", 9, 8, 256),
    ("llama", 8, 0, 96),
    ("falcon", 32, 0, 256),
    ("gpt2", 12, 0, 256),
]


@pytest.fixture(scope="session")
def tiny(run, tmp_path_factory):
    """tiny(type) gives a random model with a vocabulary."""
    folder = tmp_path_factory.mktemp("tiny")

    def make(weight_type: str) -> Path:
        path = folder / f"{weight_type}.gguf"
        if not path.exists():
            maker = Path(os.environ["TENON"]).with_name("make-model")
            run(maker, "--vocabulary", "tiny", weight_type, path)
        return path

    return make


def tensor_types(path: Path) -> dict[str, str]:
    return {tensor.name: tensor.tensor_type.name for tensor in gguf.GGUFReader(path).tensors}


@pytest.mark.parametrize("weight_type", WRITTEN + MIXES + CODEBOOKS)
def test_llama_cpp_gives_the_logits_of_the_reference(
    weight_type, tiny, tenon, llama_cpp, tmp_path, monkeypatch
):
    path = tmp_path / "quantized.gguf"
    tenon("quantize", tiny("f32"), path, weight_type, *["--pure"] * (weight_type in CODEBOOKS))
    assert tensor_types(path)["blk.1.ffn_up.weight"] in weight_type.upper()
    ids, theirs = llama_cpp(path)
    monkeypatch.setenv("TENON_BACKEND", "reference")
    flags = ["--tokens", ",".join(map(str, ids)), "-ctk", "f32", "-ctv", "f32"]
    tenon("logits", "-m", path, *flags, "-o", tmp_path / "logits.npy")
    ours = np.load(tmp_path / "logits.npy")[-1]
    error = np.linalg.norm(theirs - ours) / np.linalg.norm(ours)
    print(f"{weight_type}: relative error {error:.2g}")
    assert error < FLOAT_BOUNDS.get(weight_type, QUANTIZED_BOUND)


@pytest.mark.parametrize("weight_type", CODEBOOKS)
def test_f32_is_what_the_gguf_package_decodes(weight_type, tiny, tenon, tmp_path):
    tenon("quantize", tiny(weight_type), tmp_path / "f32.gguf", "f32")
    sources = gguf.GGUFReader(tiny(weight_type)).tensors
    for ours, source in zip(gguf.GGUFReader(tmp_path / "f32.gguf").tensors, sources, strict=True):
        assert np.array_equal(ours.data, gguf.dequantize(source.data, source.tensor_type))
        if ours.data.ndim == 2:  # random blocks are scaled like any other random weights
            assert ours.data.std() == pytest.approx(ours.data.shape[1] ** -0.5, rel=0.1)


def save_outline(path: Path, architecture: str, layers: int, experts: int, length: int) -> None:
    """A model's settings and tensor names, with two rows in each matrix."""
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_block_count(layers)
    writer.add_context_length(64)
    writer.add_embedding_length(256)
    writer.add_feed_forward_length(256)
    writer.add_head_count(4)
    writer.add_head_count_kv(2)
    writer.add_layer_norm_eps(1e-5)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_vocab_size(2)
    attention = ["attn_q", "attn_k", "attn_v"] if architecture == "llama" else ["attn_qkv"]
    parts = dict.fromkeys([*attention, "attn_output"], (2, length)) | {"attn_norm": (length,)}
    if experts:
        writer.add_expert_count(experts)
        writer.add_expert_used_count(2)
        parts |= dict.fromkeys(["ffn_up_exps", "ffn_down_exps"], (experts, 2, length))
        parts["ffn_gate_inp"] = (experts, length)
    else:
        parts |= dict.fromkeys(["ffn_up", "ffn_down"], (2, length))
    shapes = {f"blk.{i}.{part}": shape for i in range(layers) for part, shape in parts.items()}
    last = "position_embd" if architecture == "gpt2" else "output"
    shapes |= dict.fromkeys(["token_embd", last], (2, length))
    random = np.random.default_rng(1)
    for name in sorted(shapes):  # blk.10 comes before blk.2
        writer.add_tensor(f"{name}.weight", random.standard_normal(shapes[name], np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def save_even_importance(path: Path, model: Path) -> None:
    writer = gguf.GGUFWriter(path, "")
    writer.add_type("imatrix")
    writer.add_array("imatrix.datasets", ["none"])
    writer.add_uint32("imatrix.chunk_count", 1)
    writer.add_uint32("imatrix.chunk_size", 1)
    for tensor in gguf.GGUFReader(model).tensors:
        count = len(tensor.data) if tensor.data.ndim == 3 else 1
        writer.add_tensor(f"{tensor.name}.in_sum2", np.ones((count, tensor.shape[0]), np.float32))
        writer.add_tensor(f"{tensor.name}.counts", np.ones((count, 1), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.mark.parametrize("outline", OUTLINES[2:], ids=str)
def test_guided_mixes_have_the_types_of_llama_quantize(outline, run, tenon, tmp_path):
    source, ours, guide = (tmp_path / f"{name}.gguf" for name in ["source", "ours", "guide"])
    save_outline(source, *outline)
    save_even_importance(guide, source)
    for mix in GUIDED_NAMES:
        tenon("quantize", source, ours, mix, "--imatrix", guide)
        flags = ["--dry-run", "--imatrix", guide, source, mix]
        plan = run("sh", "-c", '"$0" "$@" 2>&1', "llama-quantize", *flags)
        changed = dict(re.findall(r"\] (\S+) +- \[.*-> .*\((\w+)\)", plan))
        assert len(changed) > outline[1]
        wanted = tensor_types(source) | {name: kind.upper() for name, kind in changed.items()}
        assert tensor_types(ours) == wanted, mix


@pytest.mark.parametrize("outline", OUTLINES, ids=str)
def test_mixes_have_the_types_of_llama_quantize(outline, run, tenon, tmp_path):
    source, ours, theirs = (tmp_path / f"{name}.gguf" for name in ["source", "ours", "theirs"])
    save_outline(source, *outline)
    for mix in SHARED_NAMES + ["q1_0"] * (outline[3] == 256):  # it has no fallback there
        tenon("quantize", source, ours, mix)
        run("llama-quantize", source, theirs, mix, 1)
        assert tensor_types(ours) == tensor_types(theirs), mix
        our_type, their_type = (
            gguf.GGUFReader(path).fields["general.file_type"].contents() for path in (ours, theirs)
        )
        assert our_type == their_type
