"""Our GGUF reader, writer and converter against llama.cpp, transformers and the gguf package."""

import json
import shutil
from pathlib import Path

import gguf
import numpy as np
import pytest
import torch
from conftest import PROMPT
from random_models import FAMILIES, save_random_model
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

TYPES = ["f32", "f16", "bf16", "q8_0", "q4_0"]


def error_against_transformers(folder: Path, ids: list[int], logits: np.ndarray) -> float:
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    with torch.no_grad():
        wanted = model(torch.tensor([ids])).logits[0, -1].numpy()
    return float(np.linalg.norm(logits - wanted) / np.linalg.norm(wanted))


@pytest.mark.parametrize("family", FAMILIES)
def test_llama_cpp_agrees_with_transformers(family, smollm2, tenon, llama_cpp, tmp_path):
    folder = tmp_path / "model"
    save_random_model(*FAMILIES[family], folder)
    assert len(list(folder.glob("*.safetensors"))) > 2
    for name in ["tokenizer.json", "tokenizer_config.json"]:
        shutil.copy(smollm2 / name, folder)
    tenon("convert", folder, tmp_path / "random.gguf", "f32")
    assert error_against_transformers(folder, *llama_cpp(tmp_path / "random.gguf")) < 1e-4


@pytest.mark.parametrize("model", ["smollm2", "gpt2"])
def test_a_real_model_keeps_its_ids_and_logits(model, request, converted, llama_cpp):
    folder = request.getfixturevalue(model)
    ids, logits = llama_cpp(converted(folder, "f32"))
    assert ids == AutoTokenizer.from_pretrained(folder).encode(PROMPT)
    assert error_against_transformers(folder, ids, logits) < 1e-4


@pytest.mark.parametrize("weight_type", TYPES)
def test_llama_cpp_chats_with_every_type(weight_type, smollm2, converted, run):
    question = ["-p", "What is the capital of France?", "--jinja", "--single-turn"]
    greedy = ["-n", 12, "--temp", 0, "-c", 256]
    answer = run("llama-completion", "-m", converted(smollm2, weight_type), *question, *greedy)
    assert "Paris" in answer


@pytest.mark.parametrize("weight_type", TYPES)
def test_the_gguf_package_reads_our_weights(weight_type, smollm2, converted):
    """Floats are rounded as it rounds them, and blocks are at least as close to the source."""
    source = load_file(smollm2 / "model.safetensors")
    tensors = {t.name: t for t in gguf.GGUFReader(converted(smollm2, weight_type)).tensors}
    assert len(tensors) == len(source)
    ours = tensors["blk.7.ffn_down.weight"]
    assert ours.tensor_type.name == weight_type.upper()
    weights = source["model.layers.7.mlp.down_proj.weight"].float().numpy()
    theirs = gguf.quantize(weights, ours.tensor_type)
    if not weight_type.startswith("q"):
        assert ours.data.tobytes() == theirs.tobytes()
    our_error, their_error = (
        np.linalg.norm(gguf.dequantize(data, ours.tensor_type) - weights)
        for data in (ours.data, theirs)
    )
    assert our_error <= their_error * 1.001


def assert_same_contents(listing: dict, path: Path) -> None:
    theirs = gguf.GGUFReader(path)
    fields = [field for field in theirs.fields.values() if not field.name.startswith("GGUF.")]
    assert list(listing["metadata"]) == [field.name for field in fields]
    for field in fields:
        value = listing["metadata"][field.name]
        if field.types[-1] == gguf.GGUFValueType.FLOAT32:
            value = np.float32(value).tolist()
        assert value == field.contents(), field.name
    assert [
        (t["name"], t["type"].upper(), t["shape"], t["bytes"], t["offset"])
        for t in listing["tensors"]
    ] == [
        (t.name, t.tensor_type.name, t.shape.tolist(), t.n_bytes, t.data_offset)
        for t in theirs.tensors
    ]


def test_the_gguf_package_reads_our_header_as_we_do(smollm2, converted, tenon):
    path = converted(smollm2, "q4_0")
    assert_same_contents(json.loads(tenon("inspect", path, "--json")), path)


@pytest.mark.parametrize("alignment", [8, 32, 4096])
def test_we_read_what_the_gguf_package_writes(alignment, tenon, tmp_path):
    path = tmp_path / "theirs.gguf"
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_custom_alignment(alignment)
    for bits in [8, 16, 32, 64]:
        getattr(writer, f"add_uint{bits}")(f"u{bits}", 2**bits - 1)
        getattr(writer, f"add_int{bits}")(f"i{bits}", -(2 ** (bits - 1)))
    writer.add_float32("f32", 0.1)
    writer.add_float64("f64", 1 / 3)
    writer.add_bool("bool", True)
    writer.add_string("text", 'naïve "模型"\n\0')
    writer.add_array("words", ["", "🦙"])
    writer.add_array("reals", [1e-30, -2.5])
    for name in [*TYPES, "q5_0", "q4_K", "q6_K"]:
        kind = gguf.GGMLQuantizationType[name.upper()]
        shape = gguf.quant_shape_to_byte_shape((2, 3, 256), kind)
        writer.add_tensor(name, np.zeros(shape, np.uint8), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    assert_same_contents(json.loads(tenon("inspect", path, "--json")), path)


def test_shards_from_llama_cpp_give_the_same_logits(smollm2, converted, run, tenon, tmp_path):
    def logits(path: Path) -> bytes:
        tenon("logits", "-m", path, "--tokens", "1,504,3575", "-o", tmp_path / "logits.npy")
        return (tmp_path / "logits.npy").read_bytes()

    whole = converted(smollm2, "q4_0")
    split = ["--split-max-tensors", 100, "--no-tensor-first-split"]
    run("llama-gguf-split", *split, whole, tmp_path / "part")
    shards = sorted(tmp_path.glob("part-*.gguf"))
    assert len(shards) == 4
    run("llama-gguf-split", "--merge", shards[0], tmp_path / "merged.gguf")
    assert logits(whole) == logits(shards[0]) == logits(shards[2])
    assert logits(whole) == logits(tmp_path / "merged.gguf")
